"""Images in each format, written by the format's own library and never by CLARET.

Every writer takes values along (t, z, y, x), with voxels of 2 × 0.5 × 0.4 mm and 30 s a frame.
"""

import h5py
import nibabel
import nrrd
import numpy as np
import pydicom
import SimpleITK as sitk
import tifffile
import zarr
from pydicom.dataset import Dataset
from pydicom.uid import generate_uid

SIZES_MM, FRAME_S = (2.0, 0.5, 0.4), 30.0
ORIGIN_LPS = np.array([-8.0, 4.0, 10.0])
AFFINE = np.diag([-0.4, -0.5, 2, 1])
AFFINE[:3, 3] = ORIGIN_LPS * [-1, -1, 1]
STUDY, FRAME_OF_REFERENCE = generate_uid(), generate_uid()


def ome_tiff(path, values):
    """With z before t, which programs that go by position get wrong."""
    sizes = {f"PhysicalSize{a}": 1000 * size for a, size in zip("ZYX", SIZES_MM, strict=True)}
    metadata = {"axes": "ZTYX", "TimeIncrement": FRAME_S / 60, "TimeIncrementUnit": "min"} | sizes
    tifffile.imwrite(path, values.swapaxes(0, 1), ome=True, bigtiff=True, metadata=metadata)


def imagej(path, values):
    metadata = {"axes": "TZYX", "unit": "inch", "zunit": "cm", "spacing": 0.2, "finterval": FRAME_S}
    tifffile.imwrite(path, values, imagej=True, resolution=(63.5, 50.8), metadata=metadata)


def nifti(path, values):
    image = nibabel.Nifti1Image(values.T if len(values) > 1 else values[0].T, AFFINE)
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 1000 * FRAME_S
    nibabel.save(image, path)


def hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["a/b"] = values
        sizes = 1000 * np.array(SIZES_MM)
        file["a/b"].attrs.update(axes="tzyx", element_size_um=sizes, frame_time_s=FRAME_S)


def ome_zarr(path, values):
    axes = [{"name": "t", "unit": "second"}, *({"name": a, "unit": "millimeter"} for a in "zyx")]
    level = {"path": "0", "coordinateTransformations": [{"scale": [FRAME_S, *SIZES_MM]}]}
    group = zarr.open_group(path, mode="w")
    group.create_array("0", data=values)
    group.attrs["ome"] = {"multiscales": [{"axes": axes, "datasets": [level]}]}


def nrrd_file(path, values):
    header = {
        "space": "right-anterior-superior",
        "space directions": np.vstack([AFFINE[:3, :3], np.full(3, np.nan)]),
        "space origin": AFFINE[:3, 3],
        "kinds": ["domain"] * 3 + ["time"],
        "spacings": [np.nan] * 3 + [FRAME_S],
    }
    nrrd.write(str(path), values.T, header)


def metaimage(path, values):
    frames = [sitk.GetImageFromArray(frame) for frame in values]
    for frame in frames:
        frame.SetSpacing(SIZES_MM[::-1])
        frame.SetOrigin(ORIGIN_LPS.tolist())
    sitk.WriteImage(sitk.JoinSeries(frames, 0, FRAME_S) if frames[1:] else frames[0], str(path))


def dataset(sop_class, **fields):
    made = Dataset()
    made.update({"SOPClassUID": sop_class, "SOPInstanceUID": generate_uid()} | fields)
    made.update(
        {"StudyInstanceUID": STUDY, "FrameOfReferenceUID": FRAME_OF_REFERENCE, "PatientID": "1"}
        | dict.fromkeys(["PatientName", "PatientBirthDate", "PatientSex", "StudyID"], "")
        | dict.fromkeys(["AccessionNumber", "StudyDate", "StudyTime"], "")
    )
    made.ensure_file_meta()
    made.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    return made


def item(**fields):
    made = Dataset()
    made.update(fields)
    return [made]


def clock(t):
    return f"12{int(t * FRAME_S // 60):02}{t * FRAME_S % 60:09.6f}"


