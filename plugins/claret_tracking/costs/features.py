"""The cost of sizes and intensities, which count only as far as they persist along tracks."""

import attrs
import numpy as np

from claret import Array, parameter
from claret_tracking.costs.contract import Evidence, LinkingCost, Links
from claret_tracking.costs.student import Student

_FREEDOM = 3
_TRUST = 0.6
"""Size and intensity go wrong together, and with the position, so each counts only in part."""
_FEWEST_MOVES = 20
_FEWEST_DIVISIONS = 5


@attrs.frozen(eq=False)
class PersistentFeature:
    """The model of one feature's logarithm, which is NaN where unknown."""

    values: Array
    expected: Array
    """The value that each detection is expected to have next."""
    unrelated: Array
    """The cost of each value among those of its frame."""
    change: Student
    drop: float
    """The daughters' mean less the mother's expected value."""
    sisters: Student | None
    """Of that mean and of the daughters' difference, once enough divisions are known."""

    def moves(self, links: Links) -> Array:
        change = self.values[links.target] - self.expected[links.source]
        cost = self.change.cost(change[:, None], np.sqrt(links.elapsed))
        return np.asarray(cost - self.unrelated[links.target])

    def divisions(self, first: Links, second: Links) -> Array:
        if self.sisters is None:
            return np.zeros(len(first.source))
        split = _split(self.values, self.expected, first, second) - [self.drop, 0]
        unrelated = self.unrelated[first.target] + self.unrelated[second.target]
        return np.asarray(self.sisters.cost(split) - unrelated)


@attrs.frozen(eq=False)
class FeatureCosts:
    """The sum over the features, each of which may be wrong now and then."""

    features: tuple[PersistentFeature, ...]
    outliers: float

    def moves(self, links: Links) -> Array:
        return self._total([each.moves(links) for each in self.features], links)

    def divisions(self, first: Links, second: Links) -> Array:
        return self._total([each.divisions(first, second) for each in self.features], first)

    def _total(self, costs: list[Array], links: Links) -> Array:
        total = np.zeros(len(links.source))
        for cost in costs:
            ratio = (1 - self.outliers) * np.exp(-_TRUST * cost) + self.outliers
            total -= np.log(np.where(np.isnan(ratio), 1, ratio))
        return total


@attrs.frozen
class SizeAndIntensity(LinkingCost):
    """Student-t changes of each feature's logarithm, in moves and in divisions."""

    outliers: float = parameter(0.05, "The share of values that mean nothing", above=0, maximum=1)

    def fit(self, evidence: Evidence) -> FeatureCosts:
        fitted = (_fit(values, evidence) for values in evidence.movie.detections.features.values())
        return FeatureCosts(tuple(each for each in fitted if each), self.outliers)


def _split(values: Array, expected: Array, first: Links, second: Links) -> Array:
    a, b = values[first.target], values[second.target]
    return np.column_stack([(a + b) / 2 - expected[first.source], a - b])


def _fit(raw: Array, evidence: Evidence) -> PersistentFeature | None:
    movie = evidence.movie
    values = np.log(np.where(np.isfinite(raw) & (raw > 0), raw, np.nan))
    known = np.flatnonzero(np.isfinite(values))
    moves = evidence.moves
    moves = moves.take(np.flatnonzero(np.isfinite(values[moves.source] + values[moves.target])))
    if len(moves.source) < _FEWEST_MOVES or np.ptp(values[known]) == 0:
        return None
    bleaching = movie.medians(moves.target, values[moves.target] - values[moves.source], weight=3)
    values -= np.cumsum(bleaching)[movie.frame]
    center = movie.medians(known, values[known])[movie.frame]
    deviation = values - center
    spread = Student(np.array([max(np.nanstd(deviation), 0.01)]), 2 * _FREEDOM)
    jitter = _student(values[moves.target] - values[moves.source], spread.scale / 4)
    persistence = 1 - (jitter.scale[0] / spread.scale[0]) ** 2 / 2
    if persistence < 0.5:
        return None
    earlier = np.where(evidence.lineage.continues, values[evidence.lineage.parent], np.nan)
    last = np.clip(np.nan_to_num(values - earlier), -4 * jitter.scale, 4 * jitter.scale)
    x, y = last[moves.source], last[moves.target]
    expected = center + persistence * deviation + (x @ y) / (x @ x + 1e-12) * last
    change = _student(values[moves.target] - expected[moves.source], jitter.scale)
    split = _split(values, expected, *evidence.daughters)
    split = split[np.isfinite(split).all(axis=1)]
    drop, sisters = 0.0, None
    if len(split) >= _FEWEST_DIVISIONS:
        drop = float(np.median(split[:, 0]))
        sisters = Student.fit(split - [drop, 0], _FREEDOM, spread.scale, weight=2)
    return PersistentFeature(
        values, expected, spread.cost(deviation[:, None]), change, drop, sisters
    )


def _student(changes: Array, prior: Array) -> Student:
    """No narrower than a share of the plain deviation, for values that mostly stay the same."""
    fitted = Student.fit(changes[:, None], _FREEDOM, prior)
    return attrs.evolve(fitted, scale=np.maximum(fitted.scale, changes.std() / 5))
