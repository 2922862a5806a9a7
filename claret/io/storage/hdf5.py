"""The HDF5 storage format: a dataset ``manifest`` and one dataset per array."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.storage import Archive, LoadFunctor, SaveFunctor


@attrs.frozen
class Hdf5Saver(SaveFunctor):
    """One HDF5 file."""

    suffixes = (".h5", ".hdf5")

    def __call__(self, archive: Archive, path: Path) -> None:
        import h5py

        # From this layout on, HDF5 checksums its own records, so damage cannot mislead it.
        with path.open("wb+") as stream, h5py.File(stream, "w", libver=("v110", "v110")) as file:
            file["manifest"] = np.frombuffer(archive.manifest.encode(), np.uint8)
            for key, array in archive.arrays.items():
                file[key] = array


@attrs.frozen
class Hdf5Loader(LoadFunctor):
    """One HDF5 file."""

    suffixes = Hdf5Saver.suffixes

    def __call__(self, path: Path) -> Archive:
        import h5py

        arrays = {}

        def collect(key: str, node: Any) -> None:
            if isinstance(node, h5py.Dataset):
                if node.nbytes > path.stat().st_size or node.external or node.is_virtual:
                    raise ValueError(f"{key} claims data that the file does not hold")
                arrays[key] = np.asarray(node)

        with h5py.File(path, "r") as file:
            file.visititems(collect)
        return Archive(arrays.pop("manifest").tobytes().decode(), arrays)
