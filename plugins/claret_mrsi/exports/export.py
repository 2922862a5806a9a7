"""Opens what a user names: an export with all its clutter, or one scan."""

from pathlib import Path

import attrs

from claret import InputError
from claret.errors import naming
from claret_mrsi.cohort.folder import find_scan
from claret_mrsi.exports.listing import ExportedScan
from claret_mrsi.exports.pairing import Acquisition, Examination, PairedScan
from claret_mrsi.exports.series import ExportIndex, dicom_files, is_dicom, patient_of
from claret_mrsi.formats.unsupported import conversion_advice
from claret_mrsi.io import SAME_ECHO_MS, read_scan, scan_format
from claret_mrsi.maps.slice_view import anatomy_under


@attrs.frozen(eq=False)
class Export:
    """The spectroscopy in a folder of DICOM, as `read_export` found it."""

    path: Path = attrs.field(repr=False)
    """The folder."""
    _examinations: tuple[Examination, ...] = attrs.field(repr=False)
    problems: tuple[str, ...]
    """A sentence on each series of spectra that cannot be used, and on damaged files."""

    @property
    def patients(self) -> int:
        """How many patients have series in it."""
        return len({patient_of(each.series[0].header) for each in self._examinations})

    @property
    def contents(self) -> list[dict[str, str]]:
        """For each series its ``series`` key, ``description`` and ``role``."""
        rows = []
        for examination in self._examinations:
            roles = {each.series: "water reference" for each in examination.references}
            roles |= {each.series: "scan" for each in examination.scans}
            for series in examination.series:
                other = "images" if series.holds_mr_images else "other"
                role = roles.get(series, "unreadable" if series.holds_spectra else other)
                rows.append({"series": series.key, "description": series.description, "role": role})
        return rows

    def scans(self) -> list[PairedScan]:
        """Every scan of metabolites, with its anatomy and water. No water reference is one."""
        return [examination.paired(each, None, None) for examination, each in self._all()]

    def listing(self) -> list[ExportedScan]:
        """The same scans under pseudonyms, not yet paired."""
        return [ExportedScan(*each) for each in self._all()]

    def choose(
        self,
        series: str | int | None = None,
        echo_time_ms: float | None = None,
        anatomy: str | int | None = None,
        water: str | int | None = None,
    ) -> PairedScan:
        """The one scan, or the one grid among a patient's single voxels.

        Args:
            series: The scan's key, as in `contents`, or its `PairedScan.name`.
            echo_time_ms: Chooses among scans and echoes. For a lone one it replaces the header's.
            anatomy: The key of the image series to draw on; by default the best.
            water: The key of the water reference; by default the one that fits.

        Returns:
            The scan with its anatomy and water.

        Raises:
            InputError: There is no such scan, or there are several. The message lists them.
        """
        everything = self._all()
        found = [p for p in everything if series is None or str(series) in _names(p[1])]
        if echo_time_ms and len(found) > 1:
            found = [p for p in found if _has_echo(p[1], echo_time_ms)]
        grids = [pair for pair in found if max(pair[1].scan.grid) > 1]
        if len(grids) == 1 and len({examination for examination, _ in found}) == 1:
            found = grids
        if len(found) != 1:
            raise InputError(f"{self.path}: {self._question(series, len(found))}")
        examination, chosen = found[0]
        if echo_time_ms and not _has_echo(chosen, echo_time_ms):
            chosen = attrs.evolve(chosen, scan=attrs.evolve(chosen.scan, echo_time_ms=echo_time_ms))
        with naming(self.path):
            keys = (None if key is None else str(key) for key in (water, anatomy))
            paired = examination.paired(chosen, *keys)
        others = [str(each) for _, each in everything if each.name != chosen.name]
        passed = [f"Other scans in the export: {'; '.join(others)}."] if others else []
        return attrs.evolve(paired, choices=(*paired.choices, *passed, *self.problems))

    def _all(self) -> list[tuple[Examination, Acquisition]]:
        return [(exam, each) for exam in self._examinations for each in exam.scans]

    def _question(self, series: str | int | None, count: int) -> str:
        references = [each for exam in self._examinations for each in exam.references]
        if not (scans := [each for _, each in self._all()]):
            water = [f"Only water was measured in {each.series}." for each in references]
            return " ".join(["the folder holds no scan of metabolites.", *water, *self.problems])
        if count:
            whose = f" of {self.patients} patients" if self.patients > 1 else ""
            lead = f"the export holds {count} scans{whose}"
        elif any(str(series) in _names(each) for each in references):
            lead = f"series {series} is a water reference, which shows no metabolites"
        else:
            lead = "no scan has this series number and echo time"
        lines = [f"  {each}, in {each.series.files[0].parent}" for each in scans]
        return "\n".join([f"{lead}. Choose with --series or --echo-time:", *lines, *self.problems])


