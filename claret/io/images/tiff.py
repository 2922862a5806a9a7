"""What a TIFF file says of itself: whether it is whole, and its voxel size."""

import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from claret.errors import InputError, reading

MOST_PLANES = 2**20
MICROMETERS = {
    **dict.fromkeys(["nm", "nanometer"], 1e-3),
    **dict.fromkeys(["um", "µm", "μm", "\\u00B5m", "micron", "microns", "micrometer"], 1.0),
    **dict.fromkeys(["mm", "millimeter"], 1e3),
    **dict.fromkeys(["cm", "centimeter"], 1e4),
    **dict.fromkeys(["m", "meter"], 1e6),
}


@contextmanager
def open_tiff(path: Path) -> Iterator[Any]:
    """tifffile's file. That would fill in any number of missing planes with zeros."""
    import tifffile

    with reading(path, "TIFF"), tifffile.TiffFile(path) as file:
        planes = [len(file.pages)]  # counting them also cuts a chain of pages that runs in a circle
        if file.ome_metadata:
            for pixels in ElementTree.fromstring(file.ome_metadata).iterfind(".//{*}Pixels"):
                planes += [math.prod(int(pixels.get(f"Size{axis}", 1)) for axis in "ZCT")]
                planes += [int(part.get("PlaneCount", 1)) for part in pixels]
        if max(planes) > MOST_PLANES:
            raise InputError(f"{path}: it is past the limit of {MOST_PLANES:,} planes")
        series, claimed = file.series[0], (file.imagej_metadata or {}).get("images", 1)
        missing = file.is_ome and any(page is None for page in series)
        if missing or _goes_on(file) or claimed * series.keyframe.size > series.size:
            raise InputError(f"{path}: the file is cut short")
        yield file


def _goes_on(file: Any) -> bool:
    """Whether the last page that can be read points to one more. ScanImage's long files do."""
    if file.is_scanimage:
        return False
    layout, handle = file.tiff, file.filehandle
    handle.seek(file.pages[-1].offset)
    (tags,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    handle.seek(tags * layout.tagsize, os.SEEK_CUR)
    return bool(handle.read(layout.offsetsize) != bytes(layout.offsetsize))


def tiff_spacing(path: Path, unknown_unit: float | None = 1.0) -> dict[str, float]:
    """In µm by axis, z, y and x, from OME or ImageJ metadata. Other kinds of file give none.

    A unit that is not known counts as `unknown_unit` µm; with None, its sizes are left out.
    Dots per inch are for print, and do not count.
    """
    if path.suffix.lower() not in (".tif", ".tiff", ".btf"):
        return {}
    with open_tiff(path) as file:
        stated = _of_ome(file.ome_metadata) if file.ome_metadata else _of_imagej(file)
    scales = {axis: MICROMETERS.get(unit, unknown_unit) for axis, (_, unit) in stated.items()}
    return {axis: stated[axis][0] * scale for axis, scale in scales.items() if scale}


def _of_ome(xml: str) -> dict[str, tuple[float, str]]:
    pixels: Any = ElementTree.fromstring(xml).find(".//{*}Pixels")
    return {
        axis.lower(): (float(size), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "ZYX"
        if (size := pixels.get(f"PhysicalSize{axis}"))
    }


def _of_imagej(file: Any) -> dict[str, tuple[float, str]]:
    notes, (per_x, per_y) = file.imagej_metadata or {}, file.pages.first.resolution
    if not (notes.keys() & {"unit", "spacing"} and per_x and per_y):
        return {}
    sizes = {"z": notes.get("spacing", 1), "y": 1 / per_y, "x": 1 / per_x}
    return {axis: (size, notes.get("unit", "")) for axis, size in sizes.items()}
