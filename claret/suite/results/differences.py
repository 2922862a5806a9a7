"""Each class's typical values, and how those of new data differ from the training data's."""

from collections.abc import Iterator

import numpy as np

from claret.base.data import Array
from claret.errors import listed
from claret.suite.results.records import TaskResult

_LARGE_SHIFT = 0.4
"""The share of rows above the training's upper quartile less that below its lower one. Normal
values reach it when they move by 0.6 standard deviations."""
_STANDARD_ERRORS = 3.5


def class_quartiles(values: Array, labels: Array, classes: int) -> Array:
    """(classes, 3, channels): lower quartile, mean and upper quartile; NaN for an absent class."""
    summaries = np.full((classes, 3, values.shape[1]), np.nan)
    for number in np.unique(labels[labels >= 0]):
        rows = _real(values[labels == number])
        if (gaps := np.isnan(rows)).any():  # they stand at the mean of the class's other rows
            rows = np.where(
                gaps, np.nansum(rows, axis=0) / np.maximum((~gaps).sum(axis=0), 1), rows
            )
        low, high = np.quantile(rows[:: len(rows) // 2000 + 1], [0.25, 0.75], axis=0)
        summaries[number] = low, rows.mean(axis=0), high
    return summaries


def shift_sentences(trained: TaskResult, new: TaskResult, values: Array) -> Iterator[str]:
    """How the classes' shares and, within each class, the new rows' `values` have changed."""
    found, positive = new.best.predictions, trained.classes.index(trained.positive)
    before, after = (each.best.stats.confusion.sum(axis=1) for each in (trained, new))
    yield (
        f"“{trained.positive}” is {after[positive] / after.sum():.0%} of the new cases, and was "
        f"{before[positive] / before.sum():.0%} in the study."
    )
    low, mean, high = trained.class_quartiles.swapaxes(0, 1)
    if np.array_equal(low, high):
        yield "The study holds no quartiles of its features, so those were not compared."
        return
    moved, values = np.zeros(values.shape[1]), _real(values)
    for k in np.unique(found.labels):
        rows, weights = values[found.labels == k], found.weights[found.labels == k]
        rows = np.where(np.isnan(rows), mean[k], rows)
        margin = 1e-9 * np.abs(mean[k])
        moved += weights @ (rows > high[k] + margin) - weights @ (rows < low[k] - margin)
    moved /= found.weights.sum()
    error = np.sqrt(0.5 / new.patients + 0.5 / trained.patients)
    shifted = np.flatnonzero(np.abs(moved) > max(_LARGE_SHIFT, _STANDARD_ERRORS * error))
    if not shifted.size:
        yield f"Within the classes, none of the {len(moved):,} features is clearly shifted."
        return
    most = shifted[np.argsort(-np.abs(moved[shifted]), kind="stable")][:5]
    names = (f"{trained.channels.label(n)} ({'higher' if moved[n] > 0 else 'lower'})" for n in most)
    yield (
        f"Within the classes, {len(shifted):,} of the {len(moved):,} features are clearly shifted "
        f"against the training data, most of all {listed(names)}."
    )


def _real(values: Array) -> Array:
    return np.abs(values) if np.iscomplexobj(values) else values
