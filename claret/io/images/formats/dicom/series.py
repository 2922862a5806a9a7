"""DICOM image series as volumes over time."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from claret.base.data import Array
from claret.errors import InputError, reading
from claret.io.images.formats.dicom.frames import DicomFrame, SliceGrid, pixels, uneven_slices
from claret.io.images.image import Image
from claret.io.images.stored_arrays import DeferredArray

_COMPONENTS = {
    **dict.fromkeys(["M", "MAGNITUDE"], "magnitude"),
    **dict.fromkeys(["P", "PHASE"], "phase"),
    **dict.fromkeys(["R", "REAL"], "real"),
    **dict.fromkeys(["I", "IMAGINARY"], "imaginary"),
}
_GE_IMAGE_TYPE = 0x0043102F
"""0 to 3, for magnitude, phase, real and imaginary."""


def image_series(path: Path, files: Iterable[tuple[Path, Any]]) -> dict[str, Image]:
    """An image for each series, complex component, echo and orientation, by series number."""
    groups: dict[tuple[Any, ...], dict[Any, DicomFrame]] = defaultdict(dict)
    for file, header in files:
        if "PixelData" in header and "SegmentSequence" not in header:
            for frame in DicomFrame.all_of(file, header):
                series = header.get("SeriesNumber") or 0, header.get("SeriesInstanceUID", "")
                plane = header.Rows, header.Columns, *(frame.directions.round(2).ravel() + 0)
                same = (
                    header.get("SOPInstanceUID", file),
                    frame.index,
                    *frame.position,
                    _seconds(frame),
                )
                groups[*series, _component(frame), _echo_ms(frame) or 0, plane][same] = frame
    images: dict[str, Image] = {}
    for key in sorted(groups):
        siblings = [other for other in groups if other[0] == key[0]]
        parts = [key[2], f"echo-{key[3]:g}"]
        told_apart = [p for n, p in enumerate(parts, 2) if len({k[n] for k in siblings}) > 1]
        name = base = "/".join([str(key[0]), *told_apart])
        if name in images:
            name = f"{base}/{sum(other.startswith(base) for other in images) + 1}"
        images[name] = _image(path, list(groups[key].values()))
    return images


def _image(path: Path, frames: list[DicomFrame]) -> Image:
    frames.sort(
        key=lambda f: (_temporal_index(f), _seconds(f), f.header.get("InstanceNumber") or 0)
    )
    grid, header = SliceGrid.of(frames), frames[0].header
    slices = [
        [frames[n] for n in np.flatnonzero(grid.slice_of == z)] for z in np.unique(grid.slice_of)
    ]
    shape: tuple[int, ...] = (header.Columns, header.Rows, len(slices), len(slices[0]))
    axes = "xyzt"
    if (colors := header.get("SamplesPerPixel", 1)) > 1:
        shape, axes = (colors, *shape), "s" + axes
    if len(slices[0]) == 1:
        shape, axes = shape[:-1], axes[:-1]
    if not grid.even:
        source = DeferredArray(path, shape, uneven_slices)
    else:
        places = [[(f.path, f.index, *_rescaling(f)) for f in each] for each in slices]
        source = DeferredArray(path, shape, _values, (places,))
    meta = {
        "description": str(header.get("SeriesDescription", "")),
        "component": _component(frames[0]),
        "echo_time_ms": _echo_ms(frames[0]),
        "field_t": float(header.get("MagneticFieldStrength") or 0) or None,
        "unplaced": not frames[0].is_placed,
        "files": sorted({frame.path for frame in frames}),
    }
    calibrated = frames[0].is_placed or frames[0].measure("PixelSpacing")
    image = Image(source, grid.affine if calibrated else None, axes, meta=meta)
    return image.with_times([_seconds(frame) for frame in slices[0]])


def _values(path: Path, slices: list[list[tuple[Path, int, float, float]]]) -> Array:
    if len({len(frames) for frames in slices}) > 1:
        raise InputError(f"{path}: the slices have different numbers of frames")
    stored = {}
    for file in {place[0] for frames in slices for place in frames}:
        with reading(file, "DICOM"):
            stored[file] = pixels(file)
    planes = [
        stored[file][n] if (slope, shift) == (1, 0) else np.float32(stored[file][n] * slope + shift)
        for frames in zip(*slices, strict=True)
        for file, n, slope, shift in frames
    ]
    return np.reshape(planes, (-1, len(slices), *planes[0].shape)).T


def _rescaling(frame: DicomFrame) -> tuple[float, float]:
    group = "PixelValueTransformationSequence"
    return float(frame.get(group, "RescaleSlope", 1)), float(
        frame.get(group, "RescaleIntercept", 0)
    )


def _component(frame: DicomFrame) -> str:
    stated = frame.get("MRImageFrameTypeSequence", "ComplexImageComponent")
    named = [_COMPONENTS.get(word) for word in [stated, *frame.header.get("ImageType", ())]]
    if _GE_IMAGE_TYPE in frame.header and "GE" in frame.header.get("Manufacturer", ""):
        named.append(
            dict(enumerate(map(_COMPONENTS.get, "MPRI"))).get(frame.header[_GE_IMAGE_TYPE].value)
        )
    return next(filter(None, named), "")


def _echo_ms(frame: DicomFrame) -> float | None:
    stated = frame.get("MREchoSequence", "EffectiveEchoTime", frame.header.get("EchoTime"))
    return float(stated) if stated else None


def _temporal_index(frame: DicomFrame) -> int:
    return int(frame.get("FrameContentSequence", "TemporalPositionIndex", 0))


def _seconds(frame: DicomFrame) -> float:
    from pydicom.valuerep import DT

    day = frame.header.get("AcquisitionDate") or "20000101"
    classic = f"{day}{frame.header.get('AcquisitionTime') or ''}".replace(":", "")
    time: Any = DT(str(frame.get("FrameContentSequence", "FrameAcquisitionDateTime", classic)))
    return float((time.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds())
