"""Each row's class, from the column of labels and the options that narrow or cut it."""

import fnmatch
from collections.abc import Sequence

import numpy as np

from claret.base.data import Array
from claret.errors import InputError, listed
from claret.io.tables.table import Table, fold_case

_MOST_FRACTIONAL_CLASSES = 5
"""More numbers than this, not all of them whole, are a measurement and no grades."""
_MOST_WHOLE_CLASSES = 10
"""More whole numbers than this, some too rare to learn, are an amount such as an age."""
_FEWEST_IN_A_CLASS = 3


def class_names(table: Table, column: str, cutoff: float | None) -> Array:
    """(rows,) classes, "" where there is none. A `cutoff` makes two classes of a number."""
    if cutoff is not None:
        values = table.numbers(column, required=False)
        sides = np.where(values > cutoff, f"above {cutoff:g}", f"not above {cutoff:g}")
        return np.where(np.isnan(values), "", sides)
    return table.names(column)


def only_classes(table: Table, labels: Array, wishes: Sequence[str], strict: bool) -> Array:
    """The labels, with "" for those not wished for. ``NAME=A,B*`` joins classes under a name.

    If `strict`, a wish that matches no class is refused.
    """
    known = {fold_case(label): str(label) for label in np.unique(labels) if label}
    kept: dict[str, str] = {}
    for wish in wishes:
        name, joins, parts = wish.partition("=")
        joined = bool(joins) and fold_case(wish) not in known
        for form in map(fold_case, parts.split(",") if joined else [wish]):
            keys = [form] if form in known else fnmatch.filter(known, form)
            if strict and not keys:
                raise InputError(
                    f"{table.name}: there is no class {form!r}. It has: {listed(known.values())}"
                )
            kept = {known[key]: name.strip() if joined else known[key] for key in keys} | kept
    return np.array([kept.get(label, "") for label in labels.tolist()], str)


def refuse_measurement(table: Table, column: str, labels: Array) -> None:
    """Refuse labels that are amounts, such as a share of tumor cells."""
    values = table.as_numbers(column)
    most = _MOST_FRACTIONAL_CLASSES if (values % 1).any() else _MOST_WHOLE_CLASSES
    smallest = np.unique(labels, return_counts=True)[1].min()
    is_amount = len(set(labels)) > most and ((values % 1).any() or smallest < _FEWEST_IN_A_CLASS)
    if is_amount and np.isfinite(values).all():
        raise InputError(
            f"{table.name}: the column {column!r} holds {len(set(labels))} numbers from "
            f"{values.min():g} to {values.max():g}, and no classes. --cutoff X makes two classes: "
            "above X, and not above"
        )
