"""From a classifier's scores to probabilities: Platt's method, for any number of classes."""

import attrs
import numpy as np

from claret.base.data import Array

_LEAST_SLOPE = 0.01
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
    def fit(cls, scores: Array, labels: Array) -> "Calibration":
        """Maximize the penalized likelihood of held-out (rows, classes) scores."""
        k = scores.shape[1]
        center, spread = scores.mean(axis=0), scores.std(axis=0)
        spread[spread <= 1e-12 * np.abs(center)] = np.inf
        truth = np.eye(k)[labels]
        truth += (1 / k - truth) * 1e-3 / len(labels)  # keeps an absent class's offset finite
        slopes, offsets = _newton(np.ascontiguousarray(((scores - center) / spread).T), truth.T)
        return cls(slopes / spread, offsets - slopes * center / spread, truth.mean(axis=0))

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


def _newton(scores: Array, truth: Array) -> tuple[Array, Array]:
    """Projected Newton steps with backtracking. Both arguments are (classes, rows)."""
    k = len(scores)
    design = np.concatenate([scores, np.ones_like(scores)])
    targets = (design * np.tile(truth, (2, 1))).sum(axis=1)
    penalty = np.repeat([_SLOPE_DEVIATION**-2, 1e-9], k)
    floor = np.repeat([_LEAST_SLOPE / 2, -np.inf], k)
    same_class = np.tile(np.eye(k), (2, 2))

    def evaluate(theta: Array) -> tuple[float, Array]:
        logits = scores * theta[:k, None] + theta[k:, None]
        top = logits.max(axis=0)
        shares = np.exp(logits - top)
        total = shares.sum(axis=0)
        loss = (top + np.log(total)).sum() - targets @ theta + penalty @ theta**2 / 2
        return loss, np.tile(shares / total, (2, 1))

    theta = np.r_[np.full(k, 0.5), np.log(truth.mean(axis=1))]
    loss, shares = evaluate(theta)
    for _ in range(60):
        weighted = design * shares
        gradient = weighted.sum(axis=1) - targets + penalty * theta
        hessian = (
            same_class * (weighted @ design.T) - weighted @ weighted.T + np.diag(penalty + 1e-6)
        )
        free = (theta > floor) | (gradient < 0)
        step = np.zeros(2 * k)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if step @ gradient < 1e-9:
            break
        for halvings in range(30):
            trial = np.maximum(theta - step / 2**halvings, floor)
            trial_loss, trial_shares = evaluate(trial)
            if trial_loss <= loss:
                theta, loss, shares = trial, trial_loss, trial_shares
                break
    return theta[:k], theta[k:]
