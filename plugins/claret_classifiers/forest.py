"""The random forest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, Split, parameter
from claret.runtime import check_abort
from claret_classifiers import trees


@attrs.frozen(eq=False)
class Binned:
    """Training rows as the tree kernels take them."""

    bins: Array
    """(channels, rows)."""
    bounds: Array
    """(channels, bins, 2): the least and the greatest value in each bin."""
    labels: Array
    chances: Array
    classes: int

    @classmethod
    def of(cls, samples: Samples) -> "Binned":
        columns = np.ascontiguousarray(_single_precision(samples.features).T)
        bins = np.empty(columns.shape, np.uint8)
        bounds = np.zeros((len(columns), trees.BINS, 2), np.float32)
        trees.quantize(columns, columns.argsort(axis=1), bins, bounds)
        chances = samples.weights / samples.weights.max()
        return cls(bins, bounds, samples.labels.astype(np.uint32), chances, samples.n_classes)


@attrs.frozen(eq=False)
class Trees:
    """All trees end to end, as `trees.grow_tree` describes them."""

    starts: Array
    channel: Array
    threshold: Array
    child: Array
    shares: Array
    gains: Array
    """Each channel's total decrease in Gini impurity."""

    def votes(self, features: Array, which: slice = slice(None)) -> Array:
        """(rows, classes) sums of class shares."""
        nodes = self.channel, self.threshold, self.child, self.shares
        return trees.forest_votes(_single_precision(features), self.starts[which], *nodes)


@attrs.frozen
class Forest(Classifier):
    """Fully grown Gini trees on bootstrap samples, in which weights set the rows' chances."""

    trees: int = parameter(100, "How many trees", minimum=1, maximum=10_000)
    mtry: int = parameter(8, "Channels tried at each node", grid=(4, 8, 16), minimum=1)

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        usual = math.sqrt(channels)
        return {"mtry": sorted({min(max(round(usual * n), 1), channels) for n in (0.5, 1, 2)})}

    def fit(self, samples: Samples, rng: Generator) -> Trees:
        return self._grow(Binned.of(samples), self._seeds(rng))

    def score(self, model: Trees, features: Array) -> Array:
        """Log vote shares, with one vote added to each class."""
        return np.asarray(
            np.log((model.votes(features) + 1) / (self.trees + model.shares.shape[1]))
        )

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """The candidates share the binning."""
        scores = []
        for split in splits:
            binned, held_out = Binned.of(samples.take(split.train)), samples.features[split.test]
            scores.append([c.score(c._grow(binned, c._seeds(rng)), held_out) for c in candidates])
        return scores

    def importances(self, model: Trees) -> Array:
        return model.gains

    def self_estimate(self, samples: Samples, rng: Generator) -> float:
        """The out-of-bag error."""
        binned, seeds = Binned.of(samples), self._seeds(rng)
        model, draws = self._grow(binned, seeds), np.empty(len(samples), np.uint32)
        votes = np.zeros((len(samples), samples.n_classes))
        for tree in range(self.trees):
            trees.bootstrap(binned.chances, seeds[tree : tree + 1].copy(), draws)
            votes[draws == 0] += model.votes(samples.features[draws == 0], slice(tree, tree + 2))
        return float(np.mean((votes.argmax(axis=1) != samples.labels)[votes.any(axis=1)]))

    def _seeds(self, rng: Generator) -> Array:
        return rng.integers(2**64, size=self.trees, dtype=np.uint64)

    def _grow(self, data: Binned, seeds: Array) -> Trees:
        check_abort()
        room = self.trees * len(data.labels)  # untouched pages take no memory
        starts, gains = np.zeros((self.trees + 1, 2), np.int64), np.zeros(len(data.bins))
        channel, child = np.empty(2 * room, np.int32), np.empty(2 * room, np.int32)
        threshold, shares = (
            np.empty(2 * room, np.float32),
            np.empty((room, data.classes), np.float32),
        )
        trees.grow_forest(
            data.bins, data.bounds, data.labels, data.chances, self.mtry, seeds,
            starts, channel, threshold, child, shares, gains,
        )  # fmt: skip
        nodes, leaves = starts[-1]
        used = channel[:nodes].copy(), threshold[:nodes].copy(), child[:nodes].copy()
        return Trees(starts, *used, shares[:leaves].copy(), gains)


def _single_precision(features: Array) -> Array:
    return np.ascontiguousarray(features, np.float32)
