"""Finds a folder's scans, with their patients, anatomical images and label files."""

import os
import re
from difflib import SequenceMatcher
from pathlib import Path

import attrs

from claret import InputError
from claret.io import Table, fold_case, read_table
from claret_mrsi.exports.series import dicom_files
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.formats.dicom import Dicom
from claret_mrsi.io import scan_format, scan_formats

_LABELS = re.compile(r"(.+)\.labels\.(csv|tsv|xlsx)", re.IGNORECASE)
_LIKE_LABELS = re.compile(r".*labels?(?![a-z]).*\.(csv|tsv|xlsx?|ods|txt)", re.IGNORECASE)
_COMPANIONS = (".spar", ".sdat", ".h2o")
"""Files that share a scan's name because they are a part of it."""
_ANATOMY = re.compile(r"(.+)_(T1w?|T2w?|FLAIR|anat|anatomy)\.nii(\.gz)?", re.IGNORECASE)


@attrs.frozen
class CohortScan:
    """One scan of a cohort."""

    name: str
    """Its path within the cohort, without the ending."""
    path: Path
    """A file, or the folder of a DICOM series."""
    patient: str | None
    """None if neither the name nor cohort.csv says."""
    anatomy: Path | None
    """The image to draw its maps on, if one was found."""
    labels: Path
    """Where its labels are or belong; the file need not exist."""
    fold: str | None = None
    """Its value in the column of cohort.csv that sets the folds."""
    namesakes: tuple[Path, ...] = ()
    """Other scans of this name, which are passed over."""
    sheet: Path | None = None
    """The cohort's cohort.csv, if it has one."""


def list_cohort(folder: Path | str, fold_by: str | None = None) -> list[CohortScan]:
    """The scans in a folder and below, damaged ones too.

    Args:
        folder: The cohort. A subfolder that holds one DICOM series in several files, and no label
            file, is one scan.
        fold_by: A column of cohort.csv, for `CohortScan.fold`.

    Returns:
        The scans, sorted by name.
    """
    folder = Path(folder)
    sheet, files = _Sheet.of(folder, fold_by), _files(folder)
    scans = _scans_by_stem(folder, files)
    sheet.require_all({scan_key(stem.relative_to(folder)) for stem in scans})
    others = [f for f in files if _LABELS.fullmatch(f.name) or _ANATOMY.fullmatch(f.name)]
    return [
        attrs.evolve(_entry(folder, file, others, sheet), namesakes=tuple(namesakes))
        for _, (file, *namesakes) in sorted(scans.items())
    ]


def scan_names(folder: Path) -> list[Path]:
    """Those that `list_cohort` would give, whatever cohort.csv says."""
    return [stem.relative_to(folder) for stem in _scans_by_stem(folder, _files(folder))]


def is_one_series(folder: Path) -> bool:
    """Whether a folder is one scan of several files, and holds no other scan and no labels."""
    formats, files = scan_formats(), _files(folder)
    if any(_LABELS.fullmatch(file.name) for file in files):
        return False
    if (format := scan_format(folder, formats)) is None:
        return False
    scans = [f for f in files if (own := scan_format(f, formats)) and not _is_image(f, own)]
    return len(scans) > 1 and all(f.parent == folder and format.recognizes(f) for f in scans)


def is_export(folder: Path) -> bool:
    """Whether a folder is DICOM as it was exported, and nobody has arranged it as a cohort."""
    if not folder.is_dir() or sheet_path(folder) or not (dicom := set(dicom_files(folder))):
        return False
    others, formats = [file for file in _files(folder) if file not in dicom], scan_formats()
    if any(_LABELS.fullmatch(file.name) or _ANATOMY.fullmatch(file.name) for file in others):
        return False
    if any(_entity("sub", file.relative_to(folder).as_posix()) for file in dicom):
        return False
    scans = (
        f
        for f in others
        if f.is_file() and (own := scan_format(f, formats)) and not _is_image(f, own)
    )
    return all(file.suffix.lower() in Dicom.suffixes for file in scans)


def find_scan(path: Path | str) -> CohortScan:
    """One scan, with what its name, its neighbors and a cohort.csv beside or above it say.

    Args:
        path: The scan's file, or the folder of its DICOM series.

    Returns:
        The scan, named after its file.
    """
    path = Path(path)
    above = (folder for folder in path.absolute().parents[:4] if sheet_path(folder))
    folder = next(above, path.absolute().parent)
    near = [*path.absolute().parent.iterdir(), *path.absolute().parent.parent.glob("anat/*")]
    entry = _entry(folder, path.absolute(), sorted(near), _Sheet.of(folder, None))
    return attrs.evolve(entry, name=_stem(path).name, path=path)


def stray_label_files(folder: Path, scans: list[CohortScan]) -> list[Path]:
    """Label files that belong to none of the scans, and would so go unused.

    Args:
        folder: The cohort.
        scans: As `list_cohort` gives them.

    Returns:
        The files, among them a scan's second label file.
    """
    used = {path for scan in scans for path in (scan.labels, scan.path)}
    stems = {_stem(scan.path) for scan in scans if not scan.labels.exists()}
    return [
        file
        for file in _files(folder)
        if file not in used and (_LABELS.fullmatch(file.name) or _is_misnamed(file, stems))
    ]


def _is_misnamed(file: Path, unlabeled: set[Path]) -> bool:
    """Whether a table begins like a label file, and is named like one or like an unlabeled scan."""
    if not (_LIKE_LABELS.fullmatch(file.name) or file.with_suffix("") in unlabeled):
        return False
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return True
    with file.open("rb") as opened:
        heading = opened.readline(400).replace(b"\0", b"").lower()
    return {b"x", b"y"} <= set(re.findall(rb"[a-z]+", heading))


