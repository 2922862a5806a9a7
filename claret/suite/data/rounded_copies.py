"""Test rows that are training rows with fewer digits, as a spreadsheet saves what it shows."""

import math

import numpy as np

from claret.base.data import Array

_SEARCH_COLUMNS = 12
_MOST_COLUMNS = 200
_NEIGHBORS = 3
_LOG_ODDS_AGAINST_CHANCE = 15.0


def rounded_copies(training: Array, test: Array) -> tuple[Array, Array]:
    """The numbers of the test rows that equal a training row but for rounding, and of those rows.

    Every cell must agree to the last digit of the shorter number, and those digits must be so fine
    beside the columns' spread that no pair of rows would agree by chance.
    """
    from scipy.spatial import KDTree

    some = slice(None, None, training.shape[1] // _MOST_COLUMNS + 1)
    training, test = np.nan_to_num(training[:, some]), np.nan_to_num(test[:, some])
    spread = np.subtract(*np.quantile(training, [0.75, 0.25], axis=0))
    levels = [
        len(np.unique(a[:1000])) * len(np.unique(b[:1000]))
        for a, b in zip(training.T, test.T, strict=True)
    ]
    finest = [n for n in np.argsort(levels, kind="stable")[::-1] if spread[n] > 0]
    if not (
        search := finest[: 4 * _SEARCH_COLUMNS : max(min(len(finest) // _SEARCH_COLUMNS, 4), 1)][
            :_SEARCH_COLUMNS
        ]
    ):
        return np.empty(0, int), np.empty(0, int)
    tree = KDTree(training[:, search] / spread[search])
    near = tree.query(
        test[:, search] / spread[search], _NEIGHBORS, p=np.inf, distance_upper_bound=0.3
    )[1]
    copies, rank = np.nonzero(near < len(training))
    originals = near[copies, rank]
    one, other = test[copies], training[originals]
    unit = np.maximum(_last_digit(one), _last_digit(other))
    agree = (np.abs(one - other) <= 0.501 * unit).all(axis=1) & (one != other).any(axis=1)
    telling = (one != 0) & (other != 0)
    surprise = (np.log(np.maximum(spread / unit, 1)) * telling).sum(axis=1)
    found = agree & (surprise > math.log(len(training) * len(test)) + _LOG_ODDS_AGAINST_CHANCE)
    copies, first = np.unique(copies[found], return_index=True)
    return copies, originals[found][first]


def _last_digit(values: Array) -> Array:
    """The place value of each number's last digit: 0.01 for 3.14, 100 for 1,200, and 1 for 0."""
    leading = 10.0 ** np.floor(np.log10(np.where(values == 0, 1, np.abs(values))))
    unit = leading * 1e-10
    for digits in range(9, -1, -1):
        scaled = values / (step := leading / 10.0**digits)
        unit = np.where(np.abs(scaled - np.rint(scaled)) <= 1e-13 * np.abs(scaled), step, unit)
    return np.asarray(unit)
