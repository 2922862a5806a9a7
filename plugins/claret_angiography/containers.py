"""Arrays in NPY, HDF5, MAT and TIFF files, by name."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import InputError
from claret.errors import reading
from claret.io import Hdf5Array, RawArray, StoredArray, check_size, open_tiff, tiff_array

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".mat")
TIFF_SUFFIXES = (".tif", ".tiff")
SUFFIXES = (".npy", ".npz", *HDF5_SUFFIXES, *TIFF_SUFFIXES)


@attrs.frozen(eq=False)
class Content:
    """An array of a file."""

    stored: StoredArray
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
            found = {"": Content(RawArray(path, shape, mapped.dtype, mapped.offset), flip)}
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
                name: Content(Hdf5Array(path, name, file[name].shape), suffix == ".mat")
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


def _tiff(path: Path) -> StoredArray:
    with open_tiff(path) as file:
        series = file.series[0]
        check_size(path, series.keyframe.shape)
        if len(file.series) > 1 and all(each.shape == series.shape for each in file.series):
            return np.stack([each.asarray() for each in file.series])
        return tiff_array(path, file)
