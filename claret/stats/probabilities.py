"""Whether probabilities can be taken at their word, and what deciding by them gains."""

import attrs
import numpy as np
from scipy.special import expit, logit

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.stats.logistic import fit_logistic
from claret.stats.results import Estimate
from claret.stats.student import TRAINING_INFLATION, quantile

_NEAREST_TO_CERTAINTY = 1e-15


@attrs.frozen
class CalibrationLine:
    """Cox's recalibration of one class's log odds.

    Attributes:
        slope: Of the outcome's logistic regression on them. Below 1, they are too extreme.
        intercept: With the slope held at 1. Above 0, the class is commoner than predicted.
    """

    slope: Estimate
    intercept: Estimate

    @classmethod
    def of(cls, predictions: Predictions, label: int) -> "CalibrationLine":
        """The slope is not defined if the probabilities are constant or separate the classes."""
        member, shares = predictions.labels == label, predictions.probabilities[:, label]
        if member.all() or not member.any():
            return cls(Estimate(None), Estimate(None))
        odds = logit(shares.clip(_NEAREST_TO_CERTAINTY, 1 - _NEAREST_TO_CERTAINTY))
        ones = np.ones((len(odds), 1))
        overlap = (
            odds[member].min() < odds[~member].max() and odds[~member].min() < odds[member].max()
        )
        return cls(
            _first_term(np.column_stack([odds, ones]), 0, member, predictions)
            if overlap
            else Estimate(None),
            _first_term(ones, odds, member, predictions),
        )


def _first_term(
    design: Array, offset: Array | float, member: Array, predictions: Predictions
) -> Estimate:
    """A logistic regression's first coefficient, with the sandwich variance over patients."""
    weights, clusters = predictions.weights, predictions.clusters
    fitted = fit_logistic(design, member * 1.0, weights, prior_deviation=np.inf, offset=offset)
    value, chance = float(fitted[0]), expit(design @ fitted + offset)
    if (patients := clusters.max() + 1) < 3:
        return Estimate(value)
    bread = np.linalg.pinv(design.T * (weights * chance * (1 - chance)) @ design)[0]
    influence = np.bincount(clusters, design @ bread * weights * (member - chance))
    variance = influence @ influence * patients / (patients - 1)
    variance *= TRAINING_INFLATION if predictions.cross_validated else 1
    margin = quantile(patients - 1) * float(np.sqrt(variance))
    return Estimate(value, (value - margin, value + margin))


def net_benefit(probabilities: Array, member: Array, weights: Array, thresholds: Array) -> Array:
    """(TP − FP × t / (1 − t)) / n when all at or above each threshold t are treated.

    This is the decision curve of Vickers and Elkin.
    """
    treated = probabilities >= thresholds[:, None]
    true, false = (treated @ (weights * side) / weights.sum() for side in (member, ~member))
    return np.asarray(true - false * thresholds / (1 - thresholds))
