"""Statistics of the confusion matrix. For more than two classes, each is a mean over them."""

import math
from abc import abstractmethod
from typing import ClassVar

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats.sites import within_site_weights
from claret.stats.student import TRAINING_INFLATION, quantile
from claret.stats.threshold_shift import threshold_shift, widened


def confusion_matrix(predictions: Predictions) -> Array:
    """Counts by true class (rows) and predicted class (columns)."""
    k = predictions.n_classes
    cells = predictions.labels.astype(int) * k + predictions.decisions
    return np.bincount(cells, minlength=k * k).reshape(k, k)


def wilson_interval(rate: float, n: float, z: float = 1.959963984540054) -> tuple[float, float]:
    """Wilson's score interval for a proportion.

    Args:
        rate: The observed share, from 0 to 1.
        n: How many independent trials it rests on; need not be whole.
        z: The quantile; by default the normal one for 95%.

    Returns:
        The lower and the upper end.
    """
    z2 = z**2 / n
    center, margin = rate + z2 / 2, math.sqrt(max(z2 * rate * (1 - rate), 0) + z2**2 / 4)
    low, high = (center - margin) / (1 + z2), (center + margin) / (1 + z2)
    return low if rate > 1e-12 else 0.0, high if rate < 1 - 1e-12 else 1.0


class Rate(Statistic):
    """A weighted sum over rows divided by another."""

    of_positives: ClassVar[bool | None] = None
    """Whether it is the share called right of the positive rows, of the others, or neither."""
    every_class: ClassVar[bool] = False
    """Whether it is a mean over the classes even if there are only two."""

    @abstractmethod
    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        """Each row's part in the numerator and the denominator, given (classes, rows) masks."""

    def compute(self, predictions: Predictions) -> float | None:
        hits, chances = (terms.sum(axis=1) for terms in self._terms(predictions))
        return float(np.mean(hits[chances > 0] / chances[chances > 0])) if chances.any() else None

    def resampled(self, predictions: Predictions, counts: Array) -> Array:
        hits, chances = (sums @ counts.T for sums in self._per_patient(predictions))
        defined = np.count_nonzero(chances, axis=0)
        rates = (hits / np.maximum(chances, 1e-300)).sum(axis=0)
        return np.asarray(rates / np.where(defined > 0, defined, np.nan))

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
        freedom = float(patients - 1)
        if predictions.by_site:
            variance, freedom = _with_site_variance(predictions, influence, variance, freedom)
        rows = np.count_nonzero(self._terms(predictions)[1])
        n = min(rate * (1 - rate) / variance, rows) if variance > 1e-24 else patients
        inflation = TRAINING_INFLATION if predictions.cross_validated else 1
        interval = wilson_interval(rate, n / inflation, quantile(freedom))
        if self.of_positives is None:
            return interval
        label = predictions.positive if self.of_positives else int(predictions.positive == 0)
        return widened(rate, interval, threshold_shift(predictions, label))

    def _terms(self, predictions: Predictions) -> tuple[Array, Array]:
        judged = range(predictions.n_classes) if self.every_class else predictions.judged_classes
        classes = np.array(judged)[:, None]
        true, weights = predictions.labels == classes, predictions.weights
        if predictions.by_site:
            weights = np.array([within_site_weights(predictions, member) for member in true])
        hits, chances = self.terms(true, predictions.decisions == classes)
        return hits * weights, chances * weights

    def _per_patient(self, predictions: Predictions) -> list[Array]:
        clusters, terms = predictions.clusters, self._terms(predictions)
        return [np.array([np.bincount(clusters, row) for row in part]) for part in terms]


def _with_site_variance(
    predictions: Predictions, influence: Array, variance: float, freedom: float
) -> tuple[float, float]:
    """Add what sites vary beyond their patients, with Satterthwaite's degrees of freedom.

    A site's offset moves all its calls together, so the rate at a new site depends on few units.
    """
    site_of = np.empty(len(influence), int)
    site_of[predictions.clusters] = predictions.folds
    sums = np.bincount(site_of, influence)
    sites = np.count_nonzero(np.bincount(site_of))
    excess = sums @ sums * sites / max(sites - 1, 1) - variance
    if excess <= 1e-24:
        return variance, freedom
    total = variance + excess
    return total, total**2 / (variance**2 / freedom + excess**2 / max(sites - 1, 1))


@attrs.frozen
class Recall(Rate):
    """TP / (TP + FN)."""

    title = "Sensitivity"
    of_positives = True

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return true & called, true


@attrs.frozen
class Specificity(Rate):
    """TN / (TN + FP)."""

    title = "Specificity"
    of_positives = False

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return ~true & ~called, ~true


@attrs.frozen
class Precision(Rate):
    """TP / (TP + FP)."""

    title = "Precision"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return true & called, called


@attrs.frozen
class Npv(Rate):
    """The negative predictive value, TN / (TN + FN)."""

    title = "NPV"

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return ~true & ~called, ~called


@attrs.frozen
class BalancedAccuracy(Rate):
    """The mean over the classes of the share that is called right."""

    title = "Balanced accuracy"
    every_class = True

    def terms(self, true: Array, called: Array) -> tuple[Array, Array]:
        return true & called, true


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
