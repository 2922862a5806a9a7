"""Sorts the files of an export into examinations and series, by their headers alone."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from claret.runtime import check_abort
from claret_mrsi.formats.headers import SPECTROSCOPY_CLASSES

_TAGS: list[Any] = [
    *("SOPClassUID", "StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"),
    *("PatientID", "PatientName", "PatientBirthDate", "StudyDate", "StudyTime", "AccessionNumber"),
    *("SeriesNumber", "SeriesDescription", "ProtocolName", "Modality", "ImageType"),
]
_MR_IMAGES = tuple(f"1.2.840.10008.5.1.4.1.1.4{kind}" for kind in ("", ".1", ".4"))
"""Classic, enhanced, and converted from classic to enhanced."""
_READ_CLASSES = (*SPECTROSCOPY_CLASSES, *_MR_IMAGES)
"""They keep the plain number of a series that also holds screenshots or raw data."""
_BARE_STARTS = (b"\x08\x00", b"\x02\x00")
"""Some archives leave out the preamble, so a file starts with its first group."""


@attrs.frozen(eq=False)
class ExportSeries:
    """The files of one series and class. `header` holds the patient's identity."""

    files: tuple[Path, ...] = attrs.field(repr=False)
    header: Any = attrs.field(repr=False)
    key: str
    """What users call it: its number, after its examination's if the export has several."""

    def text(self, keyword: str) -> str:
        return _text(self.header, keyword)

    @property
    def number(self) -> int:
        return _number(self.header)

    @property
    def holds_spectra(self) -> bool:
        return self.text("SOPClassUID") in SPECTROSCOPY_CLASSES

    @property
    def holds_mr_images(self) -> bool:
        return self.text("SOPClassUID") in _MR_IMAGES

    @property
    def description(self) -> str:
        """The scanner's name for it, without what may name the patient or the day."""
        text = self.text("SeriesDescription") or self.text("ProtocolName")
        identity = [self.text("PatientID"), self.text("AccessionNumber")]
        identity += re.split(r"[\W_]+", self.text("PatientName"))
        for word in sorted(filter(None, identity), key=len, reverse=True):
            alone = rf"(?<![^\W_]){re.escape(word)}(?![^\W_])"
            text = re.sub(re.escape(word) if len(word) > 3 else alone, "…", text, flags=re.I)
        return re.sub(r"\d{1,4}([-./_])\d{1,2}\1\d{2,4}|\d{6,}", "…", text)

    def __str__(self) -> str:
        return f"series {self.key}" + (f" ({self.description})" if self.description else "")


@attrs.frozen(eq=False)
class ExportIndex:
    """What an export holds, unread."""

    examinations: tuple[tuple[ExportSeries, ...], ...]
    """The series of each DICOM study, by patient and time."""
    damaged: int
    """How many DICOM files have a header that cannot be read."""

    @classmethod
    def of(cls, folder: Path) -> "ExportIndex":
        studies: dict[Any, dict[Any, list[tuple[Path, Any]]]] = defaultdict(dict)
        damaged = 0
        for file in dicom_files(folder):
            check_abort()
            if (header := read_header(file)) is None:
                damaged += 1
            elif "SOPClassUID" in header:  # a DICOMDIR has none
                study = patient_of(header), _text(header, "StudyInstanceUID")
                uid = _text(header, "SeriesInstanceUID") or str(file.parent)
                kind = _text(header, "SOPClassUID")
                series = _number(header), kind not in _READ_CLASSES, uid, kind
                studies[study].setdefault(series, []).append((file, header))

        def order(study: tuple[str, str]) -> tuple[str, ...]:
            header = next(iter(studies[study].values()))[0][1]
            return study[0], _text(header, "StudyDate"), _text(header, "StudyTime"), study[1]

        examinations = []
        for place, study in enumerate(sorted(studies, key=order), 1):
            found, numbers = [], []
            for (number, *_), members in sorted(studies[study].items()):
                key = f"{place}.{number}" if len(studies) > 1 else str(number)
                numbers.append(number)
                key += f"-{numbers.count(number)}" if numbers.count(number) > 1 else ""
                found.append(ExportSeries(tuple(file for file, _ in members), members[0][1], key))
            examinations.append(tuple(found))
        return cls(tuple(examinations), damaged)


def patient_of(header: Any) -> str:
    """The patient's ID, or without one the name."""
    return _text(header, "PatientID") or _text(header, "PatientName").rstrip("^").casefold()


def dicom_files(folder: Path) -> Iterator[Path]:
    """The DICOM files in a folder and below, whatever their names. Hidden ones are left out."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if file.is_file() and is_dicom(file):
                yield file


def is_dicom(file: Path) -> bool:
    with file.open("rb") as opened:
        head = opened.read(256)
    return head[128:132] == b"DICM" or (head.startswith(_BARE_STARTS) and b"1.2.840." in head)


def read_header(file: Path) -> Any:
    """The fields that sort a file; None if it is damaged."""
    from pydicom.filereader import read_partial
    from pydicom.tag import Tag

    def past_the_series(tag: Any, vr: str | None, length: int) -> bool:
        return bool(tag.group > 0x20)

    try:
        with warnings.catch_warnings(action="ignore"), file.open("rb") as opened:
            tags: list[Any] = [Tag(keyword) for keyword in _TAGS]
            header = read_partial(opened, past_the_series, force=True, specific_tags=tags)
            _number(header)
    except Exception:  # pydicom raises a dozen kinds
        return None
    listing = header.file_meta.get("MediaStorageSOPClassUID") == "1.2.840.10008.1.3.10"
    return header if listing or "SOPClassUID" in header else None


def _text(header: Any, keyword: str) -> str:
    return str(header.get(keyword) or "").strip()


def _number(header: Any) -> int:
    return int(header.get("SeriesNumber") or 0)
