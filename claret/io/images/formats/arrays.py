"""Plain arrays from NumPy and MATLAB. Their axes have no names."""

from pathlib import Path
from typing import Any

import numpy as np

from claret.io.images.formats.hdf5 import Hdf5
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import ColumnMajor, RawArray, is_numeric_image


class Npy(ImageFormat):
    suffixes = (".npy",)

    def images(self, path: Path) -> dict[str, Image]:
        mapped = np.load(path, mmap_mode="r")
        if not is_numeric_image(mapped):
            return {}
        if mapped.flags.c_contiguous:
            return {"": Image(RawArray(path, mapped.shape, mapped.dtype, mapped.offset))}
        stored = RawArray(path, mapped.shape[::-1], mapped.dtype, mapped.offset)
        return {"": Image(ColumnMajor(stored), meta={"column_major": True})}


class Npz(ImageFormat):
    suffixes = (".npz",)
    listed = False

    def images(self, path: Path) -> dict[str, Image]:
        with np.load(path) as archive:
            return _in_memory(archive)


class Matlab(ImageFormat):
    suffixes = (".mat",)
    listed = False

    def images(self, path: Path) -> dict[str, Image]:
        """From version 7.3 on, these are HDF5 files, which are read in parts."""
        import h5py
        from scipy.io import loadmat

        if not h5py.is_hdf5(path):
            return _in_memory(loadmat(path))
        found = Hdf5().images(path).items()
        return {
            name: Image(ColumnMajor(each.source), meta={"column_major": True})
            for name, each in found
        }


def _in_memory(variables: Any) -> dict[str, Image]:
    return {name: Image(value) for name, value in variables.items() if is_numeric_image(value)}
