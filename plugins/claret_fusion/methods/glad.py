"""GLAD (Whitehill et al. 2009), by EM with Fisher scoring.

    P(rater r is right on item n) = σ(ability_r × ease_n),    ability, log ease ~ N(1, 1)

Wrong votes fall evenly on the other classes, and all classes are equally likely beforehand.
"""

import attrs
import numpy as np
from scipy.special import expit

from claret import Array, parameter
from claret.runtime import check_abort
from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.methods.factors import normalized
from claret_fusion.votes import Votes


@attrs.frozen
class Glad(Fuser):
    """Items with the same votes have the same ease, so patterns stand in for voxels exactly."""

    iterations: int = parameter(200, "At most this many", minimum=1)

    def fuse_votes(self, votes: Votes) -> Fusion:
        item, rater, weights = votes.item, votes.rater, votes.weights[votes.item]
        ability, log_ease = np.ones(len(votes.raters)), np.zeros(len(votes.items))
        posterior, others = votes.shares(), max(len(votes.classes) - 1, 1)
        for _ in range(self.iterations):
            check_abort()
            right, ease = posterior[item, votes.label], np.exp(log_ease)[item]
            ability = _scored(ability, rater, right, ability[rater] * ease, ease, weights)
            log_odds = ability[rater] * ease
            log_ease = _scored(log_ease, item, right, log_odds, log_odds, 1.0)
            log_odds = ability[rater] * np.exp(log_ease)[item]
            previous, posterior = posterior, normalized(votes.counts(log_odds + np.log(others)))
            if np.abs(posterior - previous).max() < 1e-5:
                break
        return attrs.evolve(Fusion.of_items(votes, posterior), details={"ability": ability})


def _scored(
    values: Array, owner: Array, right: Array, log_odds: Array, slope: Array, weights: Array | float
) -> Array:
    """One limited step for parameters on which each vote's log odds depend with `slope`."""
    chance = expit(log_odds)
    gradient = np.bincount(owner, weights * (right - chance) * slope, len(values)) - (values - 1)
    information = np.bincount(owner, weights * chance * (1 - chance) * slope**2, len(values)) + 1
    return np.asarray(values + np.clip(gradient / information / 2, -0.25, 0.25))
