"""How far the final model's threshold may lie from those of the folds' models.

A calibrated classifier that separates the classes by d standard deviations puts its threshold
L / d of them toward the rarer class, where L is the log odds of the classes. Each model estimates
d anew. If d is small and one class is rare, the final model may therefore call nearly everyone the
commoner class, though the folds' models did not.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from claret.base.predictions import Predictions
from claret.stats import roc

_STANDARD_ERRORS = 1.5
"""By how much the final model may underrate d. Set by simulation, on other designs than those of
docs/validation.md."""
_LEAST_SEPARATION = 0.01
_DEFAULT_RULE_AGREEMENT = 0.95
"""If fewer calls are of the most probable class, the user set the threshold, and it stays put."""


def threshold_shift(predictions: Predictions, label: int) -> float:
    """On the probit scale, how much more (or, if negative, less) of a class may be called right."""
    member = predictions.labels == label
    follows = np.mean(predictions.decisions == predictions.probabilities.argmax(axis=1))
    applies = predictions.cross_validated and predictions.n_classes == 2
    if not applies or follows < _DEFAULT_RULE_AGREEMENT or member.all() or not member.any():
        return 0.0
    share = np.average(member, weights=predictions.weights)
    area = roc.auc(predictions.scores[:, label], member, predictions.weights)
    separation = max(math.sqrt(2) * _probit(area), 2 * _LEAST_SEPARATION)
    error = math.sqrt(sum(1 / len(np.unique(predictions.patients[s])) for s in (member, ~member)))
    underrated = max(separation - _STANDARD_ERRORS * error, _LEAST_SEPARATION)
    return math.log(share / (1 - share)) * (1 / underrated - 1 / separation)


def widened(rate: float, interval: tuple[float, float], shift: float) -> tuple[float, float]:
    """The interval with `shift` added in quadrature to its margin on that side."""
    (low, high), center = interval, _probit(rate)
    if shift < 0:
        low = min(low, float(ndtr(center - math.hypot(center - _probit(low), shift))))
    elif shift > 0:
        high = max(high, float(ndtr(center + math.hypot(_probit(high) - center, shift))))
    return low, high


def _probit(share: float) -> float:
    return float(ndtri(min(max(share, 1e-4), 1 - 1e-4)))
