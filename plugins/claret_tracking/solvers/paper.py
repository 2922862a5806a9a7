"""The integer program of Kaster (2011), section 4.5, solved exactly as an assignment problem."""

import itertools

import attrs
import numpy as np

from claret import Array, Component, parameter
from claret.runtime import parallel_map
from claret_tracking.lineage import Detections, Lineage
from claret_tracking.neighbors import nearest
from claret_tracking.solvers.assignment import assign


@attrs.frozen
class PaperTracker(Component):
    """Links each frame to the next. The defaults are the thesis's, in voxel lengths."""

    neighbors: int = parameter(6, "A child is among this many nearest", minimum=1, maximum=64)
    max_distance: float = parameter(35.0, "The longest link", above=0)
    split: float = parameter(100.0, "The cost of a split, beyond its two moves", minimum=0)
    appearance: float = parameter(10000.0, "The cost of an appearance", minimum=0)
    disappearance: float = parameter(10000.0, "The cost of a disappearance", minimum=0)

    def track(self, detections: Detections) -> Lineage:
        """The lineage. Nothing is linked across an empty frame."""
        frames = detections.frames()
        pairs = {
            now: (frames[before], frames[now])
            for before, now in itertools.pairwise(frames)
            if now - before < 1.5 * detections.interval
        }
        parent = np.full(len(detections), -1)
        shared = self, detections.positions
        for now, parents in parallel_map(_link_rows, pairs, shared, "Linking").items():
            parent[frames[now]] = parents
        return Lineage(detections, parent)

    def link(self, before: Array, after: Array) -> Array:
        """For each position `after`, the index of its parent `before`, or -1.

        A split costs its two moves plus a constant (eq. 4.5). So each parent gets two slots:
        filling the first saves a disappearance, and filling the second costs a split.
        """
        distance, child = nearest(after, before, self.neighbors)
        source, rank = np.nonzero(distance < self.max_distance)
        move = distance[source, rank] ** 2 - self.appearance
        slot = assign(
            np.tile(child[source, rank], 2),
            np.concatenate([2 * source, 2 * source + 1]),
            np.concatenate([move - self.disappearance, move + self.split]),
            (len(after), 2 * len(before)),
        )
        return slot // 2


def _link_rows(
    pair: tuple[Array, Array], shared: tuple[PaperTracker, Array], rng: np.random.Generator
) -> Array:
    (before, after), (tracker, positions) = pair, shared
    parent = tracker.link(positions[before], positions[after])
    return np.where(parent >= 0, before[parent], -1)
