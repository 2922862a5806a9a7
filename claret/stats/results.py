"""Computed statistics. They are plain data, so a study opens without the plugins that made them."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import attrs

from claret.base.comparison import Comparison
from claret.base.data import Array

ALPHA = 0.05


@attrs.frozen
class Estimate:
    """A value and its 95% interval. None means that the data does not define it."""

    value: float | None
    interval: tuple[float, float] | None = None

    @classmethod
    def mean(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """The mean of the values and of each end of the intervals, if all `parts` have them."""
        values = [part.value for part in parts if part.value is not None]
        intervals = [part.interval for part in parts if part.interval]
        if not values or len(values) < len(parts):
            return cls(None)
        if len(intervals) < len(parts):
            return cls(fmean(values))
        low, high = map(fmean, zip(*intervals, strict=True))
        return cls(fmean(values), (low, high))

    def __str__(self) -> str:
        if self.value is None:
            return "not defined"
        bounds = " ({:.3f} to {:.3f})".format(*self.interval) if self.interval else ""
        return f"{self.value:.3f}{bounds}"


@attrs.frozen(eq=False)
class SingleFoldStats:
    """One classifier on one fold.

    Attributes:
        values: By statistic; None where the fold does not define it.
        confusion: (classes, classes) counts by true and predicted class.
    """

    values: Mapping[str, float | None]
    confusion: Array


@attrs.frozen(eq=False)
class SingleClassifierStats:
    """One classifier on all held-out rows, and fold by fold.

    Attributes:
        estimates: By statistic, the mean over the repeats.
        confusion: (classes, classes) counts by true and predicted class, in the first repeat.
        folds: Those of the first repeat.
    """

    estimates: Mapping[str, Estimate]
    confusion: Array
    folds: tuple[SingleFoldStats, ...]


@attrs.frozen
class PairClassifierStats:
    """One test between the classifiers `a` and `b`.

    Attributes:
        test: Its registered name.
        comparison: The difference a − b, with its interval and p.
        p_adjusted: The p after allowing for the other pairs.
    """

    a: str
    b: str
    test: str
    comparison: Comparison
    p_adjusted: float


@attrs.frozen
class AllPairsClassifierStats:
    """Every test of every pair. Each test's p values are adjusted among themselves.

    Attributes:
        pairs: One for each test and pair of classifiers.
        correction: The registered name of the adjustment.
    """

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
