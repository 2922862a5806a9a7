"""The cost of a division for a cell of its age: one that was just born will not divide again."""

import attrs
import numpy as np

from claret import Array
from claret_tracking.costs.contract import Evidence, LinkingCost, Links

_AGES = (0.25, 0.5, 0.75, 1.0)
"""The limits of the age classes, in usual lengths of the cycle."""
_FEWEST_CYCLES = 10


@attrs.frozen(eq=False)
class CycleCosts:
    """`reluctance` is −log of how much more often than others each detection's class divides."""

    reluctance: Array

    def moves(self, links: Links) -> Array:
        return np.zeros(len(links.source))

    def divisions(self, first: Links, second: Links) -> Array:
        return np.asarray(self.reluctance[first.source])


@attrs.frozen
class CellCycle(LinkingCost):
    """Learns the rate of division by age, once whole cycles have been seen."""

    def fit(self, evidence: Evidence) -> CycleCosts:
        lineage, t = evidence.lineage, evidence.movie.detections.t
        born = lineage.spans(lineage.track)[0][lineage.track - 1]
        age, dated, divides = t - t[born] + 1, lineage.parent[born] >= 0, lineage.children == 2
        whole = dated & divides
        if whole.sum() < _FEWEST_CYCLES:
            return CycleCosts(np.zeros(len(t)))
        usual = np.median(age[whole])
        by_frame = evidence.movie.medians(np.flatnonzero(whole), age[whole])
        ends = np.unique(evidence.movie.frame[whole])
        frames = np.arange(len(by_frame))
        closeness = np.exp(-np.abs(frames[:, None] - ends) / usual) + 1e-300
        cycle = (closeness @ by_frame[ends] / closeness.sum(axis=1))[evidence.movie.frame]
        classes = np.where(dated, 1 + np.digitize(age / cycle, _AGES), 0)
        seen, expected = np.bincount(classes, divides), np.bincount(classes) * divides.mean()
        return CycleCosts(-np.log((seen + 2) / (expected + 2))[classes])
