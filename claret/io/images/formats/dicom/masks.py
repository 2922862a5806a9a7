"""DICOM-SEG and RTSTRUCT as masks. Both leave out where nothing is marked."""

from pathlib import Path
from typing import Any

import numpy as np

from claret.base.data import Array
from claret.errors import InputError
from claret.io.images.formats.dicom.frames import LPS, DicomFrame, SliceGrid, pixels, uneven_slices
from claret.io.images.grids import fill_contours
from claret.io.images.image import Image
from claret.io.images.stored_arrays import DeferredArray


def segments(path: Path, header: Any) -> dict[str, Image]:
    """Each segment by its label. The main image has their numbers, unless they overlap."""
    frames = DicomFrame.all_of(path, header)
    grid = SliceGrid.of(frames, gaps=True)
    shape = (header.Columns, header.Rows, int(grid.slice_of.max()) + 1)
    owners = [f.get("SegmentIdentificationSequence", "ReferencedSegmentNumber") for f in frames]
    full = header.get("MaximumFractionalValue") if header.SegmentationType == "FRACTIONAL" else None
    labels = {each.SegmentNumber: str(each.SegmentLabel) for each in header.SegmentSequence}
    labels.pop(0, None)

    def image(wanted: dict[int, str]) -> Image:
        source = DeferredArray(path, shape, _painted, (shape, grid.slice_of, owners, wanted, full))
        source = source if grid.even else DeferredArray(path, shape, uneven_slices)
        return Image(source, grid.affine, meta={"cropped": True, "fractional": bool(full)})

    distinct = len(set(labels.values())) == len(labels)
    images = {name if distinct else f"{name} {n}": image({n: name}) for n, name in labels.items()}
    return images if full else images | {"": image(labels)}


def _painted(
    path: Path,
    shape: tuple[int, int, int],
    slice_of: Array,
    owners: list[int | None],
    wanted: dict[int, str],
    full: int | None,
) -> Array:
    """A frame without an owner is a label map. One segment alone has the value 1."""
    values = np.zeros(shape[::-1], np.float32 if full else np.min_scalar_type(max(wanted)))
    for plane, z, owner in zip(pixels(path), slice_of, owners, strict=True):
        for number in wanted if owner is None else wanted.keys() & {owner}:
            marked = plane == number if owner is None else plane > 0
            if values[z][marked].any():
                raise InputError(
                    f"{path}: its segments overlap. "
                    f"Choose one with --dataset: {', '.join(wanted.values())}"
                )
            label = number if len(wanted) > 1 else 1
            values[z][marked] = plane[marked] / full if full else label
    return values.T


def structures(path: Path, header: Any) -> dict[str, Image]:
    """Each outlined structure by its name, on pixels of 1 mm in the planes of the contours.

    The file does not hold the grid of its images. `on_grid` fills the contours on any other.
    """
    names = {int(each.ROINumber): str(each.ROIName) for each in header.StructureSetROISequence}
    outlined = {
        names[int(roi.ReferencedROINumber)]: contours
        for roi in header.ROIContourSequence
        if (contours := _closed_contours(roi))
    }
    heights = np.unique([c[0, 2].round(2) for each in outlined.values() for c in each])
    step = 1.0
    if len(heights) > 1:
        step = np.ptp(heights) / round(np.ptp(heights) / np.median(np.diff(heights)))
    images, margin = {}, np.array([1, 1, 0])
    for name, contours in outlined.items():
        points = np.vstack(contours) * [-1, -1, 1]
        low = np.array([*np.floor(points[:, :2].min(axis=0)) - 1, points[:, 2].min()])
        affine = np.diag([1, 1, step, 1.0])
        affine[:3, 3] = low
        shape = tuple(map(int, np.rint((points.max(axis=0) + margin - low) / [1, 1, step]) + 1))
        source = DeferredArray(path, shape, fill_contours, (contours, LPS @ affine, shape))
        images[name] = Image(source, LPS @ affine, meta={"cropped": True, "contours": contours})
    return images


def _closed_contours(roi: Any) -> list[Array]:
    """Each as (points, 3), in RAS millimeters."""
    return [
        np.array(contour.ContourData, float).reshape(-1, 3) * [-1, -1, 1]
        for contour in roi.get("ContourSequence", [])
        if contour.ContourGeometricType.startswith("CLOSED")
    ]
