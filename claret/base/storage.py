"""A storage format writes and reads an archive. It needs to know nothing of what is in it."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import attrs

from claret.base.component import Component
from claret.base.data import Array


@attrs.frozen(eq=False)
class Archive:
    """A JSON `manifest` and the numeric `arrays` that it names by keys like ``tasks/class/0``."""

    manifest: str
    arrays: Mapping[str, Array]


class SaveFunctor(Component):
    """Writes an archive. The format is chosen by the path's ending."""

    kind = "saver"
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __call__(self, archive: Archive, path: Path) -> None:
        """Create the file or folder `path`. The framework makes that all-or-nothing."""


class LoadFunctor(Component):
    """Reads what the saver of the same name wrote."""

    kind = "loader"
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __call__(self, path: Path) -> Archive:
        """The archive, with every array's shape and type. The framework checks for damage."""
