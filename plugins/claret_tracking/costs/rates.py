"""How often cells divide, come, go and are missed, and how often detections are spurious."""

import attrs
import numpy as np

from claret import Array
from claret_tracking.lineage import Lineage
from claret_tracking.movie import Movie

_PRIOR_DETECTIONS = 100


@attrs.frozen
class Rates:
    """Probabilities per detection. The defaults are the first pass's guess."""

    division: float = 0.02
    missed: float = 0.03
    spurious: float = 0.02
    appearance: float = 0.002
    disappearance: float = 0.002
    entering: float = 0.002
    leaving: float = 0.002
    """These two are appearance and disappearance at the edge of the field, where cells cross it."""

    @classmethod
    def of(cls, movie: Movie, lineage: Lineage) -> "Rates":
        """The rates in a lineage, drawn toward the defaults where it is small."""
        linked, alone, frame = lineage.parent >= 0, lineage.isolated, movie.frame
        inner, edge = (frame > 1) & (frame < movie.n_frames - 2) & ~alone, movie.at_edge
        prior, born, dies = cls(), ~linked, lineage.children == 0
        births = _rate(born[inner], prior.appearance)
        deaths = _rate(dies[inner], prior.disappearance)
        return cls(
            division=_rate((lineage.children == 2)[lineage.children > 0], prior.division),
            missed=_rate((frame - frame[lineage.parent] > 1)[linked], prior.missed),
            spurious=_rate(alone, prior.spurious),
            appearance=_rate(born[inner & ~edge], births),
            disappearance=_rate(dies[inner & ~edge], deaths),
            entering=_rate(born[inner & edge], births),
            leaving=_rate(dies[inner & edge], deaths),
        )

    def ends(self, movie: Movie) -> tuple[Array, Array]:
        """Each detection's weight of having no parent, and of having no child.

        Near the movie's ends, the cell may just have been missed in the frames that remain.
        """
        before, after = movie.frame, movie.n_frames - 1 - movie.frame
        birth = np.where(movie.at_edge, max(self.entering, self.appearance), self.appearance)
        death = np.where(movie.at_edge, max(self.leaving, self.disappearance), self.disappearance)
        return birth + self.missed**before, death + self.missed**after


def _rate(happened: Array, prior: float) -> float:
    total = happened.sum() + _PRIOR_DETECTIONS * prior
    return min(float(total / (len(happened) + _PRIOR_DETECTIONS)), 0.5)
