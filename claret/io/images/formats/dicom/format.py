"""A DICOM file, or a folder of them with any names."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from claret.errors import reading
from claret.io.images.formats.dicom.masks import segments, structures
from claret.io.images.formats.dicom.series import image_series
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat

_FILES_TO_TRY = 50
"""A folder is DICOM if one of its first so many files is."""


class Dicom(ImageFormat):
    suffixes = (".dcm", ".ima", ".dicom")
    listed = False

    def recognizes(self, head: bytes) -> bool:
        return head[128:132] == b"DICM"

    def holds(self, folder: Path) -> bool:
        files = itertools.islice(filter(Path.is_file, folder.iterdir()), _FILES_TO_TRY)
        return any(map(self._is_dicom, files))

    def images(self, path: Path) -> dict[str, Image]:
        """Of a folder and its subfolders, the image series. Of one file, also segments."""
        if path.is_dir():
            return image_series(path, self._headers(path))
        header = _header(path)
        if "ROIContourSequence" in header:
            return structures(path, header)
        if "SegmentSequence" in header:
            return segments(path, header)
        return image_series(path, [(path, header)])

    def _headers(self, folder: Path) -> Iterator[tuple[Path, Any]]:
        files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
        return ((file, _header(file)) for file in files if self._is_dicom(file))

    def _is_dicom(self, path: Path) -> bool:
        with path.open("rb") as file:
            named = path.name.lower().endswith(self.suffixes) and not path.name.startswith(".")
            return named or self.recognizes(file.read(132))


def dicom_images(files: Sequence[Path]) -> dict[str, Image]:
    """The volumes in some DICOM files, unread, and named as `open_images` names a folder's.

    Args:
        files: At least one, in any order.

    Returns:
        An image for each series, complex component, echo and orientation.
    """
    with reading(files[0].parent, "DICOM"):
        return image_series(files[0].parent, [(file, _header(file)) for file in files])


def _header(path: Path) -> Any:
    import pydicom

    return pydicom.dcmread(path, defer_size="64 KB", force=True)
