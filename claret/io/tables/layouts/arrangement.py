"""Finding a file's or folder's layout, from where the classes and the samples' names are."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret.errors import InputError, listed
from claret.io.tables.axis import heading_positions
from claret.io.tables.headings import heading_row
from claret.io.tables.layouts.metadata import Metadata
from claret.io.tables.layouts.spectrum_files import holds_spectra, read_spectra
from claret.io.tables.layouts.transposed import Transposition, first_sample_after, transpose
from claret.io.tables.reader import Sheet, TextSheet, read_sheets, sheet_named
from claret.io.tables.suffixes import TABLE_SUFFIXES
from claret.io.tables.table import Table, fold_case

_WIDE = 20
"""In a table with more columns, headings that repeat are features of one name, and no mistake."""


@attrs.frozen(eq=False)
class Arranged:
    """A table with a row per sample, and how it was turned if the file has a column per sample."""

    table: Table
    transposition: Transposition | None = None


def labeled_samples(
    origin: Path | Table, label: str, group: str | None, metadata: Path | None, sheet: str | None
) -> Arranged:
    """The data with their metadata. If the `label` is found nowhere, the table lacks it."""
    if isinstance(origin, Table):
        return Arranged(_joined(origin, _metadata(metadata, [], label)) if metadata else origin)
    if origin.is_dir():
        return Arranged(_folder(origin, label, group, metadata))
    sheets = read_sheets(origin)
    described = _metadata(metadata, sheets, label, origin, sheet) if metadata else None
    data = _data_sheet(sheets, sheet)
    found = _labeled_sheet(
        data, [each for each in sheets if each is not data], label, group, described
    )
    if len(sheets) == 1:
        return found
    note = f"The sheet {data.title!r} was read; --sheet names another."
    return attrs.evolve(found, table=attrs.evolve(found.table, notes=(note, *found.table.notes)))


def new_samples(
    origin: Path | Table,
    features: Sequence[str],
    how: Transposition | None,
    sheet: str | None,
    keep: Sequence[str],
) -> Table:
    """Samples to predict: in rows, in columns as at training, or as files of spectra."""
    if isinstance(origin, Table):
        return origin
    on_axis = np.isfinite(heading_positions(features[:1000])).mean() > 0.5
    if origin.is_dir() or (on_axis and holds_spectra(origin)):
        return read_spectra(origin)[0]
    sheets = read_sheets(origin)
    data = _data_sheet(sheets, sheet if any(each.title == sheet for each in sheets) else None)
    headings, keys = _headings(data), set(map(fold_case, features))
    in_rows = 2 * len(keys.intersection(map(fold_case, headings))) > len(keys)
    if not in_rows:
        first_cells = [row[0] for row in data.top() if row]
        named = 2 * sum(fold_case(cell) in keys for cell in first_cells) > min(
            len(first_cells), len(keys)
        )
        numeric = on_axis and np.isfinite(heading_positions(headings)).mean() > 0.5
        if named or (how and not numeric):
            first = Transposition(1, 0)
            return transpose(
                data, data.grid(), how if how and not (named and how.name_column) else first, keep
            )[0]
    return _in_rows(data, keep)


def _data_sheet(sheets: Sequence[Sheet], title: str | None) -> Sheet:
    sheet = sheet_named(sheets, title) if title else sheets[0]
    if isinstance(sheet, TextSheet):
        sheet.refuse_truncation()
    return sheet


def _headings(sheet: Sheet) -> list[str]:
    top = sheet.top()
    return top[heading_row(sheet.path, top)]


def _has(sheet: Sheet, label: str) -> bool:
    return fold_case(label) in map(fold_case, _headings(sheet))


def _in_rows(sheet: Sheet, roles: Sequence[str]) -> Table:
    table = sheet.table(number_repeats=len(_headings(sheet)) > _WIDE)
    if not len(table):
        raise InputError(f"{sheet.path}: there are no rows under the headings")
    for name in roles:
        if table.find(f"{name} (2)"):
            raise InputError(f"{sheet.path}: two columns are named {name!r}")
    return table


def _labeled_sheet(
    data: Sheet, others: Sequence[Sheet], label: str, group: str | None, metadata: Metadata | None
) -> Arranged:
    keep = [label, *([group] if group else ["patient", "subject"])]
    if metadata is None and _has(data, label) and not _heads_a_row(data, label):
        return Arranged(_in_rows(data, keep))
    if metadata is None:
        if first := first_sample_after(grid := data.grid(), label):
            return Arranged(*transpose(data, grid, Transposition(first, -1), keep))
        if not (described := [sheet for sheet in others if _has(sheet, label)]):
            return Arranged(_in_rows(data, keep))
        metadata = Metadata(described[-1].table())
    # The samples' names head the columns, or else they fill one.
    rows = data.top()[: heading_row(data.path, data.top()) + 12]
    names, match = max(((row, metadata.match(row)) for row in rows), key=lambda m: m[1].distinct)
    if 2 * match.distinct <= min(len(metadata.table), len(names) - 1) or match.distinct < 2:
        return Arranged(_joined(_in_rows(data, keep), metadata))
    if np.isfinite(heading_positions(names)).mean() > 0.5:  # such numbers can match by chance
        table = _in_rows(data, keep)
        if metadata.match_column(table)[1].distinct >= match.distinct:
            return Arranged(_joined(table, metadata))
    first = max(int(np.argmax(match.rows >= 0)), 1)
    unknown = tuple(
        name for name, row in zip(names[first:], match.rows[first:], strict=True) if row < 0
    )
    table, how = transpose(data, data.grid(), Transposition(first, -1, unknown), keep)
    if any(unknown):
        shown = listed(filter(None, unknown), 5)
        note = f"Columns that the metadata do not name were left out: {shown}."
        table = attrs.evolve(table, notes=(*table.notes, note))
    return Arranged(_joined(table, metadata), how)


def _heads_a_row(sheet: Sheet, label: str) -> bool:
    """Whether the label starts the first row, and classes follow it there: few and repeating."""
    first, *rest = (fold_case(cell) for cell in _headings(sheet) if cell)
    return first == fold_case(label) and len(rest) > 3 and 2 * len(set(rest)) <= len(rest)


def _metadata(
    path: Path,
    own: Sequence[Sheet],
    label: str,
    origin: Path | None = None,
    data_title: str | None = None,
) -> Metadata:
    """From a file or, by its title, from a sheet of the data's workbook."""
    if not path.exists() and len(own) > 1:
        return Metadata(sheet_named(own, str(path)).table())
    if origin and path.exists() and path.samefile(origin):
        sheets = [sheet for sheet in own if sheet is not _data_sheet(own, data_title)] or list(own)
    else:
        sheets = read_sheets(path)
    return Metadata(next((each for each in sheets if _has(each, label)), sheets[0]).table())


