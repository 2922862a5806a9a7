"""Computes all statistics of one task from its held-out predictions."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.comparison import PairTest
from claret.base.component import create
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.errors import InputError, describe
from claret.registry import installed
from claret.runtime import generator, parallel_map
from claret.stats.auc import Auc
from claret.stats.rates import Recall, Specificity, confusion_matrix
from claret.stats.results import (
    AllPairsClassifierStats,
    Estimate,
    LimitCheck,
    PairClassifierStats,
    SingleClassifierStats,
    SingleFoldStats,
    Winner,
)
from claret.stats.selection import discounted, optimism
from claret.stats.verdict import against_best, survives_selection, training_factor

HEADLINE_STATISTICS = {"auc": Auc(), "recall": Recall(), "specificity": Specificity()}
HEADLINE = tuple(HEADLINE_STATISTICS)


def statistic_name(word: str) -> str:
    """The registered name for what a user calls a statistic."""
    return "recall" if word.casefold() == "sensitivity" else word.casefold()


@attrs.define
class StatsDataManager:
    """Holds the predictions of a task's classifiers. Every installed statistic is applied.

    Attributes:
        predictions: By classifier, the held-out predictions of the first repeat.
        metric: The statistic that picks the best.
        statistics: Further statistics by name; afterwards all that work.
        notes: Collects what failed, in words.
        further_repeats: By classifier, the predictions of the same rows under other folds.
    """

    predictions: Mapping[str, Predictions]
    metric: Statistic
    statistics: dict[str, Statistic] = attrs.field(factory=dict)
    notes: list[str] = attrs.field(factory=list)
    further_repeats: Mapping[str, Sequence[Predictions]] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        registered = installed().working("statistic")
        everything = {**registered, **self.statistics, self.metric.registered_name(): self.metric}
        sample = next(iter(self.predictions.values()))
        self.statistics = {}
        for name, found in everything.items():
            try:
                statistic = found() if isinstance(found, type) else found
                statistic.compute(sample)
                self.statistics[name] = statistic
            except Exception as error:
                self.notes.append(f"The statistic {name} failed: {describe(error)}")

    @property
    def repeats(self) -> dict[str, list[Predictions]]:
        """By classifier, the predictions of every repeat."""
        further = self.further_repeats
        return {name: [first, *further.get(name, ())] for name, first in self.predictions.items()}

    def singles(self) -> dict[str, SingleClassifierStats]:
        """Each classifier's statistics: the mean over the repeats, and the first one's folds."""
        return parallel_map(_single, self.repeats, self.statistics)

    def against_best(
        self, singles: Mapping[str, SingleClassifierStats], best: str, training_patients: int
    ) -> tuple[PairClassifierStats, ...]:
        """The verdict's tests of the `best` classifier against each other one.

        `training_patients` counts those that any model was trained on.
        """
        found = {n: s.estimates[self.metric.registered_name()].value for n, s in singles.items()}
        values = {name: value for name, value in found.items() if value is not None}
        factor = training_factor(self.predictions[best].clusters.max() + 1, training_patients)
        return against_best(self.repeats, values, best, self.metric, factor, generator("verdict"))

    def pairs(self, tests: Sequence[PairTest], correction: str) -> AllPairsClassifierStats:
        """Test all pairs on the first repeat. With no `tests`, the study's design chooses them."""
        metric = self.metric.registered_name()
        sample = next(iter(self.predictions.values()))
        usual = create("pair-test", "grandvalet" if sample.cross_validated else "mcnemar")
        pairs = [pair for test in tests or [usual] for pair in self._test(test, correction)]
        if not any(pair.comparison.metric == metric for pair in pairs):
            general = create("pair-test", "paired-auc" if metric == "auc" else "paired-bootstrap")
            pairs += self._test(general, correction)
        return AllPairsClassifierStats(tuple(pairs), correction)

    def winner(self, singles: Mapping[str, SingleClassifierStats], also: Sequence[str]) -> Winner:
        """The best by the metric, with the headline figures and those in `also` corrected."""
        metric, sign = self.metric.registered_name(), 1 if self.metric.higher_is_better else -1
        values = {
            name: stats.estimates.get(metric, Estimate(None)) for name, stats in singles.items()
        }
        merit = {name: sign * each.value for name, each in values.items() if each.value is not None}
        if not merit:
            raise InputError(
                f"The held-out rows do not define the {metric}: they need both classes"
            )
        best = max(merit, key=merit.__getitem__)
        keys = [key for key in dict.fromkeys([metric, *HEADLINE, *also]) if key in self.statistics]
        wanted = {key: self.statistics[key] for key in keys}
        gains = optimism(self.repeats, best, self.metric, wanted, generator("winner"))
        raw = singles[best].estimates
        survives = survives_selection(self.repeats, raw["auc"], best, generator("guessing"))
        return Winner(best, {key: discounted(raw[key], gains[key]) for key in keys}, survives)

    def check_limit(self, winner: Winner, statistic: str, limit: float) -> LimitCheck:
        """Hold the worse end of the winner's corrected interval against a limit."""
        interval = winner.estimates.get(statistic, Estimate(None)).interval
        if interval is None:
            return LimitCheck(statistic, limit, None, False)
        if self.statistics[statistic].higher_is_better:
            return LimitCheck(statistic, limit, interval[0], interval[0] >= limit)
        return LimitCheck(statistic, limit, interval[1], interval[1] <= limit)

    def _test(self, test: PairTest, correction: str) -> list[PairClassifierStats]:
        name, found = test.registered_name(), {}
        for a, b in combinations(self.predictions, 2):
            rng = generator(name, a, b)
            try:
                result = test.compare(self.predictions[a], self.predictions[b], self.metric, rng)
            except Exception as error:
                self.notes.append(f"The {name} test failed: {describe(error)}")
                return []
            if result is not None:
                found[a, b] = result
        if not found:
            if len(self.predictions) > 1:
                self.notes.append(f"There are too few patients or folds for the {name} test.")
            return []
        adjusted = create("correction", correction).adjust(np.array([c.p for c in found.values()]))
        return [
            PairClassifierStats(a, b, name, comparison, float(p))
            for ((a, b), comparison), p in zip(found.items(), adjusted, strict=True)
        ]