def position(z):
    return (ORIGIN_LPS + np.array([0, 0, 2 * z])).tolist()


def dicom_series(folder, values, number=3, **fields):
    """Classic images in files without endings, in no order."""
    folder.mkdir(exist_ok=True)
    series, images = generate_uid(), []
    for t, z in np.ndindex(values.shape[:2]):
        image = dataset(
            pydicom.uid.MRImageStorage,
            Modality="MR",
            SeriesInstanceUID=series,
            SeriesNumber=number,
            ImagePositionPatient=position(z),
            ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
            PixelSpacing=list(SIZES_MM[1:]),
            SliceThickness=1.5,
            AcquisitionTime=clock(t),
            **fields,
        )
        image.set_pixel_data(values[t, z], "MONOCHROME2", 16)
        image.save_as(folder / f"{number}{hash((t, z)) % 10**9}", enforce_file_format=True)
        images.append(image)
    return images


def enhanced_mr(path, values, components=("MAGNITUDE",), **fields):
    """One file, with `values` as (component, t, z, y, x) if there are several."""
    values = values.reshape(len(components), *values.shape[-4:])
    places = list(np.ndindex(values.shape[:3]))[::-1]
    frames = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=position(z)),
            FrameContentSequence=item(FrameAcquisitionDateTime=f"20200101{clock(t)}"),
            MRImageFrameTypeSequence=item(ComplexImageComponent=components[c]),
        )[0]
        for c, t, z in places
    ]
    shared = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0]),
        PixelMeasuresSequence=item(PixelSpacing=list(SIZES_MM[1:]), SliceThickness=2),
        MREchoSequence=item(EffectiveEchoTime=12),
    )
    image = dataset(
        pydicom.uid.EnhancedMRImageStorage,
        SharedFunctionalGroupsSequence=shared,
        PerFrameFunctionalGroupsSequence=frames,
        **fields,
    )
    image.set_pixel_data(np.array([values[at] for at in places]), "MONOCHROME2", 16)
    image.save_as(path, enforce_file_format=True)


def dicom_seg(path, labels, images):
    """(z, y, x) labels on the `images` of `dicom_series`, without the empty frames."""
    import highdicom
    from pydicom.sr.codedict import codes

    segments = [
        highdicom.seg.SegmentDescription(
            n, f"Part {n}", codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL"
        )
        for n in range(1, labels.max() + 1)
    ]
    identity = generate_uid(), 9, generate_uid(), 1, "a", "b", "c", "d"
    highdicom.seg.Segmentation(images, labels, "BINARY", segments, *identity).save_as(path)


def rtstruct(path, **boxes):
    """Each structure is a list of boxes (z, first y, last y, first x, last x) in voxels."""

    def contour(z, top, bottom, left, right):
        corners = [(left, top), (right + 1, top), (right + 1, bottom + 1), (left, bottom + 1)]
        points = [np.add(position(z), [0.4 * (x - 0.5), 0.5 * (y - 0.5), 0]) for x, y in corners]
        data = np.round(points, 3).ravel().tolist()
        return item(ContourGeometricType="CLOSED_PLANAR", ContourData=data)[0]

    dataset(
        pydicom.uid.RTStructureSetStorage,
        StructureSetROISequence=[item(ROINumber=n, ROIName=k)[0] for n, k in enumerate(boxes)],
        ROIContourSequence=[
            item(ReferencedROINumber=n, ContourSequence=[contour(*box) for box in each])[0]
            for n, each in enumerate(boxes.values())
        ],
    ).save_as(path, enforce_file_format=True)


WRITERS = {
    "a.ome.btf": ome_tiff,
    "a.tif": imagej,
    "a.nii.gz": nifti,
    "a.h5": hdf5,
    "a.ome.zarr": ome_zarr,
    "a.nrrd": nrrd_file,
    "a.mha": metaimage,
    "series": dicom_series,
    "a.dcm": enhanced_mr,
}
