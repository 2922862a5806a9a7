"""The kind ``fuser``, and the one function that runs any of them."""

from collections.abc import Iterable
from typing import Any, ClassVar

import attrs

from claret import Array, Component, InputError, create
from claret_fusion.fusion import Fusion
from claret_fusion.panel import Panel
from claret_fusion.votes import Votes


class Fuser(Component):
    """Implement `fuse_votes`, which then serves masks too, or `fuse_masks`, or both."""

    kind: ClassVar[str] = "fuser"
    uses_images: ClassVar[bool] = False
    """Whether it needs images, and returns a model that segments new ones."""

    def fuse_votes(self, votes: Votes) -> Fusion:
        raise InputError(f"{self.registered_name()} fuses masks, not a table of votes")

    def fuse_masks(self, panel: Panel) -> Fusion:
        from claret_fusion.methods.patterns import distinct_patterns

        votes, index = distinct_patterns(panel)
        return attrs.evolve(self.fuse_votes(votes), index=index, box=panel.box, shape=panel.shape)


def fuse(
    ratings: Panel | Votes | Iterable[Array], method: str | Fuser = "auto", **parameters: Any
) -> Fusion:
    """Make one labeling from several raters'.

    Args:
        ratings: A panel, a table of votes, or one label image per rater.
        method: A registered fuser's name, or an instance.
        parameters: Those of the method.

    Returns:
        The consensus with its probabilities.
    """
    fuser: Fuser = create("fuser", method) if isinstance(method, str) else method
    fuser = fuser.replace(**parameters)
    if isinstance(ratings, Votes):
        return fuser.fuse_votes(ratings)
    panel = ratings if isinstance(ratings, Panel) else Panel.of(ratings)
    if fuser.uses_images and not panel.images:
        raise InputError(f"{fuser.registered_name()} learns from images. Give one with --image")
    return fuser.fuse_masks(panel)
