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
    def fit(cls, scores: Array, labels: Array, weights: Array | None = None) -> "Calibration":
        """Maximize the penalized likelihood of held-out (rows, classes) scores."""
        k = scores.shape[1]
        center, spread = scores.mean(axis=0), scores.std(axis=0)
        spread[spread <= 1e-12 * np.abs(center)] = np.inf
        truth = np.eye(k)[labels]
        truth += (1 / k - truth) * 1e-3 / len(labels)  # keeps an absent class's offset finite
        weights = np.ones(len(labels)) if weights is None else weights
        slopes, offsets = fit_logistic((scores - center) / spread, truth, weights)
        prior = weights @ truth / weights.sum()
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


def fit_logistic(
    scores: Array,
    targets: Array,
    weights: Array | None = None,
    least_slope: float = _LEAST_SLOPE / 2,
    slope_deviation: float = _SLOPE_DEVIATION,
) -> tuple[Array, Array]:
    """Fit P(class k) ∝ exp(slope_k × score_k + offset_k) by projected Newton steps.

    For a plain logistic curve of x, give the scores (0, x): its slope is the second slope, and its
    intercept the second offset less the first.

    Args:
        scores: (rows, classes), best of about unit spread.
        targets: (rows, classes) shares that sum to 1 in each row. Every class needs some.
        weights: (rows,) weights or counts; 1 by default.
        least_slope: No slope falls below this; ``-np.inf`` for no bound.
        slope_deviation: Of a Gaussian prior on the slopes, which keeps them finite.

    Returns:
        The (classes,) slopes and offsets.
    """
    mass = np.ones(len(scores)) if weights is None else weights
    scores, truth = np.ascontiguousarray(scores.T), targets.T * mass
    k = len(scores)
    design = np.concatenate([scores, np.ones_like(scores)])
    observed = np.concatenate([(scores * truth).sum(axis=1), truth.sum(axis=1)])
    penalty = np.repeat([slope_deviation**-2, 1e-9], k)
    floor = np.repeat([least_slope, -np.inf], k)
    same_class, ridge = np.tile(np.eye(k), (2, 2)), np.diag(penalty + 1e-6)

    def evaluate(theta: Array) -> tuple[float, Array]:
        logits = scores * theta[:k, None] + theta[k:, None]
        top = logits.max(axis=0)
        shares = np.exp(logits - top)
        total = shares.sum(axis=0)
        loss = (top + np.log(total)) @ mass - observed @ theta + penalty @ theta**2 / 2
        shares /= total
        return loss, np.concatenate([shares, shares])

    theta = np.concatenate([np.full(k, max(0.5, least_slope)), np.log(observed[k:] / mass.sum())])
    loss, shares = evaluate(theta)
    for _ in range(60):
        expected = design * shares
        weighted = expected * mass
        gradient = weighted.sum(axis=1) - observed + penalty * theta
        hessian = same_class * (weighted @ design.T) - weighted @ expected.T + ridge
        free = (theta > floor) | (gradient < 0)
        step = np.zeros(2 * k)
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if step @ gradient < 1e-9:
            break
        for halvings in range(30):
            trial = np.maximum(theta - step / 2**halvings, floor)
            trial_loss, trial_shares = evaluate(trial)
            if trial_loss <= loss:
                theta, loss, shares = trial, trial_loss, trial_shares
                break
    return theta[:k], theta[k:]
