"""From a classifier's scores to probabilities: Platt's method, for any number of classes."""

import attrs
import numpy as np

from claret.base.data import Array
from claret.stats.logistic import fit_logistic

_LEAST_SLOPE = 0.005
"""A classifier that looks useless on held-out patients still keeps its own order of the rows."""
_SLOPE_DEVIATION = 5.0
"""Of the Gaussian prior on standardized slopes, which bounds them for separable classes."""


def softmax(logits: Array) -> Array:
    """Each row's exponentials, summing to one."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


@attrs.frozen(eq=False)
class Calibration:
    """P(class k) ∝ exp(slope_k × score_k + offset_k)."""

    slopes: Array
    offsets: Array
    prior: Array
    """The classes' shares of the rows that this was fitted on."""

    @classmethod
    def fit(cls, scores: Array, labels: Array, weights: Array | None = None) -> "Calibration":
        """Maximize the penalized likelihood of held-out (rows, classes) scores."""
        k = scores.shape[1]
        center, spread = scores.mean(axis=0), scores.std(axis=0)
        spread[spread <= 1e-12 * np.abs(center)] = np.inf
        truth = np.eye(k)[labels]
        truth += (1 / k - truth) * 1e-3 / len(labels)  # keeps an absent class's offset finite
        weights = np.ones(len(labels)) if weights is None else weights
        prior = weights @ truth / weights.sum()
        terms = np.ones((k, 2, len(labels)))
        terms[:, 0] = ((scores - center) / spread).T
        slopes, offsets = fit_logistic(
            terms.swapaxes(1, 2),
            truth,
            weights,
            np.column_stack([np.full(k, 0.5), np.log(prior)]),
            prior_deviation=(_SLOPE_DEVIATION, np.inf),
            least=(_LEAST_SLOPE, -np.inf),
        ).T
        return cls(slopes / spread, offsets - slopes * center / spread, prior)

    def probabilities(self, scores: Array) -> Array:
        """(rows, classes)."""
        return softmax(scores * self.slopes + self.offsets)

    def evidence(self, scores: Array) -> Array:
        """Each class's log odds against the rest, less the prior's.

        A fold rich in one class is judged by a model that was trained on less of it. Ranking rows
        of different folds by probability would hold that against the classifier.
        """
        logits = scores * self.slopes + self.offsets
        k = logits.shape[1]
        rest = [np.logaddexp.reduce(np.delete(logits, j, axis=1), axis=1) for j in range(k)]
        return np.asarray(logits - np.column_stack(rest) - np.log(self.prior / (1 - self.prior)))
