"""TIFF, with the axes and calibration of OME and ImageJ. Dots per inch do not count."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError
from claret.io.images.formats.tiff_arrays import open_tiff, tiff_array
from claret.io.images.image import Image, axis_letters
from claret.io.images.image_format import ImageFormat
from claret.io.images.units import SECONDS, in_micrometers
from claret.runtime import check_abort

_SLAB_VOXELS = 2**24
_PACKING: Any = {
    "photometric": "minisblack",
    "compression": "zlib",
    "compressionargs": {"level": 1},
}


class Tiff(ImageFormat):
    suffixes = (".tif", ".tiff", ".btf", ".tf8", ".tf2", ".lsm", ".stk")
    signatures = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
    written_suffixes = (".tif", ".tiff")

    def recognizes(self, head: bytes) -> bool:
        return super().recognizes(head) and head[128:132] != b"DICM"

    def images(self, path: Path) -> dict[str, Image]:
        """A further series of another shape is a thumbnail or a label, unless OME lists it."""
        with open_tiff(path) as file:
            ome = ElementTree.fromstring(file.ome_metadata or "<OME/>").findall(".//{*}Pixels")
            images = {}
            for number, series in enumerate(file.series):
                if number < len(ome):
                    images[str(number)] = _with_ome(_plain(path, file, number), ome[number])
                elif series.shape == file.series[0].shape:
                    images[str(number)] = _with_imagej(_plain(path, file, number), file)
        return {"": images["0"]} if len(images) == 1 else images

    def write(self, image: Image, path: Path) -> None:
        """OME-TIFF, unless axes are unnamed."""
        import tifffile

        long = {axis for axis, n in zip(image.axes, image.shape, strict=True) if n > 1}
        if not {"y", "x"} <= set(image.axes) or not long <= set("tczyx"):
            tifffile.imwrite(path, image.values, **_PACKING)
            return
        axes = "".join(axis for axis in "tcz" if axis in long) + "yx"
        shape, planes = tuple(map(image.length, axes)), _planes(image)
        first = next(planes)
        tifffile.imwrite(
            path,
            (_narrowed(plane) for plane in itertools.chain([first], planes)),
            shape=shape,
            dtype=_narrowed(first).dtype,
            ome=True,
            metadata=_ome_metadata(image.in_unit("µm"), axes),
            bigtiff=math.prod(shape) * first.itemsize > 2**32,
            **_PACKING,
        )


def _plain(path: Path, file: Any, number: int) -> Image:
    series = file.series[number]
    axes, meta = axis_letters(series.axes), {}
    if file.is_shaped and axes.endswith("syx"):  # how tifffile saves any stack of three or four
        axes = axes.replace("s", "?")
    if series.keyframe.photometric.name == "PALETTE":
        meta["palette"] = series.keyframe.colormap.T >> 8
    return Image(tiff_array(path, file, number), axes=axes, meta=meta)


def _with_ome(image: Image, pixels: Any) -> Image:
    stated = {
        axis.lower(): (float(size), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "ZYX"
        if (size := pixels.get(f"PhysicalSize{axis}"))
    }
    spacing, unit = in_micrometers(stated)
    stamps: dict[int, float] = {}
    for plane in pixels.iterfind("{*}Plane[@DeltaT]"):
        seconds = float(plane.get("DeltaT")) * SECONDS.get(plane.get("DeltaTUnit", "s"), np.nan)
        stamps.setdefault(int(plane.get("TheT", 0)), seconds)
    times = np.array([stamps.get(t, np.nan) for t in range(image.length("t"))])
    if not (np.diff(times) > 0).all():
        to_seconds = SECONDS.get(pixels.get("TimeIncrementUnit", "s"), 0)
        times = np.arange(len(times)) * float(pixels.get("TimeIncrement", 0)) * to_seconds
    return attrs.evolve(image, spacing=spacing, unit=unit).with_times(times)


def _with_imagej(image: Image, file: Any) -> Image:
    """ImageJ leaves out a z size of 1, and calls the planes of any plain stack slices."""
    notes, (per_x, per_y) = file.imagej_metadata or {}, file.pages.first.resolution
    step_s = notes.get("finterval", 0) * SECONDS.get(notes.get("tunit", "s"), 0)
    image = image.with_times(np.arange(image.length("t")) * step_s)
    if not (notes.keys() & {"unit", "spacing"} and per_x and per_y):
        return image
    sizes = {"z": abs(notes.get("spacing", 1)), "y": 1 / per_y, "x": 1 / per_x}
    spacing, unit = in_micrometers(
        {
            axis: (size, notes.get(f"{axis}unit", notes.get("unit", "")))
            for axis, size in sizes.items()
        }
    )
    meta = {**image.meta, "plain_stack": "spacing" not in notes}
    return attrs.evolve(image, spacing=spacing, unit=unit, meta=meta)


def _planes(image: Image) -> Iterator[Array]:
    thickness = max(_SLAB_VOXELS // (image.length("y") * image.length("x")), 1)
    for t, c in np.ndindex(image.length("t"), image.length("c")):
        for z in range(0, image.length("z"), thickness):
            check_abort()
            yield from image.read("zyx", t=t, c=c, z=slice(z, z + thickness))


def _narrowed(plane: Array) -> Array:
    """OME has no integers of 64 bits."""
    if plane.dtype.kind not in "iu" or plane.itemsize < 8:
        return plane
    if not np.array_equal(narrow := plane.astype(f"{plane.dtype.kind}4"), plane):
        raise InputError("OME-TIFF cannot hold numbers of more than 32 bits. Write NIfTI instead")
    return narrow


def _ome_metadata(image: Image, axes: str) -> dict[str, Any]:
    metadata: dict[str, Any] = {"axes": axes.upper(), "UUID": "0"}
    for axis in image.spacing.keys() & set(axes):
        metadata[f"PhysicalSize{axis.upper()}"] = image.spacing[axis]
        metadata[f"PhysicalSize{axis.upper()}Unit"] = image.unit or "pixel"
    if image.times_s is not None and "t" in axes:
        planes = image.length("c") * image.length("z")
        metadata["TimeIncrement"] = float(np.median(np.diff(image.times_s)))
        metadata["Plane"] = {"DeltaT": np.repeat(image.times_s, planes).tolist()}
    return dict(sorted(metadata.items()))
