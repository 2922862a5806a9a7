"""OME-Zarr, of which the finest level is the main image, and plain Zarr arrays."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import reading
from claret.io.images.image import Image, axis_letters
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import Index
from claret.io.images.units import SECONDS, in_micrometers


class OmeZarr(ImageFormat):
    suffixes = (".zarr",)

    def holds(self, folder: Path) -> bool:
        return any((folder / name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))

    def images(self, path: Path) -> dict[str, Image]:
        import zarr

        return _images(path, zarr.open(path, mode="r"))


@attrs.frozen
class _ZarrArray:
    path: Path
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> Array:
        import zarr

        with reading(self.path, "Zarr"):
            return np.asarray(zarr.open_array(self.path, mode="r")[index])


def _images(path: Path, node: Any) -> dict[str, Image]:
    if hasattr(node, "shape"):
        names = getattr(node.metadata, "dimension_names", None) or [""] * node.ndim
        axes = axis_letters(node.attrs.get("_ARRAY_DIMENSIONS", names))
        return {"": Image(_ZarrArray(path, node.shape), axes=axes)}
    children = {name: _images(path / name, node[name]) for name in sorted(set(node) - {"OME"})}
    images = {
        f"{name}/{key}".strip("/"): image
        for name, child in children.items()
        for key, image in child.items()
    }
    if pyramids := node.attrs.get("ome", node.attrs).get("multiscales"):
        levels = pyramids[0]["datasets"]
        images |= {at["path"]: _calibrated(images[at["path"]], pyramids[0], at) for at in levels}
        images[""] = images[levels[0]["path"]]
    elif len(children) == 1 and (only := next(iter(children))) in images:
        images[""] = images[only]
    return images


def _calibrated(image: Image, pyramid: Any, level: Any) -> Image:
    described = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx")]
    sizes = np.ones(len(described))
    for part in (level, pyramid):
        for transformation in part.get("coordinateTransformations", []):
            sizes *= transformation.get("scale", 1)
    axes = axis_letters([axis["name"] for axis in described])
    stated = {
        axis: (size, about.get("unit", ""))
        for axis, size, about in zip(axes, sizes.tolist(), described, strict=True)
    }
    with_unit = {axis: stated[axis] for axis in "zyx" if axis in stated and stated[axis][1]}
    spacing, unit = in_micrometers(with_unit or {a: stated[a] for a in "zyx" if a in stated})
    step, time_unit = stated.get("t", (0, ""))
    image = attrs.evolve(image, axes=axes, spacing=spacing, unit=unit)
    return image.with_times(np.arange(image.length("t")) * step * SECONDS.get(time_unit, 0))