def _value(statistic: Statistic, predictions: Predictions) -> float | None:
    value = statistic.compute(predictions)
    return float(value) if value is not None and math.isfinite(value) else None


def estimate(statistic: Statistic, repeats: Sequence[Predictions], rng: Generator) -> Estimate:
    """The mean over the repeats of the value and of each end of its interval.

    Repeats see the same patients, so they steady the value and must not narrow the interval.
    """
    values = [_value(statistic, each) for each in repeats]
    if None in values:
        return Estimate(None)
    intervals = (statistic.interval(each, rng) for each in repeats)
    return Estimate.mean(list(map(Estimate, values, intervals)))


def _single(
    repeats: Sequence[Predictions], statistics: Mapping[str, Statistic], rng: Generator
) -> SingleClassifierStats:
    predictions, parts = repeats[0], repeats[0].by_fold()
    estimates, by_fold = {}, {}
    for name, statistic in statistics.items():
        try:
            estimates[name] = estimate(statistic, repeats, generator(name))
            by_fold[name] = [_value(statistic, part) for part in parts]
        except Exception:  # a plugin's statistic that cannot cope with a fold is undefined there
            estimates[name], by_fold[name] = Estimate(None), [None] * len(parts)
    folds = tuple(
        SingleFoldStats(
            {name: values[n] for name, values in by_fold.items()}, confusion_matrix(part)
        )
        for n, part in enumerate(parts)
    )
    return SingleClassifierStats(estimates, confusion_matrix(predictions), folds)
