"""Each rater's weight, from how much the raters differ in pairs.

The volume between two outlines grows with their mean distance. For independent errors its square
is therefore proportional to variance_i + variance_j. Three raters would fix the variances exactly,
and so mistake any habit that two of them share for skill; four are the least that are weighted.
"""

import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_fusion.votes import UNRATED

_BLOCKS = 8
_MOST_COMPARISONS = 200_000_000
_COPY = 0.2
"""A pair that differs by less than this share of the usual is not independent, and is left out."""
_FLOOR = 0.15
"""No rater's variance counts as less than this share of the median."""
_CLEAR_SPREAD = 0.33
"""Of the log variances. Raters of equal skill seldom exceed it by a standard error."""


def rater_weights(codes: Array) -> Array:
    """Weights that sum to 1, from (raters, contested voxels in raster order).

    They stay equal unless the differences exceed their jackknife error over slabs of the image.
    """
    raters, voxels = codes.shape
    if raters < 4 or voxels < _BLOCKS:
        return np.full(raters, 1 / raters)
    codes = codes[:, :: 1 + raters**2 * voxels // _MOST_COMPARISONS]
    parts = np.array_split(codes, _BLOCKS, axis=1)
    blocks = np.array([_compare(np.ascontiguousarray(part)) for part in parts])
    total = blocks.sum(axis=0)
    estimate = _log_variances(*total)
    error = (_BLOCKS - 1) * np.var([_log_variances(*total - block) for block in blocks], axis=0)
    if estimate.std(ddof=1) - np.sqrt(error.mean()) < _CLEAR_SPREAD:
        return np.full(raters, 1 / raters)
    best, second = np.argsort(estimate)[:2]  # no one outweighs the next by luck
    estimate[best] = min(
        estimate[best] + 2 * np.sqrt(error[best] + error[second]), estimate[second]
    )
    weights = np.exp(-estimate)
    return np.asarray(weights / weights.sum())


def _log_variances(differing: Array, shared: Array) -> Array:
    """Centered, from weighted least squares on rate² = variance_i + variance_j."""
    rates = differing / np.maximum(shared, 1)
    if not rates.any():
        return np.zeros(len(rates))
    squares = (rates / np.median(rates[rates > 0])) ** 2
    trust = (squares > _COPY**2) / (1 + squares) ** 2
    ridge = 1e-3 * trust.sum(axis=1) + 1e-12  # toward equal raters, where pairs leave it open
    normal = trust + np.diag(trust.sum(axis=1) + ridge)
    variances = np.linalg.solve(normal, (trust * squares).sum(axis=1) + ridge / 2).clip(0)
    logs = np.log(variances + _FLOOR * max(np.median(variances), 0.5))
    return np.asarray(logs - logs.mean())


@kernel
def _compare(codes: Array) -> Array:
    """For each pair: on how many voxels they differ, and how many both rated."""
    counts = np.zeros((2, len(codes), len(codes)))
    for a in range(len(codes)):
        for b in range(a):
            one, other, differing, shared = codes[a], codes[b], 0, 0
            for i in range(len(one)):
                both = (one[i] != UNRATED) & (other[i] != UNRATED)
                shared += both
                differing += both & (one[i] != other[i])
            counts[0, a, b] = counts[0, b, a] = differing
            counts[1, a, b] = counts[1, b, a] = shared
    return counts
