"""Columns that say how a sample was handled or labeled, and not what was measured in it.

A classifier that gets such a column can find the class without looking at the data.
"""

import math
import re
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from claret.base.data import Array
from claret.io.tables.table import fold_case

_OF = r"(run|injection|inj|acquisition|acq|measurement|analysis|analytical|sample|sampling|scan"
_OF += r"|collection|processing|extraction|study|exam|visit|ms|nmr|lc)?"
_NUMBER = r"(id|no|nr|num|number|code|index|name)?"
_HEADINGS = {
    "a batch": rf"{_OF}(batch|plate|rack|lot|site|cent(er|re)|hospital|lab|laboratory|scanner"
    rf"|instrument|operator|cohort){_NUMBER}",
    "a date": rf"{_OF}(date|datetime|timestamp)(of\w+)?|(run|acquisition|acq|scan)(day|time)",
    "a running order": rf"{_OF}(order|sequence|seq){_NUMBER}|(run|injection){_NUMBER}",
    "a code of the class": r"(label|class|diagnosis|dx|group|outcome|target)"
    r"(id|no|nr|num|number|numeric|code|coded|encoded|index|binary)?",
}
_CHANCE = 1e-3
"""How rarely a table of real measurements may lose a column to each rule on values."""
_FEWEST_ROWS = 12
_MOST_GAPS = 0.2
"""A date or an order is noted for nearly every sample; a rare metabolite is not."""
_MOST_ERRORS_SAVED = 0.8
"""A category that mends this share of the errors of guessing is another record of the class."""


def by_heading(column: str) -> str | None:
    """What a column is, if its whole heading says that it is no measurement."""
    key = re.sub(r"[\W_]+", "", fold_case(column))
    return next((kind for kind, form in _HEADINGS.items() if re.fullmatch(form, key)), None)


def by_values(
    columns: Sequence[str], values: Array, labels: Array, patients: Array | None
) -> dict[str, str]:
    """What each column of (rows, columns) `values` is, for those that are no measurement."""
    classes = np.unique(labels, return_inverse=True)[1]
    units = (
        np.arange(len(labels)) if patients is None else np.unique(patients, return_inverse=True)[1]
    )
    cases = units * (classes.max() + 1) + classes
    ranked, gaps = np.sort(values, axis=0), np.isnan(values)
    levels = 1 + np.count_nonzero(np.diff(ranked, axis=0) > 0, axis=0)
    few = (levels > 1) & (levels <= max(classes.max() + 1, len(set(cases)) // 4))
    whole = ((values == np.rint(values)) | gaps).all(axis=0) & (levels > 1)
    whole &= gaps.mean(axis=0) <= _MOST_GAPS
    log_limit, found = math.log(_CHANCE / len(columns)), {}
    for number in np.flatnonzero(few | whole).tolist():
        known = ~gaps[:, number]
        column = values[known, number]
        if few[number] and _log_chance_of_purity(column, classes[known], cases[known]) < log_limit:
            found[columns[number]] = "a code of the class or a batch of one class"
        elif whole[number] and _is_date(column):
            found[columns[number]] = "a date"
        elif whole[number] and _is_order(column, units[known], len(columns)):
            found[columns[number]] = "a running order"
    return found


def restates_class(categories: Array, labels: Array) -> bool:
    """Whether (rows,) names, "" where missing, all but give the class (Goodman and Kruskal's λ)."""
    known = categories != ""
    level, label = (np.unique(each[known], return_inverse=True)[1] for each in (categories, labels))
    counts = np.zeros((level.max() + 1, label.max() + 1))
    np.add.at(counts, (level, label), 1)
    guessing = known.sum() - counts.sum(axis=0).max()
    return bool(known.sum() - counts.max(axis=1).sum() <= (1 - _MOST_ERRORS_SAVED) * guessing)


def _log_chance_of_purity(column: Array, classes: Array, cases: Array) -> float:
    """If each value occurs in one class only, the log chance of that by luck; else 0."""
    level = np.unique(column, return_inverse=True)[1]
    class_of = np.empty(level.max() + 1, int)
    class_of[level] = classes
    if (class_of[level] != classes).any():
        return 0.0
    sizes = np.unique(classes[np.unique(cases, return_index=True)[1]], return_counts=True)[1]
    labelings = gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum()
    return float(len(class_of) * math.log(len(sizes)) - labelings)


def _is_date(column: Array) -> bool:
    """Numbers such as 20240131."""
    if not 1.98e7 < column[0] < 2.1e7:
        return False
    year, month, day = column // 10_000, column // 100 % 100, column % 100
    valid = (year >= 1980) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(valid.all())


def _is_order(column: Array, units: Array, columns: int) -> bool:
    """Another number for each row or patient, rising down the table or with hardly a gap."""
    first = np.sort(np.unique(units, return_index=True)[1])
    distinct = len(np.unique(column))
    if distinct < len(column) and len(set(zip(units, column, strict=True))) == len(first):
        column = column[first]
    if not _FEWEST_ROWS <= len(column) == distinct:
        return False
    # Sixty measurements within 180 whole numbers all differ once in 60,000 tables.
    log_chance = np.log1p(-np.arange(distinct) / (np.ptp(column) + 1)).sum()
    dense = log_chance < math.log(_CHANCE / max(10, columns / 100))
    return bool(dense or (np.diff(column) > 0).all())
