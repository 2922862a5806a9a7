"""The area under the ROC curve as a statistic."""

import math

import attrs
import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats import roc
from claret.stats.student import TRAINING_INFLATION, quantile


def contests(predictions: Predictions) -> list[tuple[Array, Array]]:
    """Scores and membership for each judged class that is present but not alone."""
    pairs = (
        (predictions.scores[:, k], predictions.labels == k) for k in predictions.judged_classes
    )
    return [(scores, member) for scores, member in pairs if member.any() and not member.all()]


def influence(predictions: Predictions) -> roc.Influence | None:
    """Each patient's influence on the AUC; None if a class has fewer than two patients."""
    parts = [roc.Influence.of(*each, predictions.clusters) for each in contests(predictions)]
    return roc.Influence.mean(parts) if parts and min(p.fewest for p in parts) > 1 else None


@attrs.frozen
class Auc(Statistic):
    """For more than two classes, the mean of each against the rest."""

    title = "AUC"
    scores_only = True

    def compute(self, predictions: Predictions) -> float | None:
        areas = [roc.auc(*contest) for contest in contests(predictions)]
        return float(np.mean(areas)) if areas else None

    def resampled(self, predictions: Predictions, counts: Array) -> Array:
        clusters = predictions.clusters
        areas = [roc.weighted_auc(*each, clusters, counts) for each in contests(predictions)]
        return np.asarray(np.ma.masked_invalid(areas).mean(axis=0).filled(np.nan))

    def interval(self, predictions: Predictions, rng: Generator) -> tuple[float, float] | None:
        """On the logit scale: Obuchowski's variance, or Bandos's if each patient has one row."""
        area, found = self.compute(predictions), influence(predictions)
        if area is None or found is None:
            return None
        if len(found.u) == len(predictions.labels) and predictions.n_classes == 2:
            variance = roc.bandos_variance(*contests(predictions)[0])
        else:
            variance = found.variance()
        if area in (0, 1) or variance == 0:
            # As many independent pairs as the rarer side has patients all came out alike.
            bound = 0.025 ** (1 / found.fewest)
            return area * bound, 1 - (1 - area) * bound
        if predictions.cross_validated:
            variance *= TRAINING_INFLATION
        margin = quantile(found.degrees_of_freedom()) * math.sqrt(variance) / (area * (1 - area))
        return float(expit(logit(area) - margin)), float(expit(logit(area) + margin))
