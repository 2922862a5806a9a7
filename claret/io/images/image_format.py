"""The contract of an image format, the kind ``image-format``."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from claret.io.images.image import Image


class ImageFormat(ABC):
    """Opens one kind of file for every command. Only `suffixes` and `images` are needed.

    Attributes:
        suffixes: The endings of its files' names, in lower case.
        signatures: The bytes that its files begin with. They count for more than the ending.
        written_suffixes: The endings that `write` takes.
        listed: Whether such a file in a folder counts as one of the folder's images.
    """

    suffixes: ClassVar[tuple[str, ...]]
    signatures: ClassVar[tuple[bytes, ...]] = ()
    written_suffixes: ClassVar[tuple[str, ...]] = ()
    listed: ClassVar[bool] = True

    @abstractmethod
    def images(self, path: Path) -> Mapping[str, Image]:
        """The file's images by the names that ``--dataset`` takes; the main one is named "".

        Any error becomes a message that names the file.
        """

    def recognizes(self, head: bytes) -> bool:
        """Whether a file's first bytes show this format."""
        return head.startswith(self.signatures)

    def holds(self, folder: Path) -> bool:
        """Whether a folder as a whole is in this format."""
        return False

    def write(self, image: Image, path: Path) -> None:
        """Write an image with as much of its calibration as the format can hold."""
        raise NotImplementedError
