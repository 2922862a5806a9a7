"""The planes of a TIFF file, read in parts."""

import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError, reading
from claret.io.images.stored_arrays import Index, RawArray, StoredArray, check_size

MOST_PLANES = 2**20
_PIXELS_OF_A_SMALL_PAGE = 2**23


@contextmanager
def open_tiff(path: Path) -> Iterator[Any]:
    """Refuse a file that is cut short, whose missing planes tifffile would fill with zeros."""
    import tifffile

    with tifffile.TiffFile(path) as file:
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


def tiff_array(path: Path, file: Any, number: int) -> StoredArray:
    """One series of a `file` from `open_tiff`, by the quickest way to a part of it."""
    series, page = file.series[number], file.series[number].keyframe
    check_size(path, page.shape)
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
    return _TiffChunks(path, series.shape, number)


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
    series: int

    def __getitem__(self, index: Index) -> Array:
        import tifffile
        import zarr

        with (
            reading(self.path, "TIFF"),
            tifffile.TiffFile(self.path) as file,
            file.series[self.series].aszarr(level=0) as store,
        ):
            return np.asarray(zarr.open_array(store, mode="r")[index])
