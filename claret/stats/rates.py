"""Statistics of the confusion matrix. For more than two classes, each is a mean over them."""

import math
from abc import abstractmethod

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats.student import TRAINING_INFLATION, quantile


def confusion_matrix(predictions: Predictions) -> Array:
    """Counts by true class (rows) and predicted class (columns)."""
    k = predictions.n_classes
    cells = predictions.labels.astype(int) * k + predictions.decisions
    return np.bincount(cells, minlength=k * k).reshape(k, k)


class Rate(Statistic):
    """A sum over rows divided by another."""

    @abstractmethod
    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        """Each row's part in the numerator and the denominator, given (classes, rows) masks."""

    def compute(self, predictions: Predictions) -> float | None:
        hits, chances = (terms.sum(axis=1) for terms in self._terms(predictions))
        return float(np.mean(hits[chances > 0] / chances[chances > 0])) if chances.any() else None

    def resampled(self, predictions: Predictions, counts: Array) -> Array:
        hits, chances = (sums @ counts.T for sums in self._per_patient(predictions))
        return np.asarray((hits / np.ma.masked_equal(chances, 0)).mean(axis=0).filled(np.nan))

    def interval(self, predictions: Predictions, rng: Generator) -> tuple[float, float] | None:
        """Wilson's interval, for as many independent rows as would vary like these patients."""
        hits, chances = self._per_patient(predictions)
        defined = chances.any(axis=1)
        hits, chances = hits[defined], chances[defined]
        if (patients := int(chances.any(axis=0).sum())) < 2:
            return None
        totals = chances.sum(axis=1, keepdims=True)
        rates = hits.sum(axis=1, keepdims=True) / totals
        influence = ((hits - rates * chances) / totals).mean(axis=0)
        rate, variance = float(rates.mean()), influence @ influence * patients / (patients - 1)
        n = min(rate * (1 - rate) / variance, totals.sum()) if variance > 1e-24 else patients
        z2 = quantile(patients - 1) ** 2 / n
        z2 *= TRAINING_INFLATION if predictions.cross_validated else 1
        center, margin = rate + z2 / 2, math.sqrt(z2 * rate * (1 - rate) + z2**2 / 4)
        return max((center - margin) / (1 + z2), 0.0), min((center + margin) / (1 + z2), 1.0)

    def _terms(self, predictions: Predictions) -> tuple[Array, Array]:
        classes = np.array(predictions.judged_classes)[:, None]
        return self.terms(predictions.labels == classes, predictions.decisions == classes)

    def _per_patient(self, predictions: Predictions) -> list[Array]:
        clusters, terms = predictions.clusters, self._terms(predictions)
        return [np.array([np.bincount(clusters, row) for row in part]) for part in terms]


@attrs.frozen
class Recall(Rate):
    """TP / (TP + FN)."""

    title = "Sensitivity"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return true & called, true


@attrs.frozen
class Specificity(Rate):
    """TN / (TN + FP)."""

    title = "Specificity"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return ~true & ~called, ~true


@attrs.frozen
class Precision(Rate):
    """TP / (TP + FP)."""

    title = "Precision"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return true & called, called


@attrs.frozen
class FScore(Rate):
    """2 TP / (2 TP + FP + FN)."""

    title = "F-score"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return true & called, (true.astype(float) + called) / 2


@attrs.frozen
class Ccr(Rate):
    """The correct classification rate."""

    title = "CCR"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        correct = (true == called).all(axis=0, keepdims=True)
        return correct, np.ones_like(correct)
