"""How the continuous models see each rater's score y: as a distance, or through a vote."""

import attrs
import numpy as np

from claret import Array
from claret_fusion.methods.binary_problems import BinaryProblem
from claret_fusion.methods.factors import LOG_2PI, logistic_bound, logistic_curvature

_FIRST_LOG_ODDS = 3.0


@attrs.frozen(eq=False)
class Scores:
    """The posterior of y, (raters, rows). As it stands, y is observed."""

    rated: Array
    mean: Array
    variance: Array | float = 0.0

    def updated(self, expected: Array, precision: Array) -> "Scores":
        """Given the model's y ~ N(expected, 1 / precision), with one precision per rater."""
        return self

    def bound(self) -> float:
        """E log p(what was seen | y) − E log q(y)."""
        return 0.0

    def squares(self, expected: Array, variance: Array | float) -> Array:
        """Each rater's sum of E (y − x)², for x with this mean and variance."""
        squares = (self.mean - expected) ** 2 + self.variance + variance
        return np.asarray(np.einsum("ij,ij->i", self.rated, squares))


@attrs.frozen(eq=False)
class HiddenScores(Scores):
    """vote ~ Ber(σ(y))."""

    votes: Array = attrs.field(kw_only=True)

    def updated(self, expected: Array, precision: Array) -> Scores:
        variance = 1 / (precision[:, None] + logistic_curvature(self.mean**2 + self.variance))
        mean = variance * (precision[:, None] * expected + self.votes - 0.5)
        return attrs.evolve(self, mean=mean, variance=variance)

    def bound(self) -> float:
        seen = logistic_bound(self.votes, self.mean, self.mean**2 + self.variance)
        return float(np.vdot(self.rated, seen + (np.log(self.variance) + 1 + LOG_2PI) / 2))


def as_distances(problem: BinaryProblem) -> Scores:
    return Scores(problem.rated().astype(float), problem.distances())


def as_votes(problem: BinaryProblem) -> Scores:
    votes = problem.votes()
    start = _FIRST_LOG_ODDS * (2 * votes - 1)
    return HiddenScores(problem.rated().astype(float), start, 1.0, votes=votes)
