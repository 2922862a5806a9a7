"""The support vector machine with a Gaussian kernel. LIBSVM trains it; BLAS evaluates it."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, Scaling, Split, logarithmic, parameter
from claret_classifiers.distances import squared_distances
from claret_classifiers.svm import libsvm_bridge
from claret_classifiers.svm.smo import penalty_path

MOST_KERNEL_ROWS = 3200
"""A kernel matrix takes 16 bytes a cell in LIBSVM. Larger training sets are tuned on a sample."""


@attrs.frozen(eq=False)
class Machines:
    """One machine per pair of classes: decisions = kernel[:, support] @ coefficients + offsets."""

    support: Array
    coefficients: Array
    offsets: Array
    pairs: Array
    """(machines, 2): a positive decision favors the first class."""


@attrs.frozen(eq=False)
class RbfModel:
    """The machines with their standardized support vectors."""

    scaling: Scaling
    vectors: Array
    machines: Machines


@attrs.frozen
class RbfSvm(Classifier):
    """K(x, y) = exp(−γ |x − y|² / channels) on standardized features; a machine per class pair."""

    uses_weights = True

    tuning_tolerance = 0.02
    costly_grid = True

    C: float = parameter(1.0, "Slack penalty", grid=logarithmic(0.1, 100), above=0)
    gamma: float = parameter(1.0, "γ, the kernel's narrowness", grid=(0.02, 0.2, 1.0), above=0)

    def fit(self, samples: Samples, rng: Generator) -> RbfModel:
        scaling, scaled = _prepared(samples)
        pairs = _pairs(scaled)
        coefficients, offsets = np.zeros((len(scaled), len(pairs))), np.empty(len(pairs))
        for n, (first, second) in enumerate(pairs):
            rows = np.flatnonzero(np.isin(scaled.labels, (first, second)))
            coefficients[rows, n], offsets[n] = self._train(scaled.take(rows), first)
        support = np.flatnonzero(coefficients.any(axis=1))
        machines = Machines(support, coefficients[support], offsets, pairs)
        return RbfModel(scaling, scaled.features[support], machines)

    def score(self, model: RbfModel, features: Array) -> Array:
        machines = model.machines
        decisions = np.empty((len(features), len(machines.offsets)))
        for rows, kernel in self._kernel(model.scaling.apply(features), model.vectors):
            decisions[rows] = kernel @ machines.coefficients + machines.offsets
        return _least_margins(decisions, machines.pairs)

    def holds_rows(self, model: RbfModel) -> bool:
        return True

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """One distance matrix serves every γ, and each C starts from the one before."""
        scores = []
        for split in splits:
            scaling, scaled = _prepared(samples.take(_sample(split.train, samples.labels, rng)))
            points, pairs = scaled.features.astype(np.float32), _pairs(scaled)
            held_out = scaling.apply(samples.features[split.test]).astype(np.float32)
            distances = np.empty((len(points), len(points)), np.float32)
            for rows, some in squared_distances(points, points):
                distances[rows] = some
            found: dict[Self, Array] = {}
            for gamma in {each.gamma for each in candidates}:
                own = sorted(
                    {each for each in candidates if each.gamma == gamma}, key=lambda e: e.C
                )
                factor, penalties = -gamma / points.shape[1], [each.C for each in own]
                coefficients, offsets = _paths(distances, factor, scaled, penalties)
                kernels = own[0]._kernel(held_out, points)
                decisions = np.hstack([kernel @ coefficients for _, kernel in kernels]) + offsets
                found |= dict(zip(own, (_least_margins(d, pairs) for d in decisions), strict=True))
            scores.append([found[each] for each in candidates])
        return scores

    def _kernel(self, queries: Array, points: Array) -> Iterator[tuple[slice, Array]]:
        for rows, distances in squared_distances(queries, points):
            distances *= -self.gamma / points.shape[1]
            yield rows, np.exp(distances, out=distances)

    def _train(self, pair: Samples, first: int) -> tuple[Array, float]:
        points, sides = pair.features, np.where(pair.labels == first, 1, -1)
        if len(pair) > MOST_KERNEL_ROWS:
            table = libsvm_bridge.nodes(len(pair), points.shape[1], precomputed=False)
            table["value"][:, 1:-1] = points
            gamma = self.gamma / points.shape[1]
            return libsvm_bridge.train(table, sides, self.C * pair.weights, gamma)
        table = libsvm_bridge.nodes(len(pair), len(pair), precomputed=True)
        for rows, kernel in self._kernel(points, points):
            table["value"][rows, 1:-1] = kernel
        return libsvm_bridge.train(table, sides, self.C * pair.weights, None)


def _prepared(samples: Samples) -> tuple[Scaling, Samples]:
    """The rows standardized and sorted by class.

    LIBSVM weighs classes and not rows, so rows are drawn by their weight within each class.
    """
    means = np.bincount(samples.labels, samples.weights) / np.bincount(samples.labels)
    rows = samples.evenly_weighted_rows()
    drawn = samples.take(rows[np.argsort(samples.labels[rows], kind="stable")])
    scaling = Scaling.of(drawn.features)
    features = scaling.apply(drawn.features)
    return scaling, attrs.evolve(drawn, features=features, weights=means[drawn.labels])


def _pairs(samples: Samples) -> Array:
    return np.array(list(combinations(range(samples.n_classes), 2)))


def _paths(
    distances: Array, factor: float, samples: Samples, penalties: Sequence[float]
) -> tuple[Array, Array]:
    """The (penalties, rows, pairs) coefficients and the (penalties, 1, pairs) offsets."""
    pairs, starts = _pairs(samples), np.r_[0, np.bincount(samples.labels).cumsum()]
    coefficients = np.zeros((len(penalties), len(samples), len(pairs)), np.float32)
    offsets = np.empty((len(penalties), 1, len(pairs)))
    for n, pair in enumerate(pairs):
        parts = [slice(starts[k], starts[k + 1]) for k in pair]
        matrix, rows = np.block([[distances[a, b] for b in parts] for a in parts]), np.r_[*parts]
        np.exp(np.multiply(matrix, factor, out=matrix), out=matrix)
        sides = np.where(samples.labels[rows] == pair[0], 1.0, -1.0)
        for at, found in enumerate(penalty_path(matrix, sides, samples.weights[rows], penalties)):
            coefficients[at, rows, n], offsets[at, 0, n] = found
    return coefficients, offsets


def _sample(rows: Array, labels: Array, rng: Generator) -> Array:
    """At most about `MOST_KERNEL_ROWS` rows, with each class in its share and none lost."""
    if len(rows) <= MOST_KERNEL_ROWS:
        return rows
    by_class = (rng.permutation(rows[labels[rows] == k]) for k in np.unique(labels[rows]))
    return np.concatenate([own[: len(own) * MOST_KERNEL_ROWS // len(rows) + 1] for own in by_class])


def _least_margins(decisions: Array, pairs: Array) -> Array:
    """Each class's margin over its strongest rival."""
    margins = np.full((len(decisions), pairs.max() + 1), np.inf)
    for decision, (first, second) in zip(decisions.T, pairs, strict=True):
        margins[:, first] = np.minimum(margins[:, first], decision)
        margins[:, second] = np.minimum(margins[:, second], -decision)
    return margins
