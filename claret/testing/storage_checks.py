"""The contract of a storage format: a saver, and the loader for the same ending."""

import tempfile
from pathlib import Path

import numpy as np

from claret.base.storage import Archive, LoadFunctor, SaveFunctor
from claret.registry import installed
from claret.testing.contract import ContractError, require, require_unchanged, same


def _archive() -> Archive:
    arrays = {
        "study/a/0": np.arange(6, dtype=np.float32).reshape(2, 3).T,
        "study/a/1": np.array([np.nan, np.inf, 1 / 3]),
        "study/empty": np.zeros((0, 4)),
        "study/scalar": np.array(2**62 + 1),
        "study/~42~ool": np.array([True, False]),
        "study/complex": np.array([1 + 2j]),
    }
    return Archive('{"text": "Größe"}', arrays)


def _loader(saver: SaveFunctor) -> LoadFunctor:
    from_scripts = reversed(LoadFunctor.__subclasses__())
    for cls in [*installed().working("loader").values(), *from_scripts]:
        if getattr(cls, "suffixes", None) == saver.suffixes:
            loader: LoadFunctor = cls()
            return loader
    raise ContractError(f"Register a loader whose suffixes are {saver.suffixes}")


def round_trip(saver: SaveFunctor) -> None:
    """Everything comes back with its shape and type."""
    saved = _archive()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"ä study{saver.suffixes[0]}")
        saver(saved, path)
        require(list(Path(folder).iterdir()) == [path], "Create the given path and nothing else")
        loaded = _loader(saver)(path)
    require(loaded.manifest == saved.manifest, "The manifest came back changed. Store it as UTF-8")
    require(set(loaded.arrays) == set(saved.arrays), "Return every array under its own key")
    for key, array in saved.arrays.items():
        back = loaded.arrays[key]
        require(
            (back.dtype, back.shape) == (array.dtype, array.shape) and same(back, array),
            f"The array {key} came back changed. Keep its values, shape and type",
        )


def inputs_unchanged(saver: SaveFunctor) -> None:
    """The arrays belong to a study that is still in use."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"study{saver.suffixes[0]}")
        require_unchanged(_archive(), lambda archive: saver(archive, path), "The saver")


CHECKS = (round_trip, inputs_unchanged)
