"""Computed statistics. They are plain data, so a study opens without the plugins that made them."""

from collections.abc import Mapping

import attrs

from claret.base.comparison import Comparison
from claret.base.data import Array

ALPHA = 0.05


@attrs.frozen
class Estimate:
    """A value and its 95% interval. None means that the data does not define it."""

    value: float | None
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "not defined"
        bounds = " ({:.3f} to {:.3f})".format(*self.interval) if self.interval else ""
        return f"{self.value:.3f}{bounds}"


@attrs.frozen(eq=False)
class SingleFoldStats:
    """One classifier on one fold."""

    values: Mapping[str, float | None]
    confusion: Array


@attrs.frozen(eq=False)
class SingleClassifierStats:
    """One classifier on all held-out rows, and fold by fold."""

    estimates: Mapping[str, Estimate]
    confusion: Array
    folds: tuple[SingleFoldStats, ...]


@attrs.frozen
class PairClassifierStats:
    """One test between the classifiers `a` and `b`."""

    a: str
    b: str
    test: str
    comparison: Comparison
    p_adjusted: float


@attrs.frozen
class AllPairsClassifierStats:
    """Every test of every pair. Each test's p values are adjusted among themselves."""

    pairs: tuple[PairClassifierStats, ...]
    correction: str

    def between(self, one: str, other: str, metric: str) -> PairClassifierStats | None:
        """The first test of two classifiers on this metric."""
        on_metric = (pair for pair in self.pairs if pair.comparison.metric == metric)
        return next((pair for pair in on_metric if {pair.a, pair.b} == {one, other}), None)


@attrs.frozen
class Winner:
    """The best classifier, and its figures less what it gained by being picked."""

    name: str
    estimates: Mapping[str, Estimate]
    survives_selection: bool = True
    """False if its AUC could be the luck of the best of this many useless classifiers."""


@attrs.frozen
class LimitCheck:
    """Whether the worse end of a statistic's interval meets an acceptance limit."""

    statistic: str
    limit: float
    bound: float | None
    passed: bool
