"""The winner's curse: the best of several noisy figures is too good."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic, draw_patients
from claret.stats.results import Estimate

DRAWS = 200


def optimism(
    predictions: Mapping[str, Sequence[Predictions]],
    winner: str,
    metric: Statistic,
    statistics: Mapping[str, Statistic],
    rng: Generator,
) -> dict[str, float]:
    """For each statistic, how much the winner's value owes to having been picked.

    `predictions` holds each classifier's repeats.
    Each bootstrap sample of patients picks its own best classifier. On the patients that it left
    out, that pick does worse than the overall winner, who was picked with those patients known.
    """
    names = list(predictions)
    if len(names) == 1:
        return dict.fromkeys(statistics, 0.0)
    counts = draw_patients(int(predictions[winner][0].clusters.max()) + 1, DRAWS, rng)
    sign = 1 if metric.higher_is_better else -1
    merit = np.array([sign * _resampled(metric, predictions[name], counts) for name in names])
    merit = np.nan_to_num(merit, nan=-np.inf)
    picks = np.where(merit[names.index(winner)] == merit.max(axis=0), -1, merit.argmax(axis=0))
    gains = {}
    for key, statistic in statistics.items():
        gain = 0.0
        for pick in np.unique(picks[picks >= 0]):
            left_out = (counts[picks == pick] == 0).astype(np.int16)
            ours, theirs = (predictions[name] for name in (winner, names[pick]))
            gap = _resampled(statistic, ours, left_out) - _resampled(statistic, theirs, left_out)
            gain += np.nan_to_num(gap).sum() / DRAWS
        gains[key] = max(gain, 0.0) if statistic.higher_is_better else min(gain, 0.0)
    return gains


def _resampled(statistic: Statistic, repeats: Sequence[Predictions], counts: Array) -> Array:
    return np.asarray(np.mean([statistic.resampled(each, counts) for each in repeats], axis=0))


def discounted(estimate: Estimate, gain: float) -> Estimate:
    """The estimate and its interval, moved by `gain` but not below zero if they were not."""
    if estimate.value is None:
        return estimate

    def moved(value: float) -> float:
        return float(max(value - gain, min(value, 0)))

    interval = estimate.interval and (moved(estimate.interval[0]), moved(estimate.interval[1]))
    return Estimate(moved(estimate.value), interval)
