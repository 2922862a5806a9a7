"""Logistic regression, and the two baselines that are no more than that."""

import attrs
import numpy as np
from scipy.special import expit

from claret import Array
from claret.runtime import check_abort
from claret_fusion.methods.binary_problems import BinaryFuser, BinaryProblem, BinarySolution


def fit_logistic(
    features: Array, targets: Array, weights: Array, start: Array | None = None
) -> Array:
    """The most probable w for soft targets under w ~ N(0, I), by Newton's method."""

    def loss(w: Array) -> float:
        scores = features @ w
        return float(weights @ (np.logaddexp(0, scores) - targets * scores) + w @ w / 2)

    w = np.zeros(features.shape[1]) if start is None else start
    current = loss(w)
    for _ in range(100):
        check_abort()
        chance = expit(features @ w)
        gradient = (weights * (chance - targets)) @ features + w
        scaled = features * np.sqrt(weights * chance * (1 - chance))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.eye(len(w)), gradient)
        if step @ gradient < 1e-8 * (1 + current):
            break
        while (trial := loss(w - step)) > current:
            step /= 2
        w, current = w - step, trial
    return w


def calibrated(problem: BinaryProblem, w: Array, targets: Array) -> Array:
    """A score's weights as one logistic model, with the slope and intercept that suit `targets`.

    A distance is no log odds, and its zero level depends on the share of background among the rows.
    """
    line = np.column_stack([problem.features @ w, problem.features[:, -1]])
    slope, intercept = fit_logistic(line, targets, problem.weights * problem.rated().any(axis=0))
    return np.append(slope * w[:-1], slope * w[-1] + intercept)[None]


def fit_shares(problem: BinaryProblem) -> Array:
    """The regression on each voxel's share of the votes."""
    weights = problem.weights * problem.rated().mean(axis=0)
    return fit_logistic(problem.features, problem.shares(), weights)


@attrs.frozen
class SoftLabels(BinaryFuser):
    """LRS: one regression on the share of the votes."""

    def solve(self, problem: BinaryProblem) -> BinarySolution:
        return BinarySolution(None, fit_shares(problem)[None])


@attrs.frozen
class Averaged(BinaryFuser):
    """ALR: one regression per rater, and the mean of their probabilities."""

    def solve(self, problem: BinaryProblem) -> BinarySolution:
        start, raters = fit_shares(problem), zip(problem.votes(), problem.rated(), strict=True)
        fits = [
            fit_logistic(problem.features, votes, problem.weights * rated, start)
            for votes, rated in raters
        ]
        return BinarySolution(None, np.array(fits))
