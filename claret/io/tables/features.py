"""Which columns of a training table are its features."""

import fnmatch
import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from claret.base.data import Array
from claret.errors import InputError, listed
from claret.io.tables import bookkeeping
from claret.io.tables.axis import heading_positions
from claret.io.tables.columns import Columns
from claret.io.tables.table import Table, fold_case

_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|ids|uid|uuid|mrn|identifier|accession)$|^id[\W_]|^unnamed: \d+$|^#$"
    r"|^(index|idx|no\.?|nr\.?|number|name|key|file|file ?name)$"
    r"|^(patient|subject|sample|case|record|row|participant|scan|study)"
    r"[\W_]*(id|no\.?|nr\.?|num|number|name|names|code|index)?$)|[a-z](ID|Id)$"
)
_ROUNDED = 1e5
"""From here on, exports with six or seven digits start to lose their decimals."""
_MOST_CATEGORIES = 12
_MOST_NUMBERS_IN_A_CATEGORY = 4
"""A stage may be 1, 2, 3, 4 or "unknown". With more, the words are strays among measurements."""
_MANY_FEATURES = 100
"""Among so many, a column of whole numbers is a peak like its neighbors, unless it is at an end."""


def select(table: Table, spec: str) -> list[str]:
    """The columns that a heading, a wildcard or a range ``FIRST:LAST`` with open ends names."""
    if column := table.find(spec):
        return [column]
    for colon in (n for n, character in enumerate(spec) if character == ":"):
        first, last = _place(table, spec[:colon], 0), _place(table, spec[colon + 1 :], -1)
        if first is not None and last is not None:
            columns = table.columns[min(first, last) : max(first, last) + 1]
            return [column for column in columns if column not in table.roles]
    form = re.compile(fnmatch.translate(fold_case(spec)))
    if found := [column for column in table.columns if form.match(fold_case(column))]:
        return [column for column in found if column not in table.roles] or found
    raise InputError(f"{table.name}: no column {spec!r}. It has: {listed(table.columns)}")


def _place(table: Table, heading: str, open_end: int) -> int | None:
    """A column's number. On an axis, a number stands for the column nearest to it."""
    if not heading.strip():
        return open_end % len(table.columns)
    if column := table.find(heading):
        return table.columns.index(column)
    distances = np.abs(heading_positions(table.columns) - heading_positions([heading.strip()])[0])
    return None if np.isnan(distances).all() else int(np.nanargmin(distances))


def choose_columns(
    table: Table,
    offered: Sequence[str],
    wanted: Collection[str],
    labels: Array,
    patients: Array | None,
    chosen_by_user: bool,
) -> Columns:
    """Sort the `offered` columns into features and the rest. The `wanted` pass every guard."""
    identifiers = [c for c in offered if c not in wanted and is_identifier(table, c)]
    passed = {*wanted, *identifiers}
    left_out = {c: kind for c in offered if c not in passed and (kind := bookkeeping.by_heading(c))}
    gone = {*identifiers, *left_out}
    numeric, categories, unusable = [], {}, {}
    for column in (column for column in offered if column not in gone):
        if table.is_numeric(column):
            numeric.append(column)
            continue
        names, numbers = table.names(column), table.as_numbers(column)
        levels = tuple(sorted(set(names.tolist()) - {""}))
        if _are_measurements(levels, numbers):
            table.numbers(column, required=False)  # raises, with the place of the first word
        if len(levels) < 2:
            unusable[column] = "one value" if levels else "empty"
        elif column in wanted:
            categories[column] = levels
        elif len(levels) > min(_MOST_CATEGORIES, np.count_nonzero(names) / 2):
            unusable[column] = f"text with {len(levels)} values"
        elif bookkeeping.restates_class(names, labels):
            left_out[column] = "a category that all but gives the class"
        else:
            categories[column] = levels
    values = table.numbers(numeric, required=False)
    suspect = bookkeeping.by_values(numeric, values, labels, patients) if numeric else {}
    left_out |= {column: kind for column, kind in suspect.items() if column not in wanted}
    values = values[:, np.array([column not in left_out for column in numeric], bool)]
    numeric = [column for column in numeric if column not in left_out]
    if not numeric and not categories:
        cause = f", since these can give the class away: {listed(left_out)}" if left_out else ""
        raise InputError(f"{table.name}: no column is left as a feature{cause}")
    if not chosen_by_user:
        _refuse_numbered_cases(table, numeric, values, wanted, patients)
    return Columns(
        (*numeric, *categories),
        tuple(identifiers),
        0,
        _extremes(table, numeric, values),
        left_out,
        categories=categories,
        unusable=unusable,
    )


