"""Each rater's weight, from how much the raters differ in pairs.

Two outlines whose distance has the mean μ and the deviation σ enclose a volume on either side of
each other, and the two volumes give σ apart from μ. For independent errors σ² is variance_i +
variance_j. A bias does not count, since nothing says on which side the truth lies. Three raters
would fix the variances exactly, and so mistake any habit that two of them share for skill; four
are the least that are weighted.
"""

import numpy as np
from scipy import special

from claret import Array
from claret.runtime import kernel
from claret_fusion.methods.weighted_vote import DisputedVoxels
from claret_fusion.votes import UNRATED

_BLOCKS = 8
_MOST_COMPARISONS = 20_000_000
_COPY = 0.25
"""Raters who differ by less than this share of the usual are not independent, unless they are a
majority: then the others have outlined something else."""
_ANOTHER_OBJECT, _OUTLIER_WEIGHT = 3.0, 0.3
"""A rater who marks this many times more or less than most has outlined something else, and gets
this share of the least weight."""
_MOST_BIAS = 2.0
"""μ / σ. Outlines that are further apart never cross, and say no more about σ."""
_FLOOR = 0.15
"""No rater's variance counts as less than this share of the median."""
_CLEAR_SPREAD = 0.33
"""Of the log variances. Raters of equal skill seldom exceed it by a standard error."""


def pair_counts(disputed: DisputedVoxels) -> Array:
    """(slabs, 2, raters, raters): the voxels where i's label is above j's, and i's marks.

    Both are counted where both raters rated.
    """
    raters, voxels = disputed.codes.shape
    stride = 1 + raters**2 * voxels // _MOST_COMPARISONS
    parts = np.array_split(disputed.codes[:, ::stride], _BLOCKS, axis=1)
    counts = stride * np.array([_compare(np.ascontiguousarray(part)) for part in parts])
    counts[:, 1] += disputed.agreed_marks / _BLOCKS
    return np.asarray(counts)


def rater_weights(blocks: Array) -> Array:
    """Weights that sum to 1, from the `pair_counts` of independent parts: slabs, or whole cases.

    They stay equal unless the differences exceed their jackknife error over those parts.
    """
    marks = blocks[:, 1].sum(axis=0)
    rated = (marks + marks.T > 0) & ~np.eye(len(marks), dtype=bool)
    sizes = np.log((marks + 1) / (marks.T + 1))
    alike = (rated & (np.abs(sizes) > np.log(_ANOTHER_OBJECT))).sum(axis=1) <= rated.sum(axis=1) / 2
    if 2 * alike.sum() <= len(alike):
        return np.full(len(alike), 1 / len(alike))
    weights = np.zeros(len(alike))
    weights[alike] = _by_variance(blocks[..., alike, :][..., alike])
    weights[~alike] = _OUTLIER_WEIGHT * weights[alike].min()
    return np.asarray(weights / weights.sum())


def _by_variance(blocks: Array) -> Array:
    raters, total = blocks.shape[-1], blocks.sum(axis=0)
    if raters < 4 or total[0].sum() < raters * _BLOCKS:
        return np.ones(raters)
    estimate = _log_variances(*total)
    error = (len(blocks) - 1) * np.var([_log_variances(*total - each) for each in blocks], axis=0)
    if estimate.std(ddof=1) - np.sqrt(error.mean()) < _CLEAR_SPREAD:
        return np.ones(raters)
    best, second = np.argsort(estimate)[:2]  # no one outweighs the next by luck
    estimate[best] = min(
        estimate[best] + 2 * np.sqrt(error[best] + error[second]), estimate[second]
    )
    return np.asarray(np.exp(-estimate))


def _deviations(above: Array) -> Array:
    """σ for each pair, times the length of the outline."""
    z = np.linspace(0, _MOST_BIAS, 40)
    mean_distance = z * special.erf(z / 2**0.5) + (2 / np.pi) ** 0.5 * np.exp(-(z**2) / 2)
    differing = above + above.T
    one_sided = np.abs(above - above.T) / np.maximum(differing, 1)
    return np.asarray(differing / np.interp(one_sided, z / mean_distance, mean_distance))


def _log_variances(above: Array, marks: Array) -> Array:
    """Centered, from weighted least squares on σ² = variance_i + variance_j."""
    deviations = _deviations(above)
    if not deviations.any():
        return np.zeros(len(above))
    squares = (deviations / np.median(deviations[deviations > 0])) ** 2
    close = (squares < _COPY**2) & (marks + marks.T > 0)
    copies = close & (2 * close.sum(axis=1) <= len(close))
    trust = ((deviations > 0) & ~copies & ~copies.T) / (1 + squares) ** 2
    ridge = 1e-3 * trust.sum(axis=1) + 1e-12  # toward equal raters, where pairs leave it open
    normal = trust + np.diag(trust.sum(axis=1) + ridge)
    variances = np.linalg.solve(normal, (trust * squares).sum(axis=1) + ridge / 2).clip(0)
    logs = np.log(variances + _FLOOR * max(np.median(variances), 0.5))
    return np.asarray(logs - logs.mean())


@kernel
def _compare(codes: Array) -> Array:
    counts = np.zeros((2, len(codes), len(codes)))
    for a in range(len(codes)):
        for b in range(len(codes)):
            one, other, above, marks = codes[a], codes[b], 0, 0
            for i in range(len(one)):
                both = (one[i] != UNRATED) & (other[i] != UNRATED)
                marks += both & (one[i] != 0)
                above += both & (one[i] > other[i])
            counts[0, a, b], counts[1, a, b] = above, marks
    return counts
