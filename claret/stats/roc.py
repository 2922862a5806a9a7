"""The ROC curve, its area and that area's variance, all from ranks."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret.base.data import Array

_CELLS_AT_ONCE = 2**17


def _share_below(others: Array, weights: Array, scores: Array) -> Array:
    """The share of the weight of `others` that lies below each score, counting a tie as half."""
    order = np.argsort(others)
    ranked, total = others[order], np.zeros(len(others) + 1)
    np.cumsum(weights[order], out=total[1:])
    left, right = ranked.searchsorted(scores, "left"), ranked.searchsorted(scores, "right")
    return np.asarray((total[left] + total[right]) / (2 * total[-1]))


def auc(scores: Array, is_positive: Array, weights: Array | None = None) -> float:
    """The area under the ROC curve: the chance that a positive row scores above a negative one.

    Args:
        scores: (rows,) values, higher for the positive class. A tie counts as half.
        is_positive: (rows,) booleans. Both values must occur.
        weights: (rows,) weights; equal by default.

    Returns:
        The area, from 0 to 1.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    shares = _share_below(scores[~is_positive], weights[~is_positive], scores[is_positive])
    return float((shares * weights[is_positive]).sum() / weights[is_positive].sum())


def placements(scores: Array, is_positive: Array, weights: Array | None = None) -> Array:
    """For each row, the share of the other class's rows that it is ordered correctly against."""
    weights = np.ones(len(scores)) if weights is None else weights
    positives, negatives = scores[is_positive], scores[~is_positive]
    shares = np.empty(len(scores))
    shares[is_positive] = _share_below(negatives, weights[~is_positive], positives)
    shares[~is_positive] = 1 - _share_below(positives, weights[is_positive], negatives)
    return shares


def resampled_pairs(
    scores: Array, is_positive: Array, weights: Array, patients: Array, counts: Array
) -> Array:
    """(3, draws): the weight of the correctly ordered pairs, the positives and the negatives.

    Each row of `counts` holds the patients' multiplicities in one draw.
    """
    order = np.argsort(scores)
    positive, negative = order[is_positive[order]], order[~is_positive[order]]
    left = np.searchsorted(scores[negative], scores[positive], "left")
    right = np.searchsorted(scores[negative], scores[positive], "right")
    sums, step = np.empty((3, len(counts))), _CELLS_AT_ONCE // len(scores) + 1
    for start in range(0, len(counts), step):
        count = np.ascontiguousarray(counts[start : start + step].T)
        below = np.zeros((len(negative) + 1, count.shape[1]))
        np.cumsum(count[patients[negative]] * weights[negative, None], axis=0, out=below[1:])
        above = count[patients[positive]] * weights[positive, None]
        ordered = (above * (below[left] + below[right])).sum(axis=0) / 2
        sums[:, start : start + step] = ordered, above.sum(axis=0), below[-1]
    return sums


def bandos_variance(scores: Array, is_positive: Array) -> float:
    """[Var ψ + (N − 1) Var(row means) + (M − 1) Var(column means)] / MN, for independent rows.

    ψ is the M × N matrix of 1, ½ and 0 over pairs of a positive and a negative row.
    """
    shares = placements(scores, is_positive)
    rows, columns = shares[is_positive], shares[~is_positive]
    m, n, area = len(rows), len(columns), rows.mean()
    value = np.unique(scores, return_inverse=True)[1]
    ties = np.bincount(value, is_positive) @ np.bincount(value, ~is_positive) / (m * n)
    psi = area * (1 - area) - ties / 4
    return float((psi + (n - 1) * rows.var() + (m - 1) * columns.var()) / (m * n))


@attrs.frozen(eq=False)
class Influence:
    """What each patient adds to an AUC through positive and through negative rows."""

    u: Array
    v: Array
    with_positives: int
    with_negatives: int

    @classmethod
    def of(
        cls, scores: Array, is_positive: Array, patients: Array, weights: Array | None = None
    ) -> "Influence":
        weights = np.ones(len(scores)) if weights is None else weights
        shares = placements(scores, is_positive, weights)
        excess = weights * (shares - np.average(shares, weights=weights * is_positive))
        sides = (is_positive, ~is_positive)
        u, v = (np.bincount(patients, excess * side) / (weights @ side) for side in sides)
        i1, i0 = (np.count_nonzero(np.bincount(patients, side)) for side in sides)
        return cls(u, v, int(i1), int(i0))

    @classmethod
    def mean(cls, parts: Sequence["Influence"]) -> "Influence":
        """The influence on the mean of several AUCs."""
        return cls(
            np.mean([part.u for part in parts], axis=0),
            np.mean([part.v for part in parts], axis=0),
            min(part.with_positives for part in parts),
            min(part.with_negatives for part in parts),
        )

    def __sub__(self, other: "Influence") -> "Influence":
        return attrs.evolve(self, u=self.u - other.u, v=self.v - other.v)

    @property
    def fewest(self) -> int:
        """The number of patients on the rarer side."""
        return min(self.with_positives, self.with_negatives)

    def variance(self) -> float:
        """Obuchowski (1997): I₁/(I₁ − 1) Σu² + I₀/(I₀ − 1) Σv² + 2I/(I − 1) Σuv."""
        i1, i0, i = self.with_positives, self.with_negatives, len(self.u)
        squares = i1 / (i1 - 1) * self.u @ self.u + i0 / (i0 - 1) * self.v @ self.v
        return max(float(squares + 2 * i / (i - 1) * self.u @ self.v), 0.0)

    def degrees_of_freedom(self) -> float:
        """One less than the patients, and at most twice one less than those on the rarer side."""
        return min(len(self.u) - 1, 2 * (self.fewest - 1))


@attrs.frozen(eq=False)
class RocCurve:
    """One point for each distinct threshold, from the highest down."""

    false_positive_rate: Array
    sensitivity: Array
    precision: Array

    @classmethod
    def of(cls, scores: Array, is_positive: Array, weights: Array | None = None) -> "RocCurve":
        weights = np.ones(len(scores)) if weights is None else weights
        rank = np.unique(-scores, return_inverse=True)[1]
        sides = (is_positive, ~is_positive)
        hits, false = (np.bincount(rank, side * weights).cumsum() for side in sides)
        precision = hits / (hits + false)
        return cls(
            np.r_[0, false / false[-1]], np.r_[0, hits / hits[-1]], np.r_[precision[0], precision]
        )
