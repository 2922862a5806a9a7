"""The Zarr storage format: the manifest as the root's attribute, and one array per array."""

import warnings
from pathlib import Path

import attrs
import numpy as np

from claret.base.storage import Archive, LoadFunctor, SaveFunctor

MOST_BYTES = 2**33


@attrs.frozen
class ZarrSaver(SaveFunctor):
    """A Zarr folder."""

    suffixes = (".zarr",)

    def __call__(self, archive: Archive, path: Path) -> None:
        import zarr

        root = zarr.open_group(path, mode="w", attributes={"manifest": archive.manifest})
        for key, array in archive.arrays.items():
            root.create_array(key, shape=array.shape, dtype=array.dtype)[...] = array


@attrs.frozen
class ZarrLoader(LoadFunctor):
    """A Zarr folder."""

    suffixes = ZarrSaver.suffixes

    def __call__(self, path: Path) -> Archive:
        import zarr

        # Version 2 of the format has a codec that unpickles.
        root = zarr.open_group(path, mode="r", zarr_format=3)
        with warnings.catch_warnings(action="ignore"):  # of files that are no arrays
            found = {k: v for k, v in root.members(max_depth=None) if isinstance(v, zarr.Array)}
        if sum(array.nbytes for array in found.values()) > MOST_BYTES:
            raise ValueError("it claims more than the limit of 8 GiB")
        arrays = {key: np.asarray(array[...]) for key, array in found.items()}
        return Archive(str(root.attrs["manifest"]), arrays)
