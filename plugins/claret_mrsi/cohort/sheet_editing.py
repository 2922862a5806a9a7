"""Changes to cohort.csv that keep its other rows and columns."""

from collections.abc import Collection
from pathlib import Path

from claret.io import read_table, staged, write_table
from claret_mrsi.cohort.folder import scan_key, scan_names, sheet_path

Columns = dict[str, list[str]]


def name_patient(folder: Path, scan: str, patient: str) -> None:
    """Say in cohort.csv whose scan this is. The file is made if needed.

    Args:
        folder: The cohort.
        scan: A `CohortScan.name`.
        patient: A pseudonym, the same for all scans of one person.
    """
    columns = _read(folder)
    rows = [
        n for n, name in enumerate(columns["scan"]) if name and scan_key(name) == scan_key(scan)
    ]
    if not rows:
        for name, cells in columns.items():
            cells.append(scan if name == "scan" else "")
    for row in rows or [-1]:
        columns["patient"][row] = patient
    _write(columns, folder)


def missing_scans(folder: Path) -> list[str]:
    """The scans that cohort.csv lists and the folder lacks. `list_cohort` refuses them.

    Args:
        folder: The cohort.

    Returns:
        Their names as the file spells them.
    """
    present = set(map(scan_key, scan_names(folder)))
    return [name for name in _read(folder)["scan"] if name and scan_key(name) not in present]


def forget_scans(folder: Path, scans: Collection[str]) -> None:
    """Remove rows from cohort.csv.

    Args:
        folder: The cohort.
        scans: As `missing_scans` gives them.
    """
    columns = _read(folder)
    kept = [row for row, name in enumerate(columns["scan"]) if name not in scans]
    _write({name: [cells[row] for row in kept] for name, cells in columns.items()}, folder)


def _read(folder: Path) -> Columns:
    if (path := sheet_path(folder)) is None:
        return {"scan": [], "patient": []}
    table = read_table(path, allow_empty=True)
    standard = {table.require("scan"): "scan", table.require("patient", "subject"): "patient"}
    return {standard.get(name, name): list(map(str, table.text(name))) for name in table.columns}


def _write(columns: Columns, folder: Path) -> None:
    """A file of headings alone would be refused, so it goes with its last row."""
    path = sheet_path(folder) or folder / "cohort.csv"
    if not columns["scan"]:
        path.unlink(missing_ok=True)
        return
    with staged(path) as scratch:
        write_table(columns, scratch)
