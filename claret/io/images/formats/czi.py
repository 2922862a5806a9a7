"""Zeiss CZI, through czifile. Each scene is an image."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from claret.base.data import Array
from claret.errors import import_extra
from claret.io.images.image import Image, axis_letters
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import DeferredArray


class Czi(ImageFormat):
    suffixes = (".czi",)
    signatures = (b"ZISRAWFILE",)

    def images(self, path: Path) -> dict[str, Image]:
        images = {}
        with import_extra("czifile", "formats").CziFile(path) as file:
            distances = ElementTree.fromstring(file.metadata()).iterfind(".//Scaling//Distance")
            meters = {d.get("Id", "").lower(): float(d.findtext("Value") or 0) for d in distances}
            spacing = {axis: 1e6 * meters[axis] for axis in "zyx" if meters.get(axis)}
            stamps = [a for a in file.attachments() if a.attachment_entry.name == "TimeStamps"]
            letters = axis_letters(file.axes.replace("S", "?").replace("0", "s"))
            for scene, tiles in _scenes(file).items():
                shape = tuple(np.diff(_box(tiles), axis=0)[0].tolist())
                kept = [n for n, axis in enumerate(letters) if axis in "yx" or shape[n] > 1]
                source = DeferredArray(path, tuple(shape[n] for n in kept), _values, (scene,))
                axes = "".join(letters[n] for n in kept)
                image = Image(source, None, axes, spacing, "µm" if spacing else "")
                images[str(scene)] = image.with_times(stamps[0].data() if stamps else ())
        return images if len(images) > 1 else {"": image}


def _scenes(file: Any) -> dict[int, list[Any]]:
    """The tiles of each scene at full resolution."""
    scenes: dict[int, list[Any]] = {}
    for tile in file.filtered_subblock_directory:
        if tile.stored_shape == tile.shape:
            scenes.setdefault(dict(zip(tile.axes, tile.start, strict=True)).get("S", 0), []).append(
                tile
            )
    return scenes


def _box(tiles: list[Any]) -> Array:
    starts, shapes = np.array([t.start for t in tiles]), np.array([t.shape for t in tiles])
    return np.array([starts.min(axis=0), (starts + shapes).max(axis=0)])


def _values(path: Path, scene: int) -> Array:
    """czifile's own array spans all scenes and the stage between them, which no memory holds."""
    with import_extra("czifile", "formats").CziFile(path) as file:
        tiles = _scenes(file)[scene]
        low, high = _box(tiles)
        values = np.zeros(high - low, file.dtype)
        for tile in tiles:
            start = tile.start - low
            values[tuple(map(slice, start, start + tile.shape))] = tile.data_segment().data()
    return values
