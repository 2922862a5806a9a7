"""Finished steps on disk, so that an interrupted run resumes."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

from claret.errors import InputError
from claret.io.storage.archive import load, pack
from claret.io.storage.hdf5 import Hdf5Saver
from claret.io.storage.state import Encoder

_WORTH_KEEPING_S = 0.05
_BYTES_PER_SECOND_OF_WORK = 3e7
"""A step that is quicker than this, for the size of its result, is done again instead."""


@attrs.frozen
class Step:
    """One item's result."""

    result: Any


class Checkpoints:
    """For ``claret.using(checkpoints=Checkpoints(folder))``."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.began_empty = not any(self.folder.glob("*.step"))
        self.reused: list[str] = []
        self._writing, self._cleared = threading.Lock(), False

    def recall(self, digest: str) -> tuple[Any] | None:
        """A step's result in a tuple; None if it is absent or damaged."""
        with contextlib.suppress(InputError):
            found = load(self.folder / f"{digest}.step", Step)
            self.reused.append(digest)
            return (found.result,)
        return None

    def keep(self, digest: Callable[[], str], result: Any, seconds: float) -> None:
        """Store a result that is worth it. A full disk costs only the chance to resume."""
        if seconds < _WORTH_KEEPING_S:
            return
        with contextlib.suppress(InputError, OSError):
            (encoder := Encoder()).encode(result, "")
            size = sum(array.nbytes for array in encoder.arrays.values())
            if size < seconds * _BYTES_PER_SECOND_OF_WORK:
                path = self.folder / f"{digest()}.step"
                with self._writing:
                    if not self._cleared:
                        self.folder.mkdir(0o700, parents=True, exist_ok=True)
                        Hdf5Saver()(pack(Step(result)), partial := path.with_suffix(".partial"))
                        partial.replace(path)  # not synced: the checksum catches a power cut

    def clear(self) -> None:
        """Delete the steps, and keep no more."""
        with self._writing:
            self._cleared = True
            for step in [*self.folder.glob("*.step"), *self.folder.glob("*.partial")]:
                step.unlink()
            with contextlib.suppress(OSError):
                self.folder.rmdir()
