"""The voxel size that a TIFF file states. Dots per inch are for print, and do not count."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from claret.errors import reading

MICROMETERS = {
    **dict.fromkeys(["nm", "nanometer"], 1e-3),
    **dict.fromkeys(["um", "µm", "μm", "\\u00B5m", "micron", "microns", "micrometer"], 1.0),
    **dict.fromkeys(["mm", "millimeter"], 1e3),
    **dict.fromkeys(["cm", "centimeter"], 1e4),
    **dict.fromkeys(["m", "meter"], 1e6),
}


def tiff_spacing(path: Path, unknown_unit: float | None = 1.0) -> dict[str, float]:
    """In µm by axis, z, y and x, from OME or ImageJ metadata. Other kinds of file give none.

    A unit that is not known counts as `unknown_unit` µm; with None, its sizes are left out.
    """
    if path.suffix.lower() not in (".tif", ".tiff", ".btf"):
        return {}
    import tifffile

    with reading(path, "TIFF"), tifffile.TiffFile(path) as file:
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
