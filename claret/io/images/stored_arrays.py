"""Arrays in files, of which only the part that is asked for is read.

They hold no open file, so that they can go to other threads and hosts.
"""

import math
from pathlib import Path
from typing import Any, Protocol

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import reading

Index = tuple[int | slice, ...]
_MAPPED_BYTES = 2**26
_PIXELS_OF_A_SMALL_PAGE = 2**23


class StoredArray(Protocol):
    """An array in memory, or one of this module's."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: Index, /) -> Array: ...


@attrs.frozen
class RawArray:
    """Mapped anew for each read, so that what was read does not stay in the process's memory."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int

    def __getitem__(self, index: Index) -> Array:
        if index[0] != slice(None):
            return self._map()[index]
        step = max(1, _MAPPED_BYTES // (math.prod(self.shape[1:]) * self.dtype.itemsize))
        out = np.empty(self._map()[index].shape, self.dtype)
        for start in range(0, len(out), step):
            out[start : start + step] = self._map()[index][start : start + step]
        return out

    def _map(self) -> Array:
        with reading(self.path, "an array: it may be cut short"):
            return np.asarray(np.memmap(self.path, self.dtype, "r", self.offset, self.shape))


@attrs.frozen
class Hdf5Array:
    path: Path
    name: str
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> Array:
        import h5py

        with reading(self.path, "HDF5"), h5py.File(self.path) as file:
            return np.asarray(file[self.name][index])


@attrs.frozen
class ZarrArray:
    path: Path
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> Array:
        import zarr

        with reading(self.path, "Zarr"):
            return np.asarray(zarr.open_array(self.path, mode="r")[index])


def tiff_array(path: Path, file: Any) -> StoredArray:
    """The first series of a `file` from `open_tiff`, by the quickest way to a part of it."""
    series, page = file.series[0], file.series[0].keyframe
    if series.dataoffset is not None:
        dtype = series.dtype.newbyteorder(file.byteorder)
        return RawArray(path, series.shape, dtype, series.dataoffset)
    leading = series.shape[: series.ndim - page.ndim]
    in_this_file = [each.index for each in series if each.parent is file]
    if (
        page.size <= _PIXELS_OF_A_SMALL_PAGE
        and series.shape == (*leading, *page.shape)
        and len(in_this_file) == math.prod(leading)
    ):
        return _TiffPages(path, series.shape, series.dtype, np.reshape(in_this_file, leading))
    return _TiffChunks(path, series.shape)


@attrs.frozen(eq=False)
class _TiffPages:
    """Compressed or scattered pages, each of which is read whole."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    pages: Array
    """Their numbers, along the axes before those of a page."""

    def __getitem__(self, index: Index) -> Array:
        import tifffile

        axes = self.pages.ndim
        numbers = np.asarray(self.pages[index[:axes]])
        out = np.empty(np.broadcast_to(0, self.shape)[index].shape, self.dtype)
        with reading(self.path, "TIFF"), tifffile.TiffFile(self.path) as file:
            for place, number in np.ndenumerate(numbers):
                out[place] = file.pages[int(number)].asarray()[index[axes:]]
        return out


@attrs.frozen
class _TiffChunks:
    """Large pages, of which only the strips or tiles in question are read."""

    path: Path
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> Array:
        import tifffile
        import zarr

        with (
            reading(self.path, "TIFF"),
            tifffile.TiffFile(self.path) as file,
            file.series[0].aszarr(level=0) as store,
        ):
            return np.asarray(zarr.open_array(store, mode="r")[index])
