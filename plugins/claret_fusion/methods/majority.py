"""Majority vote."""

import attrs

from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.votes import Votes


@attrs.frozen
class Majority(Fuser):
    """A class's probability is its share of the votes."""

    def fuse_votes(self, votes: Votes) -> Fusion:
        return Fusion.of_items(votes, votes.shares())
