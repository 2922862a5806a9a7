"""Turns exports into a cohort under pseudonyms. The key to them stays outside the cohort."""

from pathlib import Path

import attrs

from claret import InputError
from claret.io import read_table, staged, write_image, write_table
from claret_mrsi.exports.export import damage_note
from claret_mrsi.exports.pairing import Acquisition, Examination
from claret_mrsi.exports.series import ExportIndex, ExportSeries, patient_of
from claret_mrsi.formats.headers import digest
from claret_mrsi.formats.nifti_mrs import write_scan


@attrs.frozen
class _Row:
    """One scan in the key. It is matched by the digests, which no spreadsheet rewrites."""

    scan: str
    patient: str
    patient_id: str
    patient_name: str
    birth_date: str
    study_date: str
    series: str
    id_digest: str
    birth_digest: str
    session_digest: str
    scan_digest: str


@attrs.frozen
class Imported:
    """What `import_export` did.

    Attributes:
        added: The names of the scans that it wrote.
        known: Those that the cohort had already.
        patients: How many the key has now.
        key: The table that leads from pseudonyms back to patients.
        notes: What was chosen and what was passed over.
    """

    added: tuple[str, ...]
    known: tuple[str, ...]
    patients: int
    key: Path
    notes: tuple[str, ...]


def import_export(
    export: Path | str, cohort: Path | str, key: Path | str | None = None
) -> Imported:
    """Add an export's scans to a cohort, as NIfTI files without names, IDs or dates.

    A patient is known by ID and birth date, and keeps the pseudonym. No file of the cohort is
    changed, so this can be run again as patients come.

    Args:
        export: A folder of DICOM, of any number of patients.
        cohort: The folder to add to. It is made if needed.
        key: The CSV file of pseudonyms; by default ``COHORT.key.csv`` beside the cohort.

    Returns:
        What was added.

    Raises:
        InputError: There is no scan, or the key is lost or lies within the cohort.
    """
    export, cohort = Path(export), Path(cohort)
    whole = cohort.resolve()
    key = Path(key) if key else whole.with_name(f"{whole.name}.key.csv")
    if not export.is_dir():
        raise InputError(f"{export}: there is no such folder")
    rows = _read_key(key, cohort)
    index, added, known = ExportIndex.of(export), [], []
    notes = damage_note(index)
    for series in index.examinations:
        examination = Examination.read(series, None, None)
        notes += examination.problems
        for found in examination.scans:
            if (row := _row(found, rows)) not in rows:
                _write_key(rows := [*rows, row], key)  # first, so that no scan is without its row
            if (cohort / f"{row.scan}.nii.gz").exists():
                known.append(row.scan)
            else:
                notes += [f"{row.scan}: {n}" for n in _write(examination, found, cohort, row.scan)]
                added.append(row.scan)
    if not (added or known):
        raise InputError(" ".join([f"{export}: the folder holds no scan of metabolites.", *notes]))
    patients = len({row.patient for row in rows})
    return Imported(tuple(added), tuple(known), patients, key, tuple(notes))


def _read_key(key: Path, cohort: Path) -> list[_Row]:
    if key.resolve().is_relative_to(cohort.resolve()):
        raise InputError(f"{key}: the key names the patients, so it must lie outside the cohort")
    if key.suffix.lower() != ".csv":
        raise InputError(f"{key}: the key's name must end in .csv")
    if cohort.is_file():
        raise InputError(f"{cohort}: this is a file, not a folder")
    rows = []
    if key.exists():
        table = read_table(key)
        columns = [table.text(table.require(field.name)) for field in attrs.fields(_Row)]
        rows = [_Row(*map(str, cells)) for cells in zip(*columns, strict=True)]
    strangers = {file.name.split("_")[0] for file in cohort.glob("sub-*_ses-*_run-*_mrsi.nii.gz")}
    if strangers := strangers - {row.patient for row in rows}:
        raise InputError(
            f"{cohort} holds {min(strangers)}, whom the key {key} does not list. One patient could "
            "get two pseudonyms. Name the cohort's own key with --key"
        )
    return rows


def _write_key(rows: list[_Row], key: Path) -> None:
    with staged(key) as scratch:
        names = [field.name for field in attrs.fields(_Row)]
        write_table({name: [getattr(row, name) for row in rows] for name in names}, scratch)
        scratch.chmod(0o600)


def _digest(*parts: object) -> str:
    """With a letter first, so that it is never read as a number."""
    return f"d{digest(parts)}"


def _row(found: Acquisition, rows: list[_Row]) -> _Row:
    series: ExportSeries = found.series
    study, birth = series.text("StudyInstanceUID"), series.text("PatientBirthDate")
    if not (patient := patient_of(series.header)):
        raise InputError(
            f"{series.files[0]}: it states neither the patient's ID nor name, so the patients "
            "cannot be told apart"
        )
    person, born = _digest(patient), _digest(birth) if birth else ""
    session = _digest(study, found.scan.frame_of_reference)  # its scans share their coordinates
    signal = _digest(found.scan.fingerprint())
    own = [
        row for row in rows if row.id_digest == person and len({row.birth_digest, born} - {""}) < 2
    ]
    if same := [row for row in own if row.scan_digest == signal]:
        return same[0]
    pseudonym = own[0].patient if own else f"sub-{_next(rows, 'sub'):04}"
    visit = [row for row in own if row.session_digest == session]
    number = _next(visit, "ses") - 1 if visit else _next(own, "ses")
    name = f"{pseudonym}_ses-{number}_run-{_next(visit, 'run')}_mrsi"
    identity = series.text("PatientID"), series.text("PatientName"), birth, series.text("StudyDate")
    return _Row(name, pseudonym, *identity, str(series.number), person, born, session, signal)


def _next(rows: list[_Row], entity: str) -> int:
    """One more than the largest number that these rows' names have after ``sub-`` or the like."""
    numbers = (row.scan.partition(f"{entity}-")[2].partition("_")[0] for row in rows)
    return 1 + max((int(number) for number in numbers if number.isdigit()), default=0)


def _write(examination: Examination, found: Acquisition, cohort: Path, name: str) -> list[str]:
    """The scan comes last, since its file marks the import as done."""
    paired, stem = examination.paired(found, None, None), name.removesuffix("_mrsi")
    if paired.anatomy is not None:
        with staged(cohort / f"{stem}_anat.nii.gz") as scratch:
            write_image(paired.anatomy, scratch)
    if paired.water is not None:
        water = attrs.evolve(paired.water, water_suppressed=False)
        write_scan(water, cohort / f"{stem}_mrsref.nii.gz")
    write_scan(paired.scan, cohort / f"{name}.nii.gz", force=False)
    return list(paired.choices)
