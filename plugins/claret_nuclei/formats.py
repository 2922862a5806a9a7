"""TIFF, HDF5 and Zarr files: what they say of their axes and spacing."""

import json
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import InputError
from claret.errors import listed, reading
from claret.io import (
    MICROMETERS,
    Hdf5Array,
    StoredArray,
    ZarrArray,
    check_size,
    open_tiff,
    read_image,
    tiff_array,
    tiff_spacing,
)


@attrs.frozen(eq=False)
class Stored:
    """An array in a file."""

    source: StoredArray
    axes: str
    """A letter per axis: t, z, y, x, c, s for colors, or ? where the file does not say."""
    steps: dict[str, float] = attrs.field(factory=dict)
    """The voxel size by axis, in µm if the file names a unit."""


def open_stored(path: Path, dataset: str | None = None) -> Stored:
    """Read a file's description, and of TIFF, HDF5 and Zarr nothing else."""
    if path.is_dir():
        with reading(path, "OME-Zarr"):
            return _open_zarr(path, dataset)
    if path.suffix.lower() in (".tif", ".tiff", ".btf"):
        return _open_tiff(path)
    if path.suffix.lower() in (".h5", ".hdf5", ".hdf"):
        with reading(path, "HDF5"):
            return _open_hdf5(path, dataset)
    image = read_image(path)
    if image.affine is None:
        return Stored(image.values, "yxs"[: image.values.ndim])
    steps = {axis: 1000 * step for axis, step in zip("xyz", image.spacing, strict=False)}
    return Stored(image.values, "xyztc"[: image.values.ndim], steps)


def _open_tiff(path: Path) -> Stored:
    with open_tiff(path) as file:
        series = file.series[0]
        if len(file.series) > 1 and file.series[1].shape == series.shape:
            raise InputError(f"{path}: it holds {len(file.series)} images. Save one to a file")
        check_size(path, series.keyframe.shape)
        return Stored(tiff_array(path, file), _letters(series.axes), tiff_spacing(path))


def _open_hdf5(path: Path, dataset: str | None) -> Stored:
    import h5py

    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        images = [name for name in names if getattr(file[name], "ndim", 0) >= 2]
        name = _only(path, images, dataset)
        data, notes = file[name], dict(file[name].attrs)
        axes = _letters([dimension.label for dimension in data.dims])
        if "axistags" in notes:
            axes = _letters([axis["key"] for axis in json.loads(notes["axistags"])["axes"]])
        elif "axes" in notes:
            axes = _letters("".join(np.atleast_1d(notes["axes"]).astype(str)))
        sizes = np.ravel(notes.get("element_size_um", notes.get("spacing", []))).tolist()
        named = [axis for axis in axes if axis in "zyx"]
        in_order = "element_size_um" not in notes and len(named) == len(sizes)
        steps = dict(zip(named[::-1] if in_order else "xyz", sizes[::-1], strict=False))
        return Stored(Hdf5Array(path, name, data.shape), axes, steps)


def _open_zarr(path: Path, dataset: str | None) -> Stored:
    import zarr

    node: Any = zarr.open(path / (dataset or "").strip("/"), mode="r")
    path /= (dataset or "").strip("/")
    if isinstance(node, zarr.Array):
        names = getattr(node.metadata, "dimension_names", None) or [""] * node.ndim
        return Stored(
            ZarrArray(path, node.shape), _letters(node.attrs.get("_ARRAY_DIMENSIONS", names))
        )
    notes = node.attrs.get("ome", node.attrs)
    if "multiscales" not in notes:
        return _open_zarr(path, _only(path, sorted(set(node) - {"OME"}), None))
    pyramid = notes["multiscales"][0]
    finest = pyramid["datasets"][0]
    described = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx")]
    sizes = np.array([MICROMETERS.get(axis.get("unit", ""), 1.0) for axis in described])
    for level in (finest, pyramid):
        for transformation in level.get("coordinateTransformations", []):
            sizes *= transformation.get("scale", 1)
    axes = _letters([axis["name"] for axis in described])
    source = ZarrArray(path / finest["path"], node[finest["path"]].shape)
    return Stored(source, axes, dict(zip(axes, sizes.tolist(), strict=True)))


def _only(path: Path, images: list[str], wanted: str | None) -> str:
    chosen = [name for name in images if wanted is None or name == wanted.strip("/")]
    if not images:
        raise InputError(f"{path}: it holds no image")
    if len(chosen) != 1:
        raise InputError(f"{path}: choose one of its images with --dataset: {listed(images)}")
    return chosen[0]


def _letters(names: Any) -> str:
    known = {"time": "t", "channel": "c"} | {letter: letter for letter in "tzyxcs"}
    return "".join(known.get(str(name).lower(), "?") for name in names)
