"""Hybrid models 3 and 4 (Kaster 2011, section 3.4.1): each rater weighs the features differently.

    rater r's y ~ N(v_rᵀφ, 1 / λ_r),    v_r ~ N(w, I / λ_v),    w ~ N(0, I / λ_w)

The consensus depends on the votes only through w. The isotropic priors need standardized features
and clipped distances: without them the inference ends at a probability of ½ everywhere.
"""

import attrs
import numpy as np

from claret import Array
from claret.runtime import check_abort
from claret_fusion.methods.binary_problems import BinaryFuser, BinaryProblem, BinarySolution
from claret_fusion.methods.factors import GammaPrecision, Weights
from claret_fusion.methods.logistic import calibrated
from claret_fusion.methods.observation_models import Scores, as_distances, as_votes


def infer(features: Array, y: Scores, iterations: int) -> tuple[Array, tuple[float, ...]]:
    """The mean of w, and the evidence bounds."""
    raters, size = len(y.rated), features.shape[1]
    grams = [(features.T * rated) @ features for rated in y.rated]
    noise, spread, of_weights = (
        GammaPrecision(np.zeros(raters), np.zeros(raters)),
        GammaPrecision(),
        GammaPrecision(),
    )
    w, bounds = Weights(np.zeros(size), np.eye(size)), []
    for _ in range(iterations):
        check_abort()
        own = [
            Weights.solve(precision * gram, spread.mean, precision * shift + spread.mean * w.mean)
            for precision, gram, shift in zip(
                noise.mean, grams, (y.rated * y.mean) @ features, strict=True
            )
        ]
        means = np.array([v.mean for v in own])
        w = Weights.solve(
            raters * spread.mean * np.eye(size), of_weights.mean, spread.mean * means.sum(axis=0)
        )
        of_weights = GammaPrecision(size, w.squares())
        spread = GammaPrecision(
            raters * size, sum(v.squares(w.mean) + np.trace(w.covariance) for v in own)
        )

        expected = means @ features.T
        y = y.updated(expected, noise.mean)
        uncertainty = [np.vdot(gram, v.covariance) for gram, v in zip(grams, own, strict=True)]
        noise = GammaPrecision(y.rated.sum(axis=1), y.squares(expected, 0.0) + uncertainty)

        entropy = sum(v.entropy() for v in (w, *own))
        bounds.append(entropy + sum(f.bound() for f in (y, noise, spread, of_weights)))
    return w.mean, tuple(bounds)


@attrs.frozen
class Hybrid3(BinaryFuser):
    """y is the signed distance to the rater's outline."""

    def scores(self, problem: BinaryProblem) -> Scores:
        return as_distances(problem)

    def solve(self, problem: BinaryProblem) -> BinarySolution:
        w, bounds = infer(problem.features, self.scores(problem), self.iterations)
        return BinarySolution(None, calibrated(problem, w, problem.shares()), bounds)


@attrs.frozen
class Hybrid4(Hybrid3):
    """y is the log odds of the rater's vote."""

    def scores(self, problem: BinaryProblem) -> Scores:
        return as_votes(problem)
