"""Arrays in NPY, HDF5, MAT and TIFF files, of which only the part that is asked for is read."""

import math
from pathlib import Path
from typing import Any, Protocol

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import reading
from claret.io import check_size

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".mat")
TIFF_SUFFIXES = (".tif", ".tiff")
SUFFIXES = (".npy", ".npz", *HDF5_SUFFIXES, *TIFF_SUFFIXES)
_MAPPED_BYTES = 2**26


class Stored(Protocol):
    """An array on disk or in memory, with its slowest axis first. It holds no open file."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, index: Any, /) -> Array: ...


@attrs.frozen(eq=False)
class Content:
    """An array of a file."""

    stored: Stored
    reversed: bool = False
    """MATLAB and Fortran store their axes in the opposite order."""

    @property
    def shape(self) -> tuple[int, ...]:
        """As its author saw it."""
        return self.stored.shape[::-1] if self.reversed else self.stored.shape


def contents(path: Path) -> dict[str, Content]:
    """A file's images and volumes, by name."""
    import h5py

    suffix = path.suffix.lower()
    with reading(path, suffix[1:].upper() or "a volume"):
        if suffix == ".npy":
            mapped = np.load(path, mmap_mode="r")
            flip = not mapped.flags.c_contiguous
            shape = mapped.shape[::-1] if flip else mapped.shape
            found = {"": Content(_Raw(path, shape, mapped.dtype, mapped.offset), flip)}
            return found if _numeric(mapped.dtype) else {}
        if suffix in TIFF_SUFFIXES:
            return {"": Content(_tiff(path))}
        if suffix == ".npz":
            with np.load(path) as archive:
                return _in_memory(archive)
        if suffix == ".mat" and not h5py.is_hdf5(path):
            from scipy.io import loadmat

            return _in_memory(loadmat(path))
        if suffix not in HDF5_SUFFIXES:
            raise InputError(f"{path}: a volume must end with one of {', '.join(SUFFIXES)}")
        with h5py.File(path) as file:
            names: list[str] = []
            file.visit(names.append)
            return {
                name: Content(_Hdf5(path, name, file[name].shape), suffix == ".mat")
                for name in names
                if _is_image(file[name])
            }


def _numeric(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "buifc" or dtype.names == ("real", "imag")


def _is_image(value: Any) -> bool:
    return sum(size > 1 for size in getattr(value, "shape", None) or ()) > 1 and _numeric(
        value.dtype
    )


def _in_memory(variables: Any) -> dict[str, Content]:
    return {name: Content(value) for name, value in variables.items() if _is_image(value)}


def _tiff(path: Path) -> Stored:
    import tifffile

    with tifffile.TiffFile(path) as file:
        series = file.series[0]
        check_size(path, series.keyframe.shape)
        if len(file.series) > 1 and all(each.shape == series.shape for each in file.series):
            return np.stack([each.asarray() for each in file.series])
        if series.dataoffset is not None and series.ndim > 2:
            dtype = series.dtype.newbyteorder(file.byteorder)
            return _Raw(path, series.shape, dtype, series.dataoffset)
        if len(series) > 1 and len(series) % series.shape[0] == 0:
            return _Pages(path, series.shape, len(series) // series.shape[0])
        return series.asarray()


@attrs.frozen
class _Raw:
    """Mapped anew for each read, so that what was read does not stay in the process's memory."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        if index[0] != slice(None):
            return self._map()[index]
        step = max(1, _MAPPED_BYTES // (math.prod(self.shape[1:]) * self.dtype.itemsize))
        out = np.empty(self._map()[index].shape, self.dtype)
        for start in range(0, len(out), step):
            out[start : start + step] = self._map()[index][start : start + step]
        return out

    def _map(self) -> Array:
        with reading(self.path, "a volume: it may be cut short"):
            return np.asarray(np.memmap(self.path, self.dtype, "r", self.offset, self.shape))


@attrs.frozen
class _Hdf5:
    path: Path
    name: str
    shape: tuple[int, ...]

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        import h5py

        with reading(self.path, "HDF5"), h5py.File(self.path) as file:
            values: Array = file[self.name][index]
        return values


@attrs.frozen
class _Pages:
    """A TIFF file whose pages are compressed or scattered."""

    path: Path
    shape: tuple[int, ...]
    pages_per_step: int

    def __getitem__(self, index: tuple[slice, ...]) -> Array:
        import tifffile

        steps, count = [], self.pages_per_step
        with reading(self.path, "TIFF"), tifffile.TiffFile(self.path) as file:
            for step in range(self.shape[0])[index[0]]:
                pages = file.asarray(key=range(step * count, (step + 1) * count))
                steps.append(pages.reshape(self.shape[1:])[index[1:]].copy())
        return np.stack(steps)
