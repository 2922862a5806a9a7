"""The random forest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, Split, parameter
from claret.runtime import check_abort, parallel_runs
from claret_classifiers.forest.binning import Binned, bin_samples, by_channel
from claret_classifiers.forest.trees import Nodes, bootstrap, count_votes, grow

_ROWS_TIMES_TREES = 400_000
"""About a third of a second's growing, which is worth a core that stands idle."""


@attrs.frozen
class Forest(Classifier):
    """Fully grown Gini trees on bootstrap samples, in which weights set the rows' chances.

    Its model is the arrays of `trees.Nodes` by name.
    """

    uses_weights = True
    costly_grid = True

    trees: int = parameter(100, "How many trees", minimum=1, maximum=10_000)
    mtry: int = parameter(8, "Channels tried at each node", grid=(4, 8, 16), minimum=1)

    def caps(self, rows: int, channels: int) -> Mapping[str, int]:
        return {"mtry": channels}

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        usual = math.sqrt(channels)
        return {"mtry": sorted({min(max(round(usual * n), 1), channels) for n in (0.5, 1, 2)})}

    def fit(self, samples: Samples, rng: Generator) -> dict[str, Array]:
        return self._keep(bin_samples(samples), self._seeds(rng))._asdict()

    def score(self, model: dict[str, Array], features: Array) -> Array:
        return self._log_shares(_votes(Nodes(**model), np.arange(self.trees), features))

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """All values of mtry grow together, and only toward the held-out rows."""
        mtries, scores = sorted({candidate.mtry for candidate in candidates}), []
        sizes = {candidate.trees for candidate in candidates}
        seeds = self.replace(trees=max(sizes))._seeds(rng)
        for split in splits:
            data, held_out = bin_samples(samples.take(split.train)), samples.features[split.test]
            votes = {n: _vote_while_growing(data, seeds[:n], mtries, held_out) for n in sizes}
            scores.append([c._log_shares(votes[c.trees][mtries.index(c.mtry)]) for c in candidates])
        return scores

    def importances(self, model: dict[str, Array]) -> Array:
        return model["gains"]

    def self_estimate(self, samples: Samples, rng: Generator) -> float:
        """The out-of-bag error."""
        data, seeds = bin_samples(samples), self._seeds(rng)
        nodes, draws = self._keep(data, seeds), np.empty(len(samples), np.uint32)
        votes = np.zeros((len(samples), samples.n_classes))
        for tree, seed in enumerate(seeds):
            bootstrap(data.chances, seed, draws)
            votes[draws == 0] += _votes(nodes, np.array([tree]), samples.features[draws == 0])
        return float(np.mean((votes.argmax(axis=1) != samples.labels)[votes.any(axis=1)]))

    def _log_shares(self, votes: Array) -> Array:
        """With one vote added to each class."""
        return np.asarray(np.log((votes + 1) / (self.trees + votes.shape[1])))

    def _seeds(self, rng: Generator) -> Array:
        return rng.integers(2**64, size=self.trees, dtype=np.uint64)

    def _keep(self, data: Binned, seeds: Array) -> Nodes:
        room = _room(data, len(seeds) * len(data.labels))  # untouched pages take no memory
        no_queries = np.empty((len(data.bins), 0), np.float32)
        nodes, leaves = grow(
            data, seeds, np.array([self.mtry]), room, no_queries, np.empty((0,) * 3)
        )
        used = room.channel[:nodes].copy(), room.threshold[:nodes].copy(), room.child[:nodes].copy()
        return Nodes(*used, room.shares[:leaves].copy(), room.gains)


def _room(data: Binned, leaves: int) -> Nodes:
    return Nodes(
        channel=np.empty(2 * leaves, np.int32),
        threshold=np.empty(2 * leaves, np.float32),
        child=np.empty(2 * leaves, np.int32),
        shares=np.empty((leaves, data.classes), np.float32),
        gains=np.zeros(len(data.bins)),
    )


def _votes(nodes: Nodes, roots: Array, features: Array) -> Array:
    rows = np.ascontiguousarray(features, np.float32)
    return np.vstack(
        parallel_runs(lambda run: count_votes(nodes, roots, rows[run]), len(rows), 2**14)
    )


def _vote_while_growing(data: Binned, seeds: Array, mtries: list[int], features: Array) -> Array:
    """(mtries, rows, classes) votes."""
    queries, room = by_channel(features), _room(data, 0)

    def vote(trees: slice) -> Array:
        check_abort()
        votes = np.zeros((len(mtries) + 1, len(features), data.classes))
        grow(data, seeds[trees], np.array(mtries), room, queries, votes)
        return votes

    runs = parallel_runs(vote, len(seeds), max(_ROWS_TIMES_TREES // len(data.labels), 10))
    return np.asarray(np.sum(runs, axis=0).cumsum(axis=0)[:-1])
