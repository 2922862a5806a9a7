"""Logistic regression under the prior w ~ N(0, I), and the two baselines that are only that."""

import attrs
import numpy as np

from claret import Array, fit_logistic
from claret_fusion.methods.binary_problems import BinaryFuser, BinaryProblem, BinarySolution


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
