"""Pairs each scan of an examination with its water reference and its anatomy."""

import functools
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import attrs

from claret import InputError
from claret.io import Image
from claret_mrsi.exports.anatomy import Anatomy, candidates, choose_anatomy
from claret_mrsi.exports.series import ExportSeries
from claret_mrsi.io import checked_scan
from claret_mrsi.scan import Scan
from claret_mrsi.water_reference import WaterLevel, reference_faults

_NAMED_WATER = re.compile(
    r"w[-_ ]?ref|unsup|(?<![a-z])(ref|reference|nws|wus|no[-_ ]?ws|ws[-_ ]?off|h2o|w)(?![a-z])"
    r"|water(?![-_ ]?(sup|sat))",
    re.IGNORECASE,
)
_UNSUPPRESSED, _MAYBE_UNSUPPRESSED = 400.0, 100.0
"""Of `WaterLevel.excess`. The second needs the series' name, or a scan with far less water, too."""
_FAR_MORE_WATER = 5.0


@attrs.frozen(eq=False)
class PairedScan:
    """A scan with what belongs to it. Its name and notes hold nothing of the patient's identity.

    Attributes:
        name: Such as ``series-7``, or the file's name for a scan that is no part of an export.
        scan: The spectra.
        water: The unsuppressed reference, from the scan's own series or from another.
        anatomy: The image to draw maps on, along x, y and z.
        choices: What was chosen and what was passed over, in sentences.
        series: What ``--series`` calls it; None outside an export.
        origin: One of its DICOM files, which names the patient and the study for `write_dicom`.
    """

    name: str
    scan: Scan
    water: Scan | None = None
    anatomy: Image | None = None
    choices: tuple[str, ...] = ()
    series: str | None = None
    origin: Path | None = attrs.field(default=None, repr=False)


@attrs.frozen(eq=False)
class Acquisition:
    """One echo of one series."""

    series: ExportSeries
    scan: Scan
    name: str
    level: WaterLevel

    def __str__(self) -> str:
        grid = " × ".join(map(str, self.scan.grid))
        return f"{self.series}: {grid} voxels, echo time {self.scan.protocol.echo}"


@attrs.define(eq=False, slots=False)
class Examination:
    """The spectroscopy of one DICOM study, read. Images are read when a scan is paired."""

    series: Sequence[ExportSeries]
    scans: list[Acquisition]
    references: list[Acquisition]
    problems: list[str]
    """A sentence for each series of spectra that cannot be read."""

    @classmethod
    def read(
        cls, series: Sequence[ExportSeries], dwell_s: float | None, frequency_mhz: float | None
    ) -> "Examination":
        found, problems = [], []
        for each in (each for each in series if each.holds_spectra):
            try:
                found += _acquisitions(each, dwell_s, frequency_mhz)
            except InputError as error:
                cause = str(error)
                for path in (*each.files, each.files[0].parent):  # a path may name the patient
                    cause = cause.replace(f"{path}: ", "").replace(str(path), "a file")
                problems.append(f"The spectra of {each} cannot be used: {cause.rstrip('.')}.")
        references = [each for each in found if _is_reference(each, found)]
        return cls(series, [each for each in found if each not in references], references, problems)

    @functools.cached_property
    def images(self) -> list[Anatomy]:
        return candidates(self.series)

    def paired(self, chosen: Acquisition, water: str | None, anatomy: str | None) -> PairedScan:
        """`water` and `anatomy` are the keys of series that the user chose."""
        offered = [each for each in self.images if anatomy in (None, each.series.key)]
        image, on_anatomy = choose_anatomy(chosen.scan, offered)
        if anatomy and image is None:
            keys = ", ".join(dict.fromkeys(str(each.series) for each in self.images)) or "none"
            said = " ".join(on_anatomy) if offered else f"The scan's examination has: {keys}."
            raise InputError(f"series {anatomy} cannot be the anatomy. {said}")
        reference, on_water = self._water(chosen, water)
        choices = (f"The scan is {chosen}.", *on_anatomy, *on_water)
        where = chosen.series.key, chosen.series.files[0]
        return PairedScan(chosen.name, chosen.scan, reference, image, choices, *where)

    def fitting_references(self, chosen: Acquisition) -> list[Acquisition]:
        return [each for each in self.references if not _faults(chosen.scan, each.scan)]

    def _water(self, chosen: Acquisition, key: str | None) -> tuple[Scan | None, list[str]]:
        if chosen.scan.water and not key:
            return chosen.scan.water, ["The water reference is in the scan's own series."]
        offered = [each for each in self.references if key in (None, each.series.key)]
        fitting = [each for each in self.fitting_references(chosen) if each in offered]
        notes = [
            f"The water reference in {each.series} is not this scan's: {'; '.join(faults)}."
            for each in offered
            if not fitting and (faults := _faults(chosen.scan, each.scan))
        ]
        if key and not fitting:
            raise InputError(" ".join(notes) or f"series {key} is no water reference of this scan")
        if not fitting:
            return None, notes
        distances = [abs(each.series.number - chosen.series.number) for each in fitting]
        names = ", ".join(str(each.series) for each in fitting)
        if distances.count(min(distances)) > 1:
            return None, [f"Several water references fit equally well, so none is used: {names}."]
        nearest = fitting[distances.index(min(distances))]
        why = f", the nearest of: {names}" if len(fitting) > 1 else ""
        return nearest.scan, [f"The water reference is {nearest.series}{why}."]


def _acquisitions(
    series: ExportSeries, dwell_s: float | None, frequency_mhz: float | None
) -> list[Acquisition]:
    from claret_mrsi.formats.dicom_series import read_series

    distinct = {hashlib.sha256(file.read_bytes()).digest(): file for file in series.files}
    folder = series.files[0].parent
    echoes, found = read_series(list(distinct.values()), folder), []
    for echo in echoes:
        scan = checked_scan(folder, attrs.evolve(echo, format="DICOM"), dwell_s, frequency_mhz)
        suffix = f"_te{scan.echo_time_ms or 0:g}" if len(echoes) > 1 else ""
        found.append(Acquisition(series, scan, f"series-{series.key}{suffix}", WaterLevel.of(scan)))
    return found


def _faults(scan: Scan, water: Scan) -> list[str]:
    faults = reference_faults(scan, water)
    return faults or ([] if scan.grid == water.grid else ["it has another number of voxels"])


def _is_reference(one: Acquisition, others: Sequence[Acquisition]) -> bool:
    """Few headers tell, so the signal does. Beside its reference, any scan has far less water."""
    if one.scan.water_suppressed is False or one.level.is_water_alone:
        return True
    alike = [each.level.height for each in others if not _faults(one.scan, each.scan)]
    if one.scan.water or max(alike) > _FAR_MORE_WATER * one.level.height:
        return False
    hinted = bool(_NAMED_WATER.search(one.series.description))
    wettest = one.level.height > _FAR_MORE_WATER * min(alike)
    if hinted and wettest:
        return True
    return one.level.excess > (_MAYBE_UNSUPPRESSED if hinted or wettest else _UNSUPPRESSED)
