"""Detections in order of time, with each one's surroundings."""

import functools

import attrs
import numpy as np

from claret import Array
from claret.runtime import parallel_map
from claret_tracking.lineage import Detections
from claret_tracking.neighbors import nearest

NEIGHBORS = 14
_NEIGHBORS_FOR_DENSITY = 6
_EDGE = 0.5
"""In cell spacings."""


@attrs.frozen(eq=False)
class Movie:
    """Frames without detections are left out, and so are axes along which nothing varies."""

    detections: Detections
    """Sorted by time, which counts frames. Positions are in units of the usual `spacing`."""
    frame: Array
    starts: Array
    """Frame f has the rows from starts[f] up to starts[f + 1]."""
    neighbors: Array
    """(n, `NEIGHBORS`) rows in the same frame, the nearest first; -1 where there are too few."""
    spacing: Array
    """The side of the square or cube that each detection has to itself."""

    @classmethod
    def of(cls, detections: Detections) -> "Movie":
        """From detections that are sorted by time."""
        varies = np.ptp(detections.positions, axis=0) > 0
        varies[-1] |= not varies.any()
        positions = detections.positions[:, varies] - detections.positions[0, varies]
        _, starts, frame = np.unique(detections.t, return_index=True, return_inverse=True)
        frames = dict(enumerate(np.split(positions, starts[1:])))
        found = parallel_map(_surroundings, frames, None).values()
        neighbors, spacing = map(np.concatenate, zip(*found, strict=True))
        neighbors = np.where(neighbors >= 0, neighbors + starts[frame, None], -1).astype(np.int32)
        known = spacing > 0
        unit = np.median(spacing[known]) if known.any() else 10 * np.ptp(positions) or 1.0
        scaled = attrs.evolve(detections, positions=np.ascontiguousarray(positions / unit))
        spacing = np.where(known, spacing / unit, 1)
        return cls(scaled, frame, np.append(starts, len(frame)), neighbors, spacing)

    @property
    def positions(self) -> Array:
        return self.detections.positions

    @property
    def times(self) -> Array:
        """Each frame's time."""
        return np.asarray(self.detections.t[self.starts[:-1]])

    @property
    def n_frames(self) -> int:
        return len(self.starts) - 1

    @functools.cached_property
    def at_edge(self) -> Array:
        """Whether each detection is near a side of the box that holds them all."""
        low, high = self.positions.min(axis=0), self.positions.max(axis=0)
        return np.asarray(
            np.minimum(self.positions - low, high - self.positions).min(axis=1) < _EDGE
        )

    def rows(self, frame: int) -> slice:
        """The rows of one frame."""
        return slice(self.starts[frame], self.starts[frame + 1])

    def medians(self, rows: Array, values: Array, prior: float = 0, weight: float = 0) -> Array:
        """Each frame's median of the `values` of some `rows`; `prior` counts as `weight` rows."""
        order = np.argsort(self.frame[rows], kind="stable")
        counts = np.bincount(self.frame[rows], minlength=self.n_frames)
        groups = np.split(values[order], np.cumsum(counts)[:-1])
        medians = np.array([np.median(group) if len(group) else prior for group in groups])
        return np.asarray(prior + (medians - prior) * counts / np.maximum(counts + weight, 1))


def ball_volume(dimensions: int) -> float:
    """The volume of the unit ball."""
    return float({1: 2, 2: np.pi, 3: 4 * np.pi / 3}[dimensions])


def _surroundings(points: Array, shared: None, rng: np.random.Generator) -> tuple[Array, Array]:
    distance, index = nearest(points, points, NEIGHBORS + 1)
    neighbors = np.full((len(points), NEIGHBORS), -1, np.int32)
    neighbors[:, : index.shape[1] - 1] = index[:, 1:]
    k, dimensions = min(_NEIGHBORS_FOR_DENSITY, len(points) - 1), points.shape[1]
    return neighbors, distance[:, k] * (ball_volume(dimensions) / max(k, 1)) ** (1 / dimensions)
