"""An export's scans under pseudonyms, for a front end that lets its user choose among them."""

from collections.abc import Iterable
from pathlib import Path

import attrs

from claret_mrsi.exports.pairing import Acquisition, Examination, PairedScan
from claret_mrsi.exports.series import ExportSeries, patient_of
from claret_mrsi.formats.headers import digest
from claret_mrsi.scan import Scan

_DIGITS = 6
"""So few that countless IDs and birth dates give each pseudonym, and it cannot be turned back."""


@attrs.frozen(eq=False)
class ExportedScan:
    """One scan of metabolites in an export. Its images are read only when it is paired."""

    _examination: Examination = attrs.field(repr=False)
    _acquisition: Acquisition = attrs.field(repr=False)

    @property
    def scan(self) -> Scan:
        """The spectra."""
        return self._acquisition.scan

    @property
    def patient(self) -> str:
        """A pseudonym such as ``sub-3fa2c1``, the same in every export of this patient."""
        series = self._acquisition.series
        known = patient_of(series.header) or series.text("StudyInstanceUID")
        return f"sub-{_short(known, series.text('PatientBirthDate'))}"

    @property
    def name(self) -> str:
        """The pseudonym, and a digest of the signals as a session that no other scan shares."""
        return f"{self.patient}_ses-{_short(self.scan.fingerprint())}_mrsi"

    @property
    def description(self) -> str:
        """The series, the grid and the echo time, without the patient's identity."""
        return str(self._acquisition)

    @property
    def identity(self) -> str:
        """The patient's name and ID and the study's date. **For the screen only.**"""
        fields = "PatientName", "PatientID", "StudyDate"
        return ", ".join(filter(None, map(self._acquisition.series.text, fields))).replace("^", " ")

    @property
    def files(self) -> tuple[Path, ...]:
        """Those of its own series."""
        return self._acquisition.series.files

    @property
    def examination_files(self) -> tuple[Path, ...]:
        """Those of all series of its examination."""
        return tuple(file for series in self._examination.series for file in series.files)

    def anatomies(self) -> dict[str, str]:
        """The image series that show the scan's place, in words, by their numbers."""
        if self.scan.affine is None:
            return {}
        images = (each for each in self._examination.images if each.shares_coordinates(self.scan))
        return _by_number(each.series for each in images if each.coverage(self.scan))

    def waters(self) -> dict[str, str]:
        """The other series that could be its water reference, in words, by their numbers."""
        fitting = self._examination.fitting_references(self._acquisition)
        return _by_number(each.series for each in fitting)

    def paired(self, anatomy: str | None = None, water: str | None = None) -> PairedScan:
        """The scan with what belongs to it.

        Args:
            anatomy: A key of `anatomies`; by default the best.
            water: A key of `waters`; by default the nearest, and none if two are equally near.
        """
        place, dot, _ = self._acquisition.series.key.rpartition(".")
        keys = (number and f"{place}{dot}{number}" for number in (water, anatomy))
        return self._examination.paired(self._acquisition, *keys)


def _by_number(series: Iterable[ExportSeries]) -> dict[str, str]:
    """Without the examination's place in the export, which changes as others come."""
    return {each.key.rpartition(".")[2]: str(each) for each in series}


def _short(*parts: str) -> str:
    return str(digest(parts))[:_DIGITS]