def _names(scan: Acquisition) -> tuple[str, str]:
    return scan.series.key, scan.name


def _has_echo(scan: Acquisition, echo_time_ms: float) -> bool:
    return abs((scan.scan.echo_time_ms or 0) - echo_time_ms) < SAME_ECHO_MS


def holds_dicom(path: Path | str) -> bool:
    """Whether `read_export` takes a path.

    Args:
        path: Any path.

    Returns:
        True for a folder with a DICOM file in it or below.
    """
    return Path(path).is_dir() and any(dicom_files(Path(path)))


def read_export(
    folder: Path | str, dwell_s: float | None = None, frequency_mhz: float | None = None
) -> Export:
    """Read the spectroscopy in a folder of DICOM, as a PACS or a scanner writes it.

    Args:
        folder: With any subfolders, file names and other files.
        dwell_s: Supplies or replaces the headers' dwell time.
        frequency_mhz: Supplies or replaces the headers' spectrometer frequency.

    Returns:
        The export. A series that cannot be read is named in its `problems`.
    """
    index = ExportIndex.of(Path(folder))
    read = tuple(Examination.read(each, dwell_s, frequency_mhz) for each in index.examinations)
    problems = [problem for each in read for problem in each.problems]
    return Export(Path(folder), read, (*problems, *damage_note(index)))


def damage_note(index: ExportIndex) -> list[str]:
    note = f"Damaged DICOM files, which may be missing from a scan: {index.damaged:,}."
    return [note] if index.damaged else []


def open_scan(
    path: Path | str,
    series: str | int | None = None,
    anatomy: Path | str | int | None = None,
    water: Path | str | int | None = None,
    dwell_s: float | None = None,
    frequency_mhz: float | None = None,
    echo_time_ms: float | None = None,
) -> PairedScan:
    """Read one scan with its anatomy and water, from an export or from files.

    Args:
        path: An export, or what `read_scan` takes.
        series: Which scan of an export; see `Export.choose`.
        anatomy: An image, or the key of a series of the export. By default the export's best,
            or for a file the image that a cohort would give it.
        water: An unsuppressed scan, or the key of a series. By default the one that fits.
        dwell_s: As for `read_scan`.
        frequency_mhz: As for `read_scan`.
        echo_time_ms: As for `read_scan`.

    Returns:
        The scan with what belongs to it.

    Raises:
        InputError: The scan cannot be read or is ambiguous, or the anatomy lies elsewhere.
    """
    path, acquisition = Path(path), (dwell_s, frequency_mhz, echo_time_ms)
    if holds_dicom(path):
        anatomy_key, water_key = _key(anatomy), _key(water)
        export = read_export(path, dwell_s, frequency_mhz)
        found = export.choose(series, echo_time_ms, anatomy_key, water_key)
        anatomy, water = (None if anatomy_key else anatomy), (None if water_key else water)
    elif series is not None:
        raise InputError(f"{path}: --series goes only with a folder of DICOM")
    else:
        if path.is_dir() and not (scan_format(path) or conversion_advice(path)):
            raise InputError(f"{path}: this folder holds no DICOM. Name one scan in it")
        scan = read_scan(path, *acquisition)
        origin = path if path.is_file() and is_dicom(path) else None
        found = PairedScan(path.name, scan, scan.water, origin=origin)
        found = _with_neighboring_anatomy(found, path) if anatomy is None else found
    if anatomy is not None:
        image = anatomy_under(found.scan.affine, found.scan.grid, Path(str(anatomy)))
        choices = tuple(each for each in found.choices if " anatomy" not in each)
        found = attrs.evolve(found, anatomy=image, choices=choices)
    if water is not None:
        reference = read_scan(str(water), *acquisition)
        choices = tuple(each for each in found.choices if " water reference" not in each)
        found = attrs.evolve(found, water=reference.water or reference, choices=choices)
    return found


def _with_neighboring_anatomy(found: PairedScan, path: Path) -> PairedScan:
    """Nobody asked for it, so an image that does not serve is only named."""
    try:
        if (file := find_scan(path).anatomy) is None:
            return found
        image = anatomy_under(found.scan.affine, found.scan.grid, file)
    except InputError as error:
        cause = str(error).partition(": ")[2]
        return attrs.evolve(found, choices=(f"The anatomy beside the scan was left out: {cause}",))
    return attrs.evolve(found, anatomy=image, choices=(f"The anatomy is {file.name}.",))


def _key(given: Path | str | int | None) -> str | None:
    """A series' key, where no file has that name."""
    numeric = str(given).replace(".", "").replace("-", "").isdigit()
    return str(given) if numeric and not Path(str(given)).exists() else None
