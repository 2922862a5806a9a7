"""How often cells divide, come, go and are missed, and how often detections are spurious."""

import attrs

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

    @classmethod
    def of(cls, movie: Movie, lineage: Lineage) -> "Rates":
        """The rates in a lineage, drawn toward the defaults where it is small."""
        linked, alone, frame = lineage.parent >= 0, lineage.isolated, movie.frame
        inner = (frame > 1) & (frame < movie.n_frames - 2)
        events = {
            "division": (lineage.children == 2)[lineage.children > 0],
            "missed": (frame - frame[lineage.parent] > 1)[linked],
            "spurious": alone,
            "appearance": ~linked[inner & ~alone],
            "disappearance": (lineage.children == 0)[inner & ~alone],
        }
        guess, weight = attrs.asdict(cls()), _PRIOR_DETECTIONS
        return cls(
            **{
                name: min((happened.sum() + weight * guess[name]) / (len(happened) + weight), 0.5)
                for name, happened in events.items()
            }
        )

    def ends(self, movie: Movie) -> tuple[Array, Array]:
        """Each detection's weight of having no parent, and of having no child.

        Near the movie's ends, the cell may just have been missed in the frames that remain.
        """
        before, after = movie.frame, movie.n_frames - 1 - movie.frame
        return self.appearance + self.missed**before, self.disappearance + self.missed**after