def _joined(data: Table, metadata: Metadata) -> Table:
    column, match = metadata.match_column(data)
    if match.distinct < 2:
        first = metadata.table.text(metadata.table.columns[0])
        raise InputError(
            f"{metadata.table.name}: no column names the samples of {data.name}. It starts with "
            f"{listed(first[:3])}; the data's headings with "
            f"{listed(data.columns[:3])}, and their first column with "
            f"{listed(data.text(data.find('file') or data.columns[0])[:3])}"
        )
    return metadata.join(data, column, match)


def _folder(folder: Path, label: str, group: str | None, metadata: Path | None) -> Table:
    """Without metadata, subfolders are the classes, and their subfolders the patients."""
    table, others = read_spectra(folder)
    if metadata is None and not table.find(label):
        tables = [
            f for f in others if f.parent == folder and f.name.lower().endswith(TABLE_SUFFIXES)
        ]
        metadata = next((f for f in tables if any(_has(s, label) for s in read_sheets(f))), None)
    if metadata:
        table = _joined(table, _metadata(metadata, [], label))
    if label == "label" and not table.find(label) and table.find("folder1"):
        table = table.with_metadata({"label": table.text("folder1")})
    by_folder = metadata is None and group is None and fold_case(label) != "folder2"
    if by_folder and table.find("folder2"):
        table = table.with_metadata({"patient": table.text("folder2")})
    return table
