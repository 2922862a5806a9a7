"""Tables with a column per sample, as MetaboAnalyst, Metabolon, MS-DIAL and R write them.

Columns of annotation stand left of the samples. Above the headings of the annotation, rows may
describe the samples, each named in the last column before them.
"""

import re
from collections.abc import Collection, Sequence

import attrs
import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError, listed
from claret.io.tables.headings import NUMBER
from claret.io.tables.patients import is_patient_heading
from claret.io.tables.reader import Sheet
from claret.io.tables.table import MISSING, Table, fold_case, numbered, plain_numbers, tidy

_MOST_ANNOTATIONS = 60
_NAMES = re.compile(r"biochemical|((chemical|compound|metabolite|feature)[\W_]?)?(name)?")


@attrs.frozen
class Transposition:
    """How a table with a column per sample was read, so that new ones are read alike."""

    first_sample: int
    """The number of the first column that is a sample, from 0."""
    name_column: int
    """The number of the column that names the features."""
    annotations: tuple[str, ...] = ()
    """The headings of columns among or after the samples that are none."""


def first_sample_after(grid: Array, label: str) -> int | None:
    """The column after the cell that names a row of classes, if there is such a cell."""
    for number, column in enumerate(grid[:, :_MOST_ANNOTATIONS].T):
        ends = np.r_[: min(len(column), 100), max(len(column) - 100, 0) : len(column)]
        for row in ends:
            if fold_case(column[row]) == fold_case(label):
                classes = set(grid[row, number + 1 :]) - {""}
                if classes and classes.isdisjoint(grid[row, :number]):  # no sample stands before it
                    return number + 1
    return None


def transpose(
    sheet: Sheet, grid: Array, how: Transposition, keep: Collection[str] = ()
) -> tuple[Table, Transposition]:
    """A row per sample. A `name_column` of −1 is chosen here; the rows `keep` stay text."""
    first, filled = how.first_sample, grid != ""
    if first >= grid.shape[1]:
        raise InputError(f"{sheet.path}: the samples should be in columns, from column {first + 1}")
    across = np.flatnonzero(2 * filled[:, first:].sum(axis=1) > filled[:, first:].any(axis=0).sum())
    top = header = int(across[0]) if len(across) else 0
    if first > 1:
        annotated = np.flatnonzero(2 * filled[top:, : first - 1].sum(axis=1) >= first - 1)
        header += int(annotated[0]) if len(annotated) else 0
    body = header + 1 + np.flatnonzero(filled[header + 1 :].any(axis=1))
    if how.name_column < 0:
        how = attrs.evolve(how, name_column=_name_column(grid[header, :first], grid[body, :first]))
    naming_row = header if filled[header, first:].any() else top
    samples = [
        n
        for n in range(first, grid.shape[1])
        if filled[top:, n].any() and grid[naming_row, n] not in how.annotations
    ]
    about = {tidy(grid[row, first - 1]): row for row in range(top, header) if grid[row, first - 1]}
    corner = tidy(grid[header, first - 1])
    if naming_row == header:
        kept = fold_case(corner) in map(fold_case, keep) or is_patient_heading(corner)
        about[corner if kept else "sample"] = header
    names = [
        tidy(grid[n, how.name_column]) or tidy(grid[n, first - 1]) or f"row {n + 1}" for n in body
    ]
    columns = numbered([*about, *names])
    rows = grid[np.ix_([*about.values(), *body], samples)]
    index = pd.Index(np.array(samples) + 1)
    return Table(
        str(sheet.path),
        columns,
        _cells(rows, columns, len(about), keep, sheet.decimal_comma).set_axis(index),
        decimal_comma=sheet.decimal_comma,
        roles=dict.fromkeys(columns[: len(about)], "metadata"),
        notes=("The samples are in columns.", *_repeats(columns[len(about) :], names)),
        samples={n + 1: f"column {n + 1} ({grid[naming_row, n]})" for n in samples},
    ), how


def _repeats(distinct: Sequence[str], typed: Sequence[str]) -> list[str]:
    repeats = [new for new, old in zip(distinct, typed, strict=True) if new != old]
    return [f"Names that repeat were numbered: {listed(repeats, 5)}."] if repeats else []


def _name_column(headings: Array, annotations: Array) -> int:
    """The annotation that best names the features: distinct, headed as a name, text, leftmost."""

    def merit(number: int) -> tuple[bool, bool, bool]:
        cells = {cell for cell in annotations[:, number] if cell.casefold() not in MISSING}
        distinct = len(cells) > 0.9 * len(annotations)
        headed = bool(headings[number] and _NAMES.fullmatch(fold_case(headings[number])))
        return distinct, headed, not all(map(NUMBER.fullmatch, cells))

    return max(range(len(headings)), key=merit)


def _cells(
    rows: Array, names: Sequence[str], texts: int, keep: Collection[str], decimal_comma: bool
) -> pd.DataFrame:
    """The rows as columns: numbers where they plainly are, and names as typed."""
    keys, numbers, words = set(map(fold_case, keep)), {}, {}
    for number, row in enumerate(rows):
        as_typed = number < texts or decimal_comma or fold_case(names[number]) in keys
        if as_typed or (values := plain_numbers(row)) is None:
            words[number] = row
        else:
            numbers[number] = values
    matrix = np.array(list(numbers.values())).reshape(len(numbers), rows.shape[1]).T
    parts = [pd.DataFrame(matrix, columns=list(numbers)), pd.DataFrame(words, dtype=object)]
    return pd.concat(parts, axis=1)[list(range(len(rows)))]
