"""From the probabilities of links to one lineage."""

import numpy as np

from claret import Array
from claret_tracking.assignment import assign
from claret_tracking.beliefs import Events
from claret_tracking.confidence import confidence
from claret_tracking.lineage import Lineage
from claret_tracking.movie import Movie
from claret_tracking.neighbors import nearest

_REACH = 0.8
"""How far, in cell spacings, a badly measured detection may lie from its cell's path."""
_ORPHAN = 0.5
"""Having no parent counts for this much of its probability, since it ends a lineage."""


def decide(movie: Movie, events: Events, probability: Array) -> Lineage:
    """The lineage with the most links right. Links through filled gaps have the confidence ½."""
    size = len(movie.frame)
    orphan = np.maximum(1 - np.bincount(events.target, probability, size), 0.02)
    gain = probability - _ORPHAN * orphan[events.target]
    good = np.flatnonzero(gain > 0)
    slots = np.concatenate([2 * events.source[good], 2 * events.source[good] + 1])
    slot = assign(np.tile(events.target[good], 2), slots, -np.tile(gain[good], 2), (size, 2 * size))
    parent = _fill_gaps(movie, slot // 2)
    sure = np.where(parent == slot // 2, confidence(events, probability, slot // 2), 0.5)
    return Lineage(movie.detections, parent, sure)


def _fill_gaps(movie: Movie, parent: Array) -> Array:
    """Put an unlinked detection into a gap that passes close by.

    One bad measurement spoils both of a detection's links. The model takes that for two
    independent accidents, and would rather call the cell missed and the detection spurious.
    """
    frame, positions, parent = movie.frame, movie.positions, parent.copy()
    spare = np.flatnonzero(Lineage(movie.detections, parent).isolated)
    late = np.flatnonzero((parent >= 0) & (frame - frame[parent] > 1))
    for skipped in np.unique(frame[spare]):
        here = spare[frame[spare] == skipped]
        child = late[(frame[parent[late]] < skipped) & (skipped < frame[late])]
        source = parent[child]
        share = (skipped - frame[source]) / (frame[child] - frame[source])
        path = positions[source] + share[:, None] * (positions[child] - positions[source])
        distance, index = nearest(positions[here], path, 1)
        slack = distance[:, 0] / movie.spacing[child] - _REACH
        found = assign(np.arange(len(child)), index[:, 0], slack, (len(child), len(here)))
        filled = found >= 0
        parent[here[found[filled]]], parent[child[filled]] = source[filled], here[found[filled]]
    return parent


def at_most_two_children(lineage: Lineage, sure: Array) -> Lineage:
    """Drop the least sure children of a parent to which two windows gave too many."""
    parent, sure = lineage.parent.copy(), sure.copy()
    crowd = np.flatnonzero((parent >= 0) & (lineage.children[parent] > 2))
    crowd = crowd[np.lexsort([-sure[crowd], parent[crowd]])]
    extra = crowd[2:][parent[crowd[2:]] == parent[crowd[:-2]]]
    parent[extra], sure[extra] = -1, 0
    return Lineage(lineage.detections, parent, sure)
