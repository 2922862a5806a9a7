"""k nearest neighbors."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Preprocessor, Samples, Split, Whitening, parameter
from claret_classifiers.distances import squared_distances


@attrs.frozen(eq=False)
class Neighbors:
    """The training rows, and each one's weighted vote."""

    points: Array
    votes: Array

    def shares(self, features: Array, counts: Sequence[int]) -> list[Array]:
        """For each count k, the classes' shares of the k nearest votes."""
        ranks = np.minimum(counts, len(self.points)) - 1
        tallies = np.empty((len(features), len(counts), self.votes.shape[1]))
        for rows, distances in squared_distances(features, self.points):
            near = np.argpartition(distances, ranks.max(), axis=1)[:, : ranks.max() + 1]
            order = np.take_along_axis(distances, near, axis=1).argsort(axis=1)
            tallies[rows] = self.votes[np.take_along_axis(near, order, axis=1)].cumsum(1)[:, ranks]
        return list((tallies / tallies.sum(axis=2, keepdims=True)).swapaxes(0, 1))


@attrs.frozen
class Knn(Classifier):
    """Votes among the nearest training rows, by Euclidean distance after whitening."""

    uses_weights = True

    k: int = parameter(15, "How many neighbors vote", grid=(101, 51, 25, 15, 9, 5, 3), minimum=1)

    def preprocessors(self) -> Sequence[Preprocessor]:
        return (Whitening(),)

    def caps(self, rows: int, channels: int) -> Mapping[str, int]:
        return {"k": rows}

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        return {"k": [k for k in self.parameters()["k"].grid if k <= max(rows // 4, 3)]}

    def fit(self, samples: Samples, rng: Generator) -> Neighbors:
        votes = np.eye(samples.n_classes)[samples.labels] * samples.weights[:, None]
        return Neighbors(samples.features.copy(), votes)

    def score(self, model: Neighbors, features: Array) -> Array:
        return model.shares(features, [self.k])[0]

    def holds_rows(self, model: Neighbors) -> bool:
        return True

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """One search serves every k."""
        counts = [candidate.k for candidate in candidates]
        return [
            self.fit(samples.take(split.train), rng).shares(samples.features[split.test], counts)
            for split in splits
        ]
