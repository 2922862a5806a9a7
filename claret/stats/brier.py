"""The Brier score: how far probabilities lie from what happened."""

import attrs
import numpy as np

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats.sites import row_weights


@attrs.frozen
class Brier(Statistic):
    """Half the squared error summed over the classes, from 0 (perfect) to 1."""

    title = "Brier score"
    higher_is_better = False

    def compute(self, predictions: Predictions) -> float | None:
        weights = row_weights(predictions)
        return float(np.average(_errors(predictions), weights=weights)) if weights.any() else None

    def resampled(self, predictions: Predictions, counts: Array) -> Array:
        clusters = predictions.clusters
        rows = np.ma.masked_equal(counts @ np.bincount(clusters, row_weights(predictions)), 0)
        errors = counts @ np.bincount(clusters, _errors(predictions) * row_weights(predictions))
        return np.asarray((errors / rows).filled(np.nan))


def _errors(predictions: Predictions) -> Array:
    truth = np.eye(predictions.n_classes)[predictions.labels]
    return np.asarray(np.square(predictions.probabilities - truth).sum(axis=1) / 2)
