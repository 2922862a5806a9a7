"""Leica LIF, through liffile."""

from pathlib import Path

import numpy as np

from claret.base.data import Array
from claret.errors import import_extra
from claret.io.images.image import Image, axis_letters
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import DeferredArray


class Lif(ImageFormat):
    suffixes = (".lif",)

    def images(self, path: Path) -> dict[str, Image]:
        images: dict[str, Image] = {}
        with import_extra("liffile", "formats").LifFile(path) as file:
            for number, found in enumerate(file.images):
                if found.is_flim:
                    continue
                meters = {axis: found.coords.get(axis.upper(), ()) for axis in "zyx"}
                spacing = {
                    axis: 1e6 * float(np.ptp(at)) / (len(at) - 1)
                    for axis, at in meters.items()
                    if len(at) > 1 and np.ptp(at) > 0
                }
                source = DeferredArray(path, found.shape, _values, (number,))
                image = Image(
                    source, None, axis_letters(found.dims), spacing, "µm" if spacing else ""
                )
                name = f"{found.path} {number}" if found.path in images else found.path
                images[name] = image.with_times(found.coords.get("T", ()))
        return images


def _values(path: Path, number: int) -> Array:
    with import_extra("liffile", "formats").LifFile(path) as file:
        return np.asarray(file.images[number].asarray())
