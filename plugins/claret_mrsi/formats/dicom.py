"""DICOM: one file, or a folder that holds the files of one series."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from claret import InputError
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.scan import Scan

_MOST_NEIGHBORS = 2000
"""In a larger folder, the search for a file's series would be felt."""


@attrs.frozen
class Dicom(ScanFormat):
    """MR Spectroscopy Storage, and the private classes of Siemens and Philips."""

    title = "DICOM"
    suffixes = (".dcm", ".ima")

    def recognizes(self, path: Path) -> bool:
        if path.is_dir():
            return len(self.series_in(path)) == 1
        if super().recognizes(path):
            return True
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"

    def holds_spectra(self, path: Path) -> bool:
        from claret_mrsi.formats.dicom_frames import series_key  # pydicom is slow to import

        return path.is_dir() or series_key(path) is not None

    def series_in(self, folder: Path) -> list[list[Path]]:
        """The files of each spectroscopy series that lie directly in a folder."""
        series: dict[str, list[Path]] = {}
        for file in sorted(folder.iterdir()):
            if file.is_file() and not file.name.startswith(".") and self.recognizes(file):
                from claret_mrsi.formats.dicom_frames import series_key

                try:
                    key = series_key(file)
                except Exception:  # a damaged file may be a slice, so it is not passed over
                    key = file.name
                if key:
                    series.setdefault(key, []).append(file)
        return list(series.values())

    def read(self, path: Path) -> Sequence[Scan]:
        from claret_mrsi.formats.dicom_series import read_series

        if path.is_dir():
            return read_series(self.series_in(path)[0], path)
        if not self.holds_spectra(path):
            raise InputError(
                f"{path}: this DICOM file holds no spectra. A GE scanner keeps them in a P-file, "
                "which 'spec2nii ge FILE' converts"
            )
        scans = read_series([path], path)
        if len(list(path.parent.iterdir())) > _MOST_NEIGHBORS:
            return scans
        count = max(
            (len(files) for files in self.series_in(path.parent) if path in files), default=1
        )
        note = (
            f"This is one of {count} files of its series, and the other slices or repeats were "
            "not read. To read them as one scan, name a folder that holds only this series."
        )
        return [scan.with_note(note) for scan in scans] if count > 1 else scans
