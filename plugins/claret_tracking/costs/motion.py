"""The cost of positions: steps around the predicted flow, and the shape of divisions."""

import attrs
import numpy as np

from claret import Array
from claret_tracking.costs.contract import Evidence, LinkingCost, Links
from claret_tracking.costs.student import Student
from claret_tracking.movie import Movie, ball_volume

_PRIOR_DIVISIONS = 3
_DIVISION_FREEDOM = 3
_STEP_FREEDOMS = (6, 3, 12, 50)


@attrs.frozen(eq=False)
class MotionCosts:
    """Densities of positions, each against the density of cells around the target."""

    step: Student
    restlessness: Array
    """The factor on each detection's variance."""
    midpoint: Student
    separation: Student
    """Of the log of the sisters' distance, around `log_separation`."""
    log_separation: Array
    log_room: Array

    def moves(self, links: Links) -> Array:
        widening = self.restlessness[links.source] * links.elapsed
        return np.asarray(self.step.cost(links.residual, widening) - self.log_room[links.target])

    def divisions(self, first: Links, second: Links) -> Array:
        """The daughters lie on either side of where the mother would be, in any direction."""
        elapsed, axes = (first.elapsed + second.elapsed) / 2, first.residual.shape[1]
        middle = (first.residual + second.residual) / 2
        apart = _log_distance(first, second)
        unusual = (apart - self.log_separation[first.source])[:, None]
        sphere = np.log(axes * ball_volume(axes) / 2) + axes * np.maximum(
            apart, self.log_separation[first.source] - 1
        )
        return np.asarray(
            self.midpoint.cost(middle, self.restlessness[first.source] * elapsed)
            + self.separation.cost(unusual, elapsed)
            + sphere
            - self.log_room[first.target]
            - self.log_room[second.target]
        )


@attrs.frozen
class Motion(LinkingCost):
    """Student-t steps with a scale per axis and frame; a division's midpoint and separation."""

    def fit(self, evidence: Evidence) -> MotionCosts:
        movie, moves, (first, second) = evidence.movie, evidence.moves, evidence.daughters
        axes = movie.positions.shape[1]
        typical = np.sqrt(np.median(moves.residual**2)) if len(moves.source) else 0.1
        sample = moves.residual[:: len(moves.source) // 10_000 + 1]
        fits = [Student.fit(sample, freedom, 2 * typical + 1e-3) for freedom in _STEP_FREEDOMS]
        step = min(fits, key=lambda fit: fit.cost(sample).sum())
        step = attrs.evolve(step, scale=np.maximum(step.scale, _rounding(movie)))
        restlessness = _restlessness(movie, moves, step)
        middle = (first.residual + second.residual) / 2
        middle /= np.sqrt(restlessness[first.source])[:, None]
        midpoint = Student.fit(middle, _DIVISION_FREEDOM, 1.5 * step.scale, _PRIOR_DIVISIONS)
        apart = _log_distance(first, second)
        expected = _expected_separation(movie, first.source, apart, step)
        unusual = (apart - expected[first.source])[:, None]
        separation = Student.fit(unusual, _DIVISION_FREEDOM, 0.6, _PRIOR_DIVISIONS)
        log_room = axes * np.log(movie.spacing)
        return MotionCosts(step, restlessness, midpoint, separation, expected, log_room)


def _log_distance(first: Links, second: Links) -> Array:
    between = first.residual - second.residual
    return np.asarray(np.log(np.einsum("ij,ij->i", between, between) + 1e-8) / 2)


def _rounding(movie: Movie) -> Array:
    """The error of positions that lie on a grid, such as whole slices."""
    grid = [np.diff(np.unique(axis[:5000])).min(initial=0.3) for axis in movie.positions.T]
    return np.asarray(np.divide(grid, 3))


def _restlessness(movie: Movie, moves: Links, step: Student) -> Array:
    """How much more than usual the cells of each detection's frame stray from the prediction."""
    if not len(moves.source):
        return np.ones(len(movie.frame))
    strayed = np.log(step.squared(moves.residual) + 0.3)
    strayed -= np.median(strayed)
    counts = np.bincount(movie.frame[moves.source], minlength=movie.n_frames)
    chance = np.pi / 2 * strayed.var()  # the variance of a median, times the count
    real = np.average(movie.medians(moves.source, strayed) ** 2, weights=counts)
    real -= chance * np.count_nonzero(counts) / counts.sum()
    by_frame = movie.medians(moves.source, strayed, weight=chance / max(real, 0.02))
    return np.asarray(np.exp(by_frame)[movie.frame])


def _expected_separation(movie: Movie, mothers: Array, apart: Array, step: Student) -> Array:
    """The log distance of sisters, which in an embryo shrinks as the cells come closer."""
    spacing = movie.medians(np.arange(len(movie.frame)), np.log(movie.spacing))[movie.frame]
    guess = np.log(min(0.8, 12 * step.scale.mean()))
    if not len(mothers):
        return np.asarray(guess + spacing / 2)
    level = (len(apart) * np.median(apart) + guess) / (len(apart) + 1)
    spacing -= np.median(spacing[mothers])
    x, y = spacing[mothers], np.clip(apart - level, -1, 1)
    return np.asarray(level + np.clip((x @ y + 0.1) / (x @ x + 0.2), 0, 1) * spacing)
