"""The ROC curve, its area and that area's variance, all from ranks."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret.base.data import Array


def _below(sorted_scores: Array, scores: Array) -> Array:
    """How many of `sorted_scores` lie below each score, counting a tie as half."""
    left = np.searchsorted(sorted_scores, scores, "left")
    return (left + np.searchsorted(sorted_scores, scores, "right")) / 2


def auc(scores: Array, is_positive: Array) -> float:
    """The chance that a positive row scores above a negative one."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    return float(_below(negatives, positives).mean() / len(negatives))


def placements(scores: Array, is_positive: Array) -> Array:
    """For each row, the share of the other class's rows that it is ordered correctly against."""
    positives, negatives = scores[is_positive], scores[~is_positive]
    shares = np.empty(len(scores))
    shares[is_positive] = _below(np.sort(negatives), positives) / len(negatives)
    shares[~is_positive] = 1 - _below(np.sort(positives), negatives) / len(positives)
    return shares


def weighted_auc(scores: Array, is_positive: Array, patients: Array, counts: Array) -> Array:
    """The AUC for each row of `counts`, the patients' multiplicities; NaN if a class is gone."""
    order = np.argsort(scores)
    positive, negative = order[is_positive[order]], order[~is_positive[order]]
    left = np.searchsorted(scores[negative], scores[positive], "left")
    right = np.searchsorted(scores[negative], scores[positive], "right")
    of_positive, of_negative = patients[positive], patients[negative]
    below, areas = np.zeros(len(negative) + 1), np.full(len(counts), np.nan)
    for draw, count in enumerate(counts.astype(float)):
        np.cumsum(count[of_negative], out=below[1:])
        weights = count[of_positive]
        if pairs := weights.sum() * below[-1]:
            areas[draw] = (weights * (below[left] + below[right])).sum() / (2 * pairs)
    return areas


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
    def of(cls, scores: Array, is_positive: Array, patients: Array) -> "Influence":
        shares = placements(scores, is_positive)
        excess = shares - shares[is_positive].mean()
        sides = (is_positive, ~is_positive)
        u, v = (np.bincount(patients, excess * side) / side.sum() for side in sides)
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
    def of(cls, scores: Array, is_positive: Array) -> "RocCurve":
        rank = np.unique(-scores, return_inverse=True)[1]
        hits, false = (np.bincount(rank, side).cumsum() for side in (is_positive, ~is_positive))
        precision = hits / (hits + false)
        return cls(
            np.r_[0, false / false[-1]], np.r_[0, hits / hits[-1]], np.r_[precision[0], precision]
        )
