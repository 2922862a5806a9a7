"""Logistic regression with an elastic-net penalty, by coordinate descent along a path.

It minimizes the mean log loss + λ (α |w|₁ + (1 − α) |w|² / 2) on standardized features. Each λ
starts from the solution of the one before, and only features that enter are iterated (Friedman,
Hastie and Tibshirani 2010).
"""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, Scaling, Split, parameter
from claret.runtime import check_abort, kernel

_PENALTIES = (0.8, 0.5, 0.3, 0.18, 0.1, 0.05, 0.02, 0.008)
_TOLERANCE = 1e-6
"""The gain in the objective below which a step counts as none."""
_MOST_SWEEPS = 100
_MOST_NEWTON_STEPS = 25


@attrs.frozen(eq=False)
class SparseModel:
    """Log odds = standardized features @ weights + offset."""

    scaling: Scaling
    weights: Array
    offset: float


@attrs.frozen
class ElasticNet(Classifier):
    """Sparse logistic regression; more than two classes go one against all."""

    binary_only = True
    uses_weights = True
    costly_grid = True

    penalty: float = parameter(
        0.1, "λ, as a share of the λ that leaves no feature", grid=_PENALTIES, above=0
    )
    l1_ratio: float = parameter(0.5, "α: 1 is the lasso, and near 0 is ridge", above=0, maximum=1)

    def fit(self, samples: Samples, rng: Generator) -> SparseModel:
        return _path(samples, [self.penalty], self.l1_ratio)[self.penalty]

    def score(self, model: SparseModel, features: Array) -> Array:
        weights = model.weights * model.scaling.factor
        return np.asarray(features @ weights + (model.offset - model.scaling.mean @ weights))

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """One path serves every penalty."""
        penalties, scores = [each.penalty for each in candidates], []
        for split in splits:
            check_abort()
            training, held_out = samples.take(split.train), samples.features[split.test]
            paths = {a: _path(training, penalties, a) for a in {c.l1_ratio for c in candidates}}
            scores.append([c.score(paths[c.l1_ratio][c.penalty], held_out) for c in candidates])
        return scores

    def importances(self, model: SparseModel) -> Array:
        return np.asarray(np.abs(model.weights))


def _path(
    samples: Samples, penalties: Sequence[float], l1_ratio: float
) -> dict[float, SparseModel]:
    scaling, shares = Scaling.of(samples.features), samples.weights / samples.weights.sum()
    columns, labels = np.ascontiguousarray(scaling.apply(samples.features).T), samples.labels * 1.0
    prior = shares @ labels
    largest = np.abs(columns @ (shares * (labels - prior))).max() / l1_ratio
    weights, offset, models = np.zeros(len(columns)), float(np.log(prior / (1 - prior))), {}
    for penalty in sorted(
        {*penalties, *(p for p in _PENALTIES if p > min(penalties))}, reverse=True
    ):
        l1, l2 = penalty * largest * l1_ratio, penalty * largest * (1 - l1_ratio)
        offset = _minimize(columns, labels, shares, l1, l2, weights, offset)
        models[penalty] = SparseModel(scaling, weights.copy(), offset)
    return models


@kernel(fastmath=True)
def _minimize(
    columns: Array,
    labels: Array,
    shares: Array,
    l1: float,
    l2: float,
    weights: Array,
    offset: float,
) -> float:
    """Newton steps, each by penalized least squares. Updates `weights`; returns the offset."""
    for _ in range(_MOST_NEWTON_STEPS):
        odds = np.full(len(labels), offset)
        for j in np.flatnonzero(weights):
            for i in range(len(labels)):
                odds[i] += weights[j] * columns[j, i]
        chances = 1 / (1 + np.exp(-np.minimum(np.maximum(odds, -30.0), 30.0)))
        curvature = shares * np.maximum(chances * (1 - chances), 1e-3)
        residual = shares * (labels - chances)
        active = np.flatnonzero((weights != 0) | (np.abs(columns @ residual) > l1))
        bends = np.zeros(len(active))
        for n, j in enumerate(active):
            for i in range(len(labels)):
                bends[n] += curvature[i] * columns[j, i] ** 2
        sweeps = 0
        while sweeps < _MOST_SWEEPS:
            shift = residual.sum() / curvature.sum()
            offset += shift
            residual -= shift * curvature
            sweeps += 1
            if _sweep(columns, active, bends, curvature, l1, l2, weights, residual) < _TOLERANCE:
                break
        if sweeps == 1:
            break
    return offset


@kernel(fastmath=True)
def _sweep(
    columns: Array,
    active: Array,
    bends: Array,
    curvature: Array,
    l1: float,
    l2: float,
    weights: Array,
    residual: Array,
) -> float:
    """Soft-threshold each active weight in turn. Returns the largest gain."""
    gain = 0.0
    for n, j in enumerate(active):
        pull = bends[n] * weights[j]
        for i in range(len(residual)):
            pull += columns[j, i] * residual[i]
        change = np.sign(pull) * max(abs(pull) - l1, 0.0) / (bends[n] + l2) - weights[j]
        if change != 0:
            weights[j] += change
            for i in range(len(residual)):
                residual[i] -= change * curvature[i] * columns[j, i]
            gain = max(gain, (bends[n] + l2) * change**2)
    return gain
