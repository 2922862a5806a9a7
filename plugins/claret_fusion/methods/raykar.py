"""The model of Raykar et al. (2009), by variational inference.

t ~ Ber(σ(wᵀφ)),    w ~ N(0, I / λ_w),    rater r's vote ~ Ber(confusion[r, t])
"""

import attrs
import numpy as np
from scipy.special import entr, expit

from claret import parameter
from claret.runtime import check_abort
from claret_fusion.methods.binary_problems import BinaryFuser, BinaryProblem, BinarySolution
from claret_fusion.methods.factors import (
    GammaPrecision,
    Weights,
    logistic_bound,
    logistic_curvature,
)
from claret_fusion.methods.logistic import fit_shares
from claret_fusion.methods.staple import confusion_posterior


@attrs.frozen
class Raykar(BinaryFuser):
    right: float = parameter(
        10.0, "Right votes that each rater is credited with per class", above=0
    )
    wrong: float = parameter(2.0, "Wrong votes", above=0)

    def solve(self, problem: BinaryProblem) -> BinarySolution:
        features, weights, yes = problem.features, problem.weights, problem.votes()
        said = np.stack([problem.rated() - yes, yes], axis=1)  # (raters, given, rows)
        truth, shrinkage, bounds = problem.shares(), GammaPrecision(), []
        squares = (features @ fit_shares(problem)) ** 2
        for _ in range(self.iterations):
            check_abort()
            scaled = features * np.sqrt(weights * logistic_curvature(squares))[:, None]
            w = Weights.solve(scaled.T @ scaled, shrinkage.mean, weights * (truth - 0.5) @ features)
            shrinkage, scores = GammaPrecision(len(w.mean), w.squares()), features @ w.mean
            squares = scores**2 + w.variances(features)
            counts = np.stack([said @ (weights * (1 - truth)), said @ (weights * truth)], axis=1)
            raters = confusion_posterior(counts, self.right, self.wrong)
            of_rows = logistic_bound(truth, scores, squares) + entr(truth) + entr(1 - truth)
            bounds.append(
                float(weights @ of_rows) + raters.bound() + shrinkage.bound() + w.entropy()
            )
            logs = raters.expected_log
            truth = expit(scores + np.tensordot(logs[:, 1] - logs[:, 0], said))
        return BinarySolution(truth, w.mean[None], tuple(bounds))
