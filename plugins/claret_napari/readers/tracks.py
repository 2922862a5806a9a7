"""A lineage as a table or a Cell Tracking Challenge folder, with its labels and images."""

import re
import warnings
from pathlib import Path

import attrs
import numpy as np

from claret import ClaretWarning, InputError
from claret.errors import reading
from claret.io import fold_case, image_stem
from claret_napari.layers import LayerData, image_layers, labels_layer, reader_of
from claret_napari.readers.images import open_series
from claret_napari.readers.segmentations import segment_folder_of, segmentation_layers
from claret_napari.series import ImageSeries
from claret_napari.tracked_cells import TrackedCells
from claret_tracking import (
    Corrections,
    DetectionTable,
    Lineage,
    TrackSources,
    read_corrections,
    read_ctc,
)


def is_challenge_folder(path: Path) -> bool:
    return any((path / name).exists() for name in ("res_track.txt", "man_track.txt"))


def track_layers(path: Path) -> list[LayerData]:
    """The tracks come last. A table without parents gives cells that are yet to be linked."""
    sources = TrackSources.read(path)
    if path.is_dir():
        table, lineage = read_ctc(path, sources.spacing)
        image = sources.image or _challenge_images(path)
        sources = attrs.evolve(sources, cells=path, image=image, in_voxels=False, reading={})
        sources = attrs.evolve(sources, corrections=None)  # the masks do not have the cells' ids
    else:
        table, lineage = _read_table(path, sources)
    corrections, layers = Corrections(), []
    if sources.corrections:
        try:
            corrections = read_corrections(sources.corrections, table)
        except InputError as error:
            warnings.warn(f"Shown without the corrections: {error}", ClaretWarning, stacklevel=1)
    try:
        layers = _backdrop(sources, table)
    except InputError as error:
        warnings.warn(f"Shown without the image: {error}", ClaretWarning, stacklevel=1)
    spacing, unit = table.spacing, ""
    if layers:
        stack = layers[0][0].series.stack
        spacing, unit = stack.spacing, stack.image.unit
    cells = TrackedCells(table, lineage, sources, spacing, unit, corrections, path)
    return [*layers, cells.layer(image_stem(path).removesuffix(".csv").removesuffix(".tsv"))]


def array_layers(path: Path) -> list[LayerData]:
    """napari's own arrays, which can be shown but not corrected. Other arrays give no layer."""
    with reading(path, "NumPy's arrays"), np.load(path) as arrays:
        if set(arrays) != {"data", "graph"}:
            return []
        graph = {track: [mother] for track, mother in arrays["graph"].tolist()}
        return [(arrays["data"], {"name": path.stem, "graph": graph}, "tracks")]


def _read_table(path: Path, sources: TrackSources) -> tuple[DetectionTable, Lineage]:
    spacing = sources.spacing if sources.in_voxels else ()
    table = DetectionTable.read(path, spacing)
    if not {"parent", "parent_id"} & {fold_case(name) for name in table.rows}:
        return table, Lineage(table.detections, np.full(len(table.ids), -1))
    parent = DetectionTable.read_lineage(path, spacing).parent
    if not {"confidence", "spurious"} <= set(table.rows):
        return table, Lineage(table.detections, parent)
    lineage = Lineage(table.detections, parent, table.rows["confidence"].to_numpy(float))
    rows = table.rows.drop(columns=["parent", "track", "confidence", "spurious"], errors="ignore")
    return attrs.evolve(table, rows=rows), lineage


def _backdrop(sources: TrackSources, table: DetectionTable) -> list[LayerData]:
    """The images and labels, in the unit of the table's positions."""
    cells, layers = sources.cells, []
    if cells and (folder := segment_folder_of(cells)) and not sources.spacing:
        layers = segmentation_layers(folder, cells)
        if "t" in layers[-1][0].series.sliders and not (sources.image and len(layers) == 1):
            return layers
        layers = []
    labels = _movie(cells, sources).with_spacing(sources.spacing) if cells else None
    images = None
    if sources.image:
        images = _movie(sources.image, TrackSources() if labels else sources)
        spacing = labels.stack.spacing if labels else _voxel_size(images, table, sources)
        images = images.with_spacing(spacing[-len(images.stack.shape) :])
        layers += image_layers(images, image_stem(sources.image))
    if labels and cells:
        series = images if images and images.shape == labels.shape else labels
        name = f"{image_stem(cells).removesuffix('_labels')} labels"
        layers.append(labels_layer(series, reader_of(labels), name))
    return layers


def _movie(path: Path, sources: TrackSources) -> ImageSeries:
    files = sorted(path.glob("*_labels.tif")) if segment_folder_of(path) == path else [path]
    return open_series(files, movie=True, **sources.reading)


def _voxel_size(
    images: ImageSeries, table: DetectionTable, sources: TrackSources
) -> tuple[float, ...]:
    """A table does not say if it is in voxels or in the image's unit. The tighter fit tells."""
    if sources.spacing:
        return tuple(sources.spacing)
    own, widths = images.stack.spacing, np.array(images.shape[-2:])
    farthest = table.detections.positions[:, -2:].max(axis=0)
    fitting = [s for s in (own, (1.0,) * len(own)) if (farthest <= widths * s[-2:]).all()]
    return min(fitting, key=lambda spacing: spacing[-1], default=own)


def _challenge_images(folder: Path) -> Path | None:
    """The challenge keeps the images of 01_RES and of 01_GT/TRA in 01."""
    owner = folder.parent if folder.name == "TRA" else folder
    images = owner.with_name(re.sub(r"_(RES|GT|ST)$", "", owner.name))
    return images if images != owner and images.is_dir() else None
