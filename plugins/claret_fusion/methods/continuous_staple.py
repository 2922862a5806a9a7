"""Continuous STAPLE (Warfield et al. 2008) and hybrid models 1 and 2 (Kaster 2011, section 3.4.1).

    τ ~ N(wᵀφ, 1 / λ_τ),    rater r's y ~ N(τ + β_r, 1 / λ_r),    w, β ~ N(0, I / λ)

The object is where τ > 0. A constant could move freely between τ and the biases β, taking the
outline with it, so the biases are held to sum to zero. Without images φ = 1, and w is a mean.
"""

from typing import ClassVar

import attrs
import numpy as np
from scipy.special import ndtr

from claret import Array
from claret.runtime import check_abort
from claret_fusion.methods.binary_problems import BinaryFuser, BinaryProblem, BinarySolution
from claret_fusion.methods.factors import GammaPrecision, Weights, gaussian_entropy
from claret_fusion.methods.logistic import calibrated
from claret_fusion.methods.observation_models import Scores, as_distances, as_votes


def infer(features: Array, y: Scores, iterations: int) -> tuple[Array, Array, tuple[float, ...]]:
    """P(τ > 0) for each row, the mean of w, and the evidence bounds."""
    rated, gram, bounds = y.rated, features.T @ features, []
    counts, bias, predicted = rated.sum(axis=1), np.zeros(len(rated)), np.zeros(len(features))
    noise = GammaPrecision(np.zeros(len(rated)), np.zeros(len(rated)))
    scatter, of_biases, of_weights = GammaPrecision(0.0, 100.0), GammaPrecision(), GammaPrecision()
    for _ in range(iterations):
        check_abort()
        variance = 1 / (scatter.mean + noise.mean @ rated)
        views = noise.mean @ (rated * (y.mean - bias[:, None]))
        score = variance * (scatter.mean * predicted + views)

        w = Weights.solve(scatter.mean * gram, of_weights.mean, scatter.mean * (score @ features))
        predicted, of_weights = features @ w.mean, GammaPrecision(len(gram), w.squares())
        misfit = np.sum((score - predicted) ** 2 + variance) + np.vdot(gram, w.covariance)
        scatter = GammaPrecision(len(score), misfit)

        bias_variance = 1 / (of_biases.mean + noise.mean * counts)
        bias = bias_variance * noise.mean * np.einsum("ij,ij->i", rated, y.mean - score)
        bias -= bias_variance * bias.sum() / bias_variance.sum()
        of_biases = GammaPrecision(len(bias), np.sum(bias**2 + bias_variance))

        expected = score + bias[:, None]
        y = y.updated(expected, noise.mean)
        noise = GammaPrecision(counts, y.squares(expected, variance) + counts * bias_variance)

        entropy = gaussian_entropy(variance) + gaussian_entropy(bias_variance) + w.entropy()
        bounds.append(entropy + sum(f.bound() for f in (y, noise, scatter, of_biases, of_weights)))
    return ndtr(score / np.sqrt(variance)), w.mean, tuple(bounds)


@attrs.frozen
class ContinuousStaple(BinaryFuser):
    """y is the signed distance to the rater's outline."""

    uses_images: ClassVar[bool] = False

    def solve(self, problem: BinaryProblem) -> BinarySolution:
        posterior, _, bounds = infer(problem.features, as_distances(problem), self.iterations)
        return BinarySolution(posterior, None, bounds)


@attrs.frozen
class Hybrid1(BinaryFuser):
    """y is the signed distance to the rater's outline."""

    def scores(self, problem: BinaryProblem) -> Scores:
        return as_distances(problem)

    def solve(self, problem: BinaryProblem) -> BinarySolution:
        posterior, w, bounds = infer(problem.features, self.scores(problem), self.iterations)
        return BinarySolution(posterior, calibrated(problem, w, posterior), bounds)


@attrs.frozen
class Hybrid2(Hybrid1):
    """y is the log odds of the rater's vote."""

    def scores(self, problem: BinaryProblem) -> Scores:
        return as_votes(problem)
