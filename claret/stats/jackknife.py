"""The jackknife over patients, for any statistic."""

from collections.abc import Sequence

import numpy as np

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic

MOST_GROUPS = 200
"""More patients than this are left out in as many groups, which bounds the work."""


def deviations(statistic: Statistic, repeats: Sequence[Predictions]) -> Array:
    """One value per patient, whose squares sum to the variance of the mean over the repeats.

    The products of two classifiers' values sum to their covariance.
    """
    patients = int(repeats[0].clusters.max()) + 1
    groups = min(patients, MOST_GROUPS)
    kept = (np.arange(patients) % groups != np.arange(groups)[:, None]).astype(np.int16)
    values = np.mean([statistic.resampled(each, kept) for each in repeats], axis=0)
    if not np.isfinite(values).any():
        return np.asarray(values)
    return np.asarray(np.nan_to_num(values - np.nanmean(values)) * np.sqrt(1 - 1 / groups))


def patients_in_rarest_class(predictions: Predictions) -> int:
    """Of the classes that occur."""
    pairs = np.unique(predictions.clusters * predictions.n_classes + predictions.labels)
    return int(np.unique(pairs % predictions.n_classes, return_counts=True)[1].min())


def degrees_of_freedom(predictions: Predictions) -> int:
    """One less than the patients, and at most twice one less than those of the rarest class."""
    return min(int(predictions.clusters.max()), 2 * (patients_in_rarest_class(predictions) - 1))