def _files(folder: Path) -> list[Path]:
    """All but hidden files and spreadsheets' lock files."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(found)


def _suffixes() -> list[str]:
    return [ending for format in scan_formats() for ending in format.suffixes]


def _stem(path: Path) -> Path:
    ending = next((end for end in _suffixes() if path.name.lower().endswith(end)), "")
    return path.with_name(path.name[: len(path.name) - len(ending)] or path.name)


def _scans_by_stem(folder: Path, files: list[Path]) -> dict[Path, list[Path]]:
    """Of one scan in several formats, the one that is registered first comes first."""
    known, endings = scan_formats(), _suffixes()
    formats = {f: format for f in files if f.is_file() and (format := scan_format(f, known))}

    def rank(file: Path) -> tuple[int, int]:
        ending = file.suffix.lower()
        return known.index(formats[file]), endings.index(ending) if ending in endings else 0

    scans: dict[Path, list[Path]] = {}
    series = {parent for parent in {f.parent for f in formats} - {folder} if is_one_series(parent)}
    for file in sorted(formats, key=rank):
        path = file.parent if file.parent in series else file
        is_water = _stem(path).name.endswith("_mrsref")  # BIDS's name for a water reference
        is_part = _stem(path) in scans and (path != file or file.suffix.lower() in _COMPANIONS)
        if not is_part and not is_water and not _is_image(file, formats[file]):
            scans.setdefault(_stem(path), []).append(path)
    return scans


def _is_image(path: Path, format: ScanFormat) -> bool:
    try:
        return not format.holds_spectra(path)
    except Exception:  # a damaged scan is listed, and reading it then names the cause
        return bool(_ANATOMY.fullmatch(path.name))


def _entry(folder: Path, path: Path, files: list[Path], sheet: "_Sheet") -> CohortScan:
    stem = _stem(path)
    name = stem.relative_to(folder).as_posix()
    wanted = {stem.name.casefold(), path.name.casefold()}
    labels = (
        file
        for file in files
        if (match := _LABELS.fullmatch(file.name))
        and match[1].casefold() in wanted
        and file.parent == path.parent
    )
    patient, anatomy, fold = sheet.row(name)
    return CohortScan(
        name,
        path,
        patient or _entity("sub", name),
        folder / anatomy.replace("\\", "/") if anatomy else _anatomy(folder, name, files),
        next(labels, stem.with_name(f"{stem.name}.labels.csv")),
        fold or None,
        sheet=sheet.path,
    )


def _entity(key: str, name: str) -> str | None:
    """A BIDS entity such as ``sub-01``, from the file's name or else from its folders'."""
    found = re.findall(rf"(?i)(?<![^\W_]){key}-([^_/.\s]+)", name)
    return f"{key}-{found[-1]}" if found else None


def _anatomy(folder: Path, name: str, files: list[Path]) -> Path | None:
    """``NAME_T1w.nii.gz`` or the like, or such an image of the same subject and session."""
    images = {
        file: file.with_name(match[1]).relative_to(folder).as_posix()
        for file in files
        if (match := _ANATOMY.fullmatch(file.name)) and file.is_relative_to(folder)
    }
    fitting = [file for file, base in images.items() if _of_one_visit(base, name)]
    return max(fitting, key=lambda f: SequenceMatcher(None, images[f], name).ratio(), default=None)


def _of_one_visit(image: str, scan: str) -> bool:
    """Words that are no BIDS entities, such as ``visit2``, must be in the scan's name too."""
    if _entity("sub", scan) is None:
        return image == scan
    words = {word for word in re.split("[_/]", image) if not re.match("[a-z]+-|anat$", word)}
    same = all(_entity(key, image) == _entity(key, scan) for key in ("sub", "ses"))
    return same and words <= set(re.split("[_/]", scan))


def scan_key(name: Path | str) -> str:
    """The form in which cohort.csv's names of scans are compared."""
    return fold_case(_stem(Path(str(name).replace("\\", "/"))).as_posix())


def sheet_path(folder: Path) -> Path | None:
    return next(folder.glob("[Cc][Oo][Hh][Oo][Rr][Tt].[Cc][Ss][Vv]"), None)


@attrs.frozen
class _Sheet:
    """cohort.csv: by scan, its row's number and its patient, anatomy and fold."""

    table: Table | None
    rows: dict[str, tuple[int, tuple[str, ...]]]
    path: Path | None = None

    @classmethod
    def of(cls, folder: Path, fold_by: str | None) -> "_Sheet":
        if (path := sheet_path(folder)) is None:
            if fold_by:
                raise InputError(f"{folder}: --fold-by names a column of cohort.csv. There is none")
            return cls(None, {})
        table = read_table(path)
        blank = [""] * len(table)
        cells = zip(
            table.names(table.require("patient", "subject")),
            table.names("anatomy") if table.find("anatomy") else blank,
            table.names(table.require(fold_by), required=True) if fold_by else blank,
            strict=True,
        )
        table.names("scan", required=True)
        rows: dict[str, tuple[int, tuple[str, ...]]] = {}
        for number, (scan, row) in enumerate(zip(table.text("scan"), cells, strict=True)):
            if rows.setdefault(scan_key(scan), (number, tuple(map(str, row))))[1] != row:
                raise table.error(number, "scan", f"{scan} is listed twice, with other values")
        return cls(table, rows, path)

    def row(self, name: str) -> tuple[str, ...]:
        return self.rows.get(scan_key(name), (0, ("", "", "")))[1]

    def require_all(self, present: set[str]) -> None:
        for key, (number, _) in self.rows.items():
            if self.table is not None and key not in present:
                cause = f"there is no scan {key!r}. Give its path from the cohort's folder"
                raise self.table.error(number, "scan", cause)
