"""A statistic is one number that says how good held-out predictions are."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from claret.base.component import Component
from claret.base.data import Array
from claret.base.predictions import Predictions


def draw_patients(patients: int, draws: int, rng: Generator) -> Array:
    """(draws, patients): how often each patient occurs in each bootstrap sample."""
    picks = (rng.integers(patients, size=patients) for _ in range(draws))
    return np.array([np.bincount(picked, minlength=patients) for picked in picks], np.int16)


class Statistic(Component):
    """Implement `compute`. Every installed statistic appears in every study and report."""

    kind = "statistic"
    title: ClassVar[str] = ""
    """The column heading; by default the registered name."""
    higher_is_better: ClassVar[bool] = True
    scores_only: ClassVar[bool] = False
    """If true it needs only the order of the scores, so tuning need not calibrate them."""

    @abstractmethod
    def compute(self, predictions: Predictions) -> float | None:
        """The value, or None where it is undefined, as for a fold that lacks a class.

        Weigh the rows by ``predictions.weights``, or patients with many rows will dominate.
        """

    def resampled(self, predictions: Predictions, counts: Array) -> Array:
        """The value for each row of `counts`, the patients' multiplicities; NaN if undefined."""
        rows, clusters = np.arange(len(predictions.labels)), predictions.clusters
        draws = (predictions.take(np.repeat(rows, count[clusters])) for count in counts)
        return np.array([self.compute(draw) if len(draw.labels) else None for draw in draws], float)

    def interval(self, predictions: Predictions, rng: Generator) -> tuple[float, float] | None:
        """The 95% interval for new patients; by default from a bootstrap over patients."""
        counts = draw_patients(predictions.clusters.max() + 1, 200, rng)
        values = self.resampled(predictions, counts)
        if np.isfinite(values).mean() < 0.5 or counts.shape[1] < 2:
            return None
        low, high = np.nanquantile(values, [0.025, 0.975])
        return float(low), float(high)
