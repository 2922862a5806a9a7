"""The contract of linking costs, the kind that this plugin opens."""

from abc import abstractmethod
from typing import ClassVar, Protocol

import attrs

from claret import Array, Component
from claret_tracking.lineage import Lineage
from claret_tracking.movie import Movie


@attrs.frozen(eq=False)
class Links:
    """Links from the rows `source` of a movie to the rows `target`."""

    source: Array
    target: Array
    elapsed: Array
    """The time between the two, in frames."""
    residual: Array
    """(links, axes): the target's position less the one that was predicted for the source."""

    def take(self, which: Array) -> "Links":
        """The links with these indices."""
        return Links(*(each.take(which, axis=0) for each in attrs.astuple(self, recurse=False)))


@attrs.frozen(eq=False)
class Evidence:
    """What the last pass found, to learn from. The first pass has found no divisions.

    Attributes:
        movie: The detections in order of time.
        lineage: The last pass's links among them.
    """

    movie: Movie
    lineage: Lineage
    moves: Links
    """Moves from one frame to the next."""
    daughters: tuple[Links, Links]
    """The two links of each division whose daughters both live on."""


class Costs(Protocol):
    """−log of how much likelier an event makes its targets than being unrelated cells would.

    0 says nothing, and the costs of all linking costs add up.
    """

    def moves(self, links: Links) -> Array:
        """The cost of each link as a move."""

    def divisions(self, first: Links, second: Links) -> Array:
        """The cost of each pair of links, which share their source, as a division."""


class LinkingCost(Component):
    """One kind of evidence on which detections are the same cell, or mother and daughter."""

    kind: ClassVar[str] = "linking-cost"

    @abstractmethod
    def fit(self, evidence: Evidence) -> Costs:
        """Learn from the last pass. The result must be picklable."""
