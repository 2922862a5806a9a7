name: claret
display_name: CLARET
categories: [Segmentation, Annotation, Measurement, IO]
contributions:
  commands:
    - id: claret.read
      title: Open images, labels and tracks
      python_name: claret_napari.reader:get_reader
    - id: claret.segment
      title: Segment nuclei
      python_name: claret_napari.widgets.segment:SegmentWidget
    - id: claret.track
      title: Track cells
      python_name: claret_napari.widgets.track:TrackWidget
  readers:
    - command: claret.read
      accepts_directories: true
      filename_patterns: [
        "*.tif", "*.tiff", "*.png", "*.jpg", "*.jpeg", "*.bmp", "*.nii", "*.nii.gz", "*.nrrd",
        "*.nhdr", "*.mha", "*.mhd", "*.h5", "*.hdf5", "*.npy", "*.zarr", "*.czi", "*.nd2", "*.lif",
        "*.lsm", "*.dcm", "*.csv", "*.csv.gz", "*.tsv", "*.tsv.gz", "*.xlsx", "*.xml", "*.npz",
        "*_track.txt",
      ]
  widgets:
    - command: claret.segment
      display_name: Segment nuclei
    - command: claret.track
      display_name: Track cells
