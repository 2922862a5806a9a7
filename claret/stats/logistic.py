"""Logistic regression by projected Newton steps."""

import numpy as np
from numpy.typing import ArrayLike

from claret.base.data import Array
from claret.runtime import check_abort

_MOST_STEPS = 100
_MOST_HALVINGS = 30
_DAMPING = 1e-6
"""Added to the Hessian's diagonal, since a constant can be added to all classes' intercepts."""


def fit_logistic(
    features: Array,
    targets: Array,
    weights: Array | None = None,
    start: ArrayLike = 0.0,
    *,
    prior_deviation: ArrayLike = 1.0,
    least: ArrayLike = -np.inf,
    offset: Array | float = 0.0,
) -> Array:
    """The most probable coefficients w of a logistic regression, under a Gaussian prior.

    Of two classes, the log odds are ``features @ w + offset``. Of several, each has its own
    features and coefficients: P(class k) ∝ exp(features[k] @ w[k]).

    Args:
        features: (rows, terms), or (classes, rows, terms). An intercept needs a column of ones.
        targets: (rows,) shares of the second class, or (rows, classes) shares that sum to 1.
        weights: (rows,) weights or counts; 1 by default.
        start: The coefficients to start from.
        prior_deviation: The prior's, for all terms or for each; ``np.inf`` for no prior.
        least: The lower bound of all coefficients, or of each term's.
        offset: (rows,) log odds that are not fitted.

    Returns:
        The (terms,) or (classes, terms) coefficients.
    """
    binary = features.ndim == 2
    design, truth = (features[None], targets[None]) if binary else (features, targets.T)
    classes, rows, terms = design.shape
    mass = np.ones(rows) if weights is None else weights
    observed = truth * mass

    def flat(values: ArrayLike) -> Array:
        return np.broadcast_to(np.asarray(values, float), (classes, terms)).ravel()

    precision, floor = flat(prior_deviation) ** -2, flat(least)

    def evaluate(w: Array) -> tuple[float, Array]:
        logits = (design @ w.reshape(classes, terms, 1))[..., 0] + offset
        top = np.maximum(logits[0], 0) if binary else logits.max(axis=0)
        shares = np.exp(logits - top)
        total = shares.sum(axis=0) + (np.exp(-top) if binary else 0)
        loss = (top + np.log(total)) @ mass - np.vdot(observed, logits) + precision @ w**2 / 2
        return loss, shares / total

    w = np.maximum(flat(start), floor)
    loss, shares = evaluate(w)
    for _ in range(_MOST_STEPS):
        check_abort()
        gradient = ((shares * mass - observed)[:, None] @ design).ravel() + precision * w
        hessian = _hessian(design, shares, mass) + np.diag(precision + _DAMPING)
        free = (w > floor) | (gradient < 0)
        step = np.zeros(len(w))
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if step @ gradient < 1e-8 * (1 + loss):
            w = np.maximum(w - step, floor)
            break
        for halvings in range(_MOST_HALVINGS):
            trial = np.maximum(w - step / 2**halvings, floor)
            trial_loss, trial_shares = evaluate(trial)
            if trial_loss <= loss:
                w, loss, shares = trial, trial_loss, trial_shares
                break
        else:
            break
    return w if binary else w.reshape(classes, terms)


def _hessian(design: Array, shares: Array, mass: Array) -> Array:
    """Xₖᵀ diag(m pₖ (δₖⱼ − pⱼ)) Xⱼ for each pair of classes k and j."""
    classes, rows, terms = design.shape
    scaled = design * np.sqrt(mass * shares * (1 - shares))[..., None]
    if classes == 1:
        return np.asarray(scaled[0].T @ scaled[0])
    across = (design.swapaxes(1, 2) * (shares * np.sqrt(mass))[:, None]).reshape(-1, rows)
    hessian = -(across @ across.T).reshape(classes, terms, classes, terms)
    hessian[range(classes), :, range(classes)] = scaled.swapaxes(1, 2) @ scaled
    return np.asarray(hessian.reshape(classes * terms, -1))
