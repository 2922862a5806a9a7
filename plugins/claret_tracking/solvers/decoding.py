"""From the probabilities of links to one lineage."""

import numpy as np

from claret import Array
from claret_tracking.lineage import Lineage
from claret_tracking.movie import Movie, ball_volume
from claret_tracking.neighbors import nearest
from claret_tracking.solvers.assignment import assign
from claret_tracking.solvers.belief_propagation import Events
from claret_tracking.solvers.confidence import confidence

_REACH = 0.8
"""How far, in cell spacings, a badly measured detection may lie from its cell's path."""
_ORPHAN = 0.5
"""Having no parent counts for this much of its probability, since it ends a lineage."""
_DIVIDING = 1.3
"""A cell gets a second child only if it is expected to have this many."""


def decide(movie: Movie, events: Events, probability: Array) -> Lineage:
    """The lineage with the most links right."""
    size = len(movie.frame)
    orphan = np.maximum(1 - np.bincount(events.target, probability, size), 0.02)
    gain = probability - _ORPHAN * orphan[events.target]
    first = np.flatnonzero(gain > 0)
    divides = np.bincount(events.source, probability, size) > _DIVIDING
    second = first[divides[events.source[first]]]
    links = np.concatenate([first, second])
    slots = np.concatenate([2 * events.source[first], 2 * events.source[second] + 1])
    parent = assign(events.target[links], slots, -gain[links], (size, 2 * size)) // 2
    return _fill_gaps(movie, parent, confidence(events, probability, parent))


def _fill_gaps(movie: Movie, parent: Array, sure: Array) -> Lineage:
    """Put unlinked detections into gaps that pass by closer than chance would have them.

    One bad measurement spoils both of a detection's links. The model takes that for two
    independent accidents, and would rather call the cell missed and the detection spurious.
    """
    frame, axes = movie.frame, movie.positions.shape[1]
    isolated = Lineage(movie.detections, parent).isolated
    late = np.flatnonzero((parent >= 0) & (frame - frame[parent] == 2))
    found = [
        _closest(movie, np.flatnonzero(isolated & (frame == f)), late[frame[late] == f + 1], parent)
        for f in np.unique(frame[isolated])
    ]
    child, spare, distance = np.hstack([np.zeros((3, 0)), *found])
    order = np.argsort(distance, kind="stable")
    by_chance = len(late) * isolated.mean() * ball_volume(axes) * distance[order] ** axes
    surplus = np.arange(1, len(order) + 1) - 2 * by_chance
    if count := int(np.argmax(np.append(0, surplus))):
        child, spare = child[order[:count]].astype(int), spare[order[:count]].astype(int)
        parent, sure = parent.copy(), sure.copy()
        parent[spare], parent[child] = parent[child], spare
        sure[spare] = sure[child] = sure[child] * (count - by_chance[count - 1]) / (count + 2)
    return Lineage(movie.detections, parent, sure)


def _closest(movie: Movie, spare: Array, child: Array, parent: Array) -> Array:
    """Rows of children, of the spare detections matched to their gaps, and of the distances."""
    halfway = (movie.positions[child] + movie.positions[parent[child]]) / 2
    distance, index = nearest(movie.positions[spare], halfway, 1)
    distance = distance[:, 0] / movie.spacing[child]
    found = assign(np.arange(len(child)), index[:, 0], distance - _REACH, (len(child), len(spare)))
    return np.stack([child, spare[found], distance])[:, found >= 0]


def with_few_children(lineage: Lineage, most: int) -> Lineage:
    """Drop the least sure children of a parent to which windows or pins gave too many."""
    assert lineage.confidence is not None
    parent, sure = lineage.parent.copy(), lineage.confidence.copy()
    crowd = np.flatnonzero((parent >= 0) & (lineage.children[parent] > most))
    crowd = crowd[np.lexsort([-sure[crowd], parent[crowd]])]
    extra = crowd[most:][parent[crowd[most:]] == parent[crowd[:-most]]]
    parent[extra], sure[extra] = -1, 0
    return Lineage(lineage.detections, parent, sure)