def _are_measurements(levels: Sequence[str], numbers: Array) -> bool:
    """Whether a column that is mostly words holds measurements, as with ``<LOD`` or ``1.5 mM``."""
    numbers = np.unique(numbers[np.isfinite(numbers)])
    like_numbers = sum(
        bool(re.match(r"[-+(<>$€]?\s?[\d.,]*\d(?![\d:/-])", each)) for each in levels
    )
    return (
        len(numbers) > _MOST_NUMBERS_IN_A_CATEGORY
        or bool((numbers % 1).any())
        or like_numbers > max(_MOST_CATEGORIES, len(levels) / 2)
    )


def _refuse_numbered_cases(
    table: Table,
    columns: Sequence[str],
    values: Array,
    wanted: Collection[str],
    patients: Array | None,
) -> None:
    """Refuse a column of whole numbers that tells the rows or patients apart among decimals."""
    is_whole = ((values == np.rint(values)) | np.isnan(values)).all(axis=0)
    if 2 * is_whole.sum() > len(columns):
        return
    # Large intensities are whole once they are rounded, in columns like their neighbors.
    largest = np.nanmax(np.abs(values[:, ~is_whole]), initial=0)
    for number in np.flatnonzero(is_whole & ~np.isnan(values).any(axis=0)).tolist():
        column = values[:, number]
        unlike = np.median(column) < _ROUNDED or largest < _ROUNDED
        amid = len(columns) > _MANY_FEATURES and not (
            is_whole[:number].all() or is_whole[number:].all()
        )
        if (
            unlike
            and not amid
            and columns[number] not in wanted
            and _numbers_cases(column, patients)
        ):
            raise InputError(
                f"{table.name}: the column {columns[number]!r} has another whole number for "
                "every row or patient, like an identifier. Give it to --ignore or to --feature"
            )


def lists_of_names(table: Table, passed_over: Collection[str]) -> Iterator[str]:
    """Columns of text or identifiers, and those of whole numbers if most columns are not."""
    columns = [column for column in table.columns if column not in passed_over]
    whole = []
    for column in columns:
        if _IDENTIFIER.search(column) or column in table.roles or not table.is_numeric(column):
            yield column
        elif table.is_whole(column):
            whole.append(column)
    yield from whole if 2 * len(whole) <= len(columns) else ()


def is_identifier(table: Table, column: str) -> bool:
    """By its heading, as a running number, or as text that differs in every row."""
    if _IDENTIFIER.search(column):
        return True
    if len(table) < 10:
        return False
    if not table.is_numeric(column):
        cells = table.text(column)
        return len(set(cells)) == len(cells) and not re.match(r"[-+(]?[\d.,]+\b(?!-)", cells[0])
    values = table.as_numbers(column)
    spans_rows = values.max() - values.min() == len(values) - 1
    return bool(spans_rows and (np.diff(np.sort(values)) == 1).all())


def _numbers_cases(values: Array, patients: Array | None) -> bool:
    distinct = len(np.unique(values))
    if distinct < 12 or distinct == len(values) or patients is None:
        return distinct == len(values) >= 20
    return distinct == len(set(patients)) == len(set(zip(patients, values, strict=True)))


def _extremes(table: Table, columns: Sequence[str], values: Array) -> tuple[str, ...]:
    gaps = np.nan_to_num(np.abs(values - np.nanmean(values, axis=0)))
    outweighs = gaps.max(axis=0) ** 2 > 0.9 * np.einsum("rc,rc->c", gaps, gaps)
    place = table.samples or {row: f"row {row}" for row in table.rows}
    return tuple(
        f"{values[row, n]:g} in {place[table.rows[row]]} of {columns[n]}"
        for n, row in zip(
            np.flatnonzero(outweighs).tolist(), gaps[:, outweighs].argmax(axis=0), strict=True
        )
        if len(np.unique(values[:, n])) > 10
    )
