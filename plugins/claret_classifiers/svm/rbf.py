"""The support vector machine with a Gaussian kernel. LIBSVM trains it; BLAS evaluates it."""

from collections.abc import Iterator, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, Scaling, Split, logarithmic, parameter
from claret.runtime import check_abort
from claret_classifiers.distances import squared_distances
from claret_classifiers.svm import libsvm_bridge
from claret_classifiers.svm.libsvm_bridge import Machines

MOST_KERNEL_ROWS = 3200
"""A kernel matrix takes 16 bytes a cell in LIBSVM. Larger training sets are tuned on a sample."""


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

    C: float = parameter(1.0, "Slack penalty", grid=logarithmic(0.1, 100), above=0)
    gamma: float = parameter(1.0, "γ, the kernel's narrowness", grid=(0.02, 0.2, 1.0), above=0)

    def fit(self, samples: Samples, rng: Generator) -> RbfModel:
        samples = _with_class_weights_only(samples)
        scaling = Scaling.of(samples.features)
        scaled = scaling.apply(samples.features)
        if len(samples) <= MOST_KERNEL_ROWS:
            machines = libsvm_bridge.train(self._kernel_nodes(scaled), samples, self.C, None)
        else:
            table = libsvm_bridge.nodes(len(scaled), scaled.shape[1], precomputed=False)
            table["value"][:, 1:-1] = scaled
            machines = libsvm_bridge.train(table, samples, self.C, self.gamma / scaled.shape[1])
        return RbfModel(scaling, scaled[machines.support], machines)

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
        """One kernel matrix serves every C."""
        scores = []
        for split in splits:
            training = samples.take(_sample(split.train, samples.labels, rng))
            training = _with_class_weights_only(training)
            scaling = Scaling.of(training.features)
            scaled, held_out = scaling.apply(training.features), samples.features[split.test]
            found, table, gamma = {}, np.empty(0), None
            for each in sorted(candidates, key=lambda each: each.gamma):
                check_abort()
                if each.gamma != gamma:
                    table, gamma = each._kernel_nodes(scaled), each.gamma
                machines = libsvm_bridge.train(table, training, each.C, None)
                model = RbfModel(scaling, scaled[machines.support], machines)
                found[each] = each.score(model, held_out)
            scores.append([found[each] for each in candidates])
        return scores

    def _kernel(self, queries: Array, points: Array) -> Iterator[tuple[slice, Array]]:
        for rows, distances in squared_distances(queries, points):
            distances *= -self.gamma / points.shape[1]
            yield rows, np.exp(distances, out=distances)

    def _kernel_nodes(self, scaled: Array) -> Array:
        table = libsvm_bridge.nodes(len(scaled), len(scaled), precomputed=True)
        for rows, kernel in self._kernel(scaled, scaled):
            table["value"][rows, 1:-1] = kernel
        return table


def _with_class_weights_only(samples: Samples) -> Samples:
    """LIBSVM weighs classes and not rows, so rows are drawn by their weight within each class."""
    means = np.bincount(samples.labels, samples.weights) / np.bincount(samples.labels)
    drawn = samples.take(samples.evenly_weighted_rows())
    return attrs.evolve(drawn, weights=means[drawn.labels])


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
