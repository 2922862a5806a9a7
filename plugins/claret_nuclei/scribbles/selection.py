"""Recursive feature elimination, by Gini or permutation importance."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.random import Generator

import claret
from claret import Array, InputError, Samples
from claret.runtime import parallel_map
from claret_nuclei.scribbles.features import Feature

_FORESTS = 10
_DROPPED = 12


@attrs.frozen
class Round:
    """The features still in use, best first."""

    features: tuple[Feature, ...]
    """From the most important on."""
    importances: tuple[float, ...]
    """One for each feature: its median over ten forests."""
    error: float
    """On scribbled voxels that the forests did not see, averaged over the two classes."""


def eliminate(
    samples: Samples, features: Sequence[Feature], ndim: int, keep: int, importance: str = "gini"
) -> list[Round]:
    """Drop the twelve features of least median importance over ten forests, until `keep` remain."""
    if importance not in ("gini", "permutation") or keep < 1:
        raise InputError("keep at least one feature, by the importance gini or permutation")
    owners = np.repeat(np.arange(len(features)), [each.channels(ndim) for each in features])
    active, rounds = np.arange(len(features)), list[Round]()
    while True:
        used = np.isin(owners, active)
        shared = attrs.evolve(samples, features=samples.features[:, used]), owners[used]
        forests = {(len(active), forest): importance for forest in range(_FORESTS)}
        errors, values = zip(*parallel_map(_weigh, forests, shared).values(), strict=True)
        medians = np.median(values, axis=0)
        order = np.lexsort((-np.mean(values, axis=0), -medians))
        ranked = tuple(features[i] for i in active[order])
        rounds.append(Round(ranked, tuple(medians[order].tolist()), float(np.mean(errors))))
        if len(active) <= keep:
            return rounds
        active = np.sort(active[order[: max(len(active) - _DROPPED, keep)]])


def _weigh(importance: str, shared: tuple[Samples, Array], rng: Generator) -> tuple[float, Array]:
    """One forest's held-out error, and the importance of each feature with all its channels."""
    samples, owners = shared
    by_class = [rng.permutation(np.flatnonzero(samples.labels == label)) for label in (0, 1)]
    test = samples.take(np.concatenate([rows[::3] for rows in by_class]))
    train = np.concatenate([np.delete(rows, np.s_[::3]) for rows in by_class])
    forest = claret.create("classifier", "forest", trees=10, mtry=round(len(owners) ** 0.5))
    model = forest.fit(samples.take(train), rng)

    def error(values: Array) -> float:
        wrong = forest.score(model, values).argmax(axis=1) != test.labels
        return float(np.mean([wrong[test.labels == label].mean() for label in (0, 1)]))

    groups, plain = [owners == owner for owner in np.unique(owners)], error(test.features)
    if importance == "gini":
        return plain, np.array([forest.importances(model)[group].max() for group in groups])
    shuffled = rng.permutation(test.features)
    return plain, np.array([error(np.where(g, shuffled, test.features)) - plain for g in groups])
