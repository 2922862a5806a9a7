"""What a scan format implements."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from claret import Component
from claret_mrsi.scan import Scan


class ScanFormat(Component):
    """A reader of one family of files, registered under the kind ``scan-format``.

    It need not check values: `read_scan` does, and turns any exception into a message.
    """

    kind = "scan-format"
    title: ClassVar[str]
    """The format's name for users."""
    suffixes: ClassVar[tuple[str, ...]]
    """The endings of its files, in lower case and with the dot."""

    def recognizes(self, path: Path) -> bool:
        """Whether a file or folder is of this format. By default the ending decides."""
        return path.name.lower().endswith(self.suffixes) and not path.is_dir()

    def holds_spectra(self, path: Path) -> bool:
        """False for a file of this format that holds an image, which a cohort passes over."""
        return True

    @abstractmethod
    def read(self, path: Path) -> Scan | Sequence[Scan]:
        """Read a file.

        Args:
            path: A file or folder that `recognizes` accepted.

        Returns:
            The scan, or one scan for each echo time. A dwell time or frequency that the file
            does not state is NaN.
        """
