"""The area under the ROC curve as a statistic."""

import math

import attrs
import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats import jackknife, roc
from claret.stats.sites import site_weight
from claret.stats.student import TRAINING_INFLATION, quantile


def one_against_rest(predictions: Predictions) -> list[tuple[Array, Array]]:
    """Scores and membership for each judged class that is present but not alone."""
    pairs = (
        (predictions.scores[:, k], predictions.labels == k) for k in predictions.judged_classes
    )
    return [(scores, member) for scores, member in pairs if member.any() and not member.all()]


def influence(predictions: Predictions) -> roc.Influence | None:
    """Each patient's influence on the AUC; None if a class has fewer than two patients."""
    rows = predictions.clusters, predictions.weights
    parts = [roc.Influence.of(*each, *rows) for each in one_against_rest(predictions)]
    return roc.Influence.mean(parts) if parts and min(p.fewest for p in parts) > 1 else None


@attrs.frozen
class Auc(Statistic):
    """For more than two classes, the mean of each against the rest. With sites, within them."""

    title = "AUC"
    scores_only = True

    def compute(self, predictions: Predictions) -> float | None:
        if predictions.by_site:
            everyone = np.ones((1, predictions.clusters.max() + 1))
            area = float(self.resampled(predictions, everyone)[0])
            return area if math.isfinite(area) else None
        areas = [roc.auc(*each, predictions.weights) for each in one_against_rest(predictions)]
        return sum(areas) / len(areas) if areas else None

    def resampled(self, predictions: Predictions, counts: Array) -> Array:
        weights, clusters = predictions.weights, predictions.clusters
        site_of = predictions.folds if predictions.by_site else np.zeros(len(clusters))
        sites = [site_of == site for site in np.unique(site_of)]
        total, defined = np.zeros((2, len(counts)))
        for scores, member in one_against_rest(predictions):
            parts = ((scores[s], member[s], weights[s], clusters[s]) for s in sites)
            sums = np.array([roc.resampled_pairs(*part, counts) for part in parts])
            ordered, positives, negatives = sums.swapaxes(0, 1)
            shares = site_weight(positives, negatives)
            areas = ordered / np.maximum(positives * negatives, 1e-300)
            total += (shares * areas).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-300)
            defined += shares.any(axis=0)
        return np.asarray(total / np.where(defined > 0, defined, np.nan))

    def interval(self, predictions: Predictions, rng: Generator) -> tuple[float, float] | None:
        """On the logit scale, with Obuchowski's variance.

        It is Bandos's if each patient has one row, and the jackknife's within sites.
        """
        area, found = self.compute(predictions), influence(predictions)
        if area is None or found is None:
            return None
        if predictions.by_site:
            variance = float(np.square(jackknife.deviations(self, [predictions])).sum())
        elif len(found.u) == len(predictions.labels) and predictions.n_classes == 2:
            variance = roc.bandos_variance(*one_against_rest(predictions)[0])
        else:
            variance = found.variance()
        if min(area, 1 - area) < 1e-12 or not variance > 1e-24:
            # As many independent pairs as the rarer side has patients all came out alike.
            bound = 0.025 ** (1 / found.fewest)
            return area * bound, 1 - (1 - area) * bound
        if predictions.cross_validated:
            variance *= TRAINING_INFLATION
        margin = quantile(found.degrees_of_freedom()) * math.sqrt(variance) / (area * (1 - area))
        return float(expit(logit(area) - margin)), float(expit(logit(area) + margin))
