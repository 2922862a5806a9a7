"""Label files: ``x,y,z,quality,class,note``, as people type them."""

import re
from collections.abc import Mapping
from pathlib import Path

import attrs
import numpy as np

from claret import InputError
from claret.io import Table, fold_case, read_table, staged, write_table
from claret.io.tables.reader import Sheet, read_sheets

GOOD, POOR, NOT_EVALUABLE = QUALITIES = ("good", "poor", "not evaluable")
HEALTHY, UNDECIDED, TUMOR = CLASSES = ("healthy", "undecided", "tumor")
_SPELLINGS = {
    **{name.replace(" ", ""): name for name in (*QUALITIES, *CLASSES)},
    **dict.fromkeys(["nonevaluable", "unevaluable"], NOT_EVALUABLE),
    "normal": HEALTHY,
}
_COLUMNS = ("x", "y", "z", "quality", "class", "note", "notes")

Voxel = tuple[int, int, int]


@attrs.frozen
class Label:
    """What is said of one voxel. Each part may be empty.

    Attributes:
        quality: One of `QUALITIES`.
        class_name: One of `CLASSES`, or any other name.
        note: Free text.
    """

    quality: str = ""
    class_name: str = ""
    note: str = ""


def standard_name(typed: str) -> str:
    """The one spelling of a class or quality.

    Args:
        typed: As a user wrote it.

    Returns:
        ``tumor`` for ``Tumour``, ``not evaluable`` for ``Not_Evaluable``; other names as they are.
    """
    american = re.sub(r"(?i)(tumo)u(r)", r"\1\2", typed)
    return _SPELLINGS.get(re.sub(r"[\s_.-]", "", fold_case(american)), american)


def read_labels(path: Path | str, grid: tuple[int, ...] | None = None) -> dict[Voxel, Label]:
    """Read a label file.

    Args:
        path: A table with the columns ``x,y,z,quality,class,note``.
        grid: The scan's. If it is given, a label outside it is an error.

    Returns:
        The labels by voxel.
    """
    table = _table(Path(path))
    columns = [table.find("quality"), table.find("class")]
    if not any(columns):
        table.require("class", "quality")
    other = [column for column in table.columns if fold_case(column) not in _COLUMNS]
    if other and not all(columns):
        missing = "class" if columns[0] else "quality"
        raise InputError(f"{path}: there is a column {other[0]!r}, but none named {missing!r}")
    if not len(table):
        return {}
    blank = np.full(len(table), "")
    qualities, classes = (table.names(column) if column else blank for column in columns)
    notes = table.text(column) if (column := table.find("note", "notes")) else blank
    voxels = _voxels(table, flat=grid is not None and grid[2] == 1)
    standard = {str(name): standard_name(str(name)) for name in {*qualities, *classes}}
    labels: dict[Voxel, Label] = {}
    lines: dict[Voxel, int] = {}
    for line, voxel, quality, name, note in zip(
        table.rows, voxels, qualities, classes, notes, strict=True
    ):
        label = Label(standard[quality], standard[name], str(note))
        if cause := _fault(voxel, label, grid):
            raise InputError(f"{path}, line {line}: {cause}")
        if (merged := _merged(labels.get(voxel, label), label)) is None:
            raise InputError(
                f"{path}, line {line}: the voxel {voxel} has another label in line {lines[voxel]}"
            )
        labels[voxel], lines[voxel] = merged, line
    return labels


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx" and path.exists()


def _table(path: Path) -> Table:
    if _is_workbook(path):
        return _label_sheet(path).table()
    return read_table(path, allow_empty=True)


def _label_sheet(path: Path) -> Sheet:
    """The first with the headings x and y, so that the choice does not change as labels come."""
    import openpyxl

    sheets = read_sheets(path)
    with path.open("rb") as file:
        order = openpyxl.load_workbook(file, read_only=True).sheetnames
    fitting = [s for s in sheets if any({"x", "y"} <= set(map(fold_case, r)) for r in s.top())]
    return min(fitting, key=lambda sheet: order.index(sheet.title), default=sheets[0])


def _voxels(table: Table, flat: bool) -> list[Voxel]:
    """The labels of a `flat` scan need no column z."""
    x, y = table.integers("x"), table.integers("y")
    z = 0 * x if flat and not table.find("z") else table.integers("z")
    return list(zip(x.tolist(), y.tolist(), z.tolist(), strict=True))


def _other_columns(path: Path) -> dict[str, dict[Voxel, str]]:
    """The filled cells of the columns that a user has added to a label file."""
    if not path.exists() or not len(table := _table(path)):
        return {}
    names = [column for column in table.columns if fold_case(column) not in _COLUMNS]
    cells = {name: zip(_voxels(table, True), table.text(name), strict=True) for name in names}
    return {name: {voxel: str(cell) for voxel, cell in cells[name] if cell} for name in names}


def _merged(one: Label, other: Label) -> Label | None:
    """What two lines say of one voxel, unless they disagree."""
    for a, b in ((one.quality, other.quality), (one.class_name, other.class_name)):
        if a and b and fold_case(a) != fold_case(b):
            return None
    note = "; ".join(dict.fromkeys(filter(None, [one.note, other.note])))
    return Label(one.quality or other.quality, one.class_name or other.class_name, note)


def _fault(voxel: Voxel, label: Label, grid: tuple[int, ...] | None) -> str | None:
    if min(voxel) < 0 or (grid and any(i >= size for i, size in zip(voxel, grid, strict=True))):
        size = f" of {' × '.join(map(str, grid))}" if grid else ""
        return f"the voxel {voxel} lies outside the grid{size}. Indices start at 0"
    if label.quality not in ("", *QUALITIES):
        return f"the quality {label.quality!r} is none of {', '.join(QUALITIES)}"
    if label.class_name in QUALITIES:
        return f"{label.class_name!r} is a quality, but stands in the column of classes"
    return None


def write_labels(labels: Mapping[Voxel, Label], path: Path | str) -> None:
    """Replace a label file in one step, so that a crash leaves the old one or the new one.

    Args:
        labels: By voxel.
        path: The file. Columns of the user's own are kept, and a workbook's other sheets.
    """
    others = _other_columns(Path(path))
    voxels = {voxel for voxel, label in labels.items() if label != Label()}.union(*others.values())
    rows = [(voxel, labels.get(voxel, Label())) for voxel in sorted(voxels)]
    for voxel, label in rows:
        if cause := _fault(voxel, label, None):
            raise InputError(f"{path}: {cause}")
    columns = {
        **{name: [voxel[axis] for voxel, _ in rows] for axis, name in enumerate("xyz")},
        "quality": [label.quality for _, label in rows],
        "class": [label.class_name for _, label in rows],
        "note": [label.note for _, label in rows],
        **{name: [cells.get(voxel, "") for voxel, _ in rows] for name, cells in others.items()},
    }
    with staged(path) as scratch:
        write_table(columns, scratch)
        if _is_workbook(Path(path)):
            _add_other_sheets(Path(path), scratch)


def _add_other_sheets(old: Path, new: Path) -> None:
    import openpyxl

    book = openpyxl.load_workbook(old)
    sheet = book[_label_sheet(old).title]
    for cells in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(str(cells))
    sheet.delete_rows(1, sheet.max_row)
    for row in openpyxl.load_workbook(new).active.values:
        sheet.append(row)
    book.save(new)
