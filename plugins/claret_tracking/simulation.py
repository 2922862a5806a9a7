"""Simulated lineages, and the faults that a detector adds to them."""

import numpy as np

from claret import Array
from claret_tracking.lineage import Detections, Lineage
from claret_tracking.neighbors import nearest


def simulate(
    cells: int = 100,
    frames: int = 20,
    axes: int = 3,
    *,
    spacing: float = 20,
    step: float = 1.5,
    flow: float = 3,
    persistence: float = 0,
    division: float = 0.02,
    separation: float = 12,
    leaving: float = 0.001,
    seed: int = 0,
) -> Lineage:
    """Cells that start `spacing` apart, drift in a smooth `flow`, jostle and divide.

    Each cell's own `step` per axis is heavy-tailed and keeps the share `persistence` of the last.
    `division` and `leaving` are probabilities per cell and frame. Sisters start about `separation`
    apart with half the `volume` each, and cells that come closer than that push each other away.

    The movie has so many `frames`, its positions have so many `axes`, and `seed` fixes it.
    """
    rng = np.random.default_rng(seed)
    here = _repel(rng.uniform(0, spacing * cells ** (1 / axes), (cells, axes)), separation)
    waves, phases = rng.normal(0, 0.3 / spacing, (axes, axes)), rng.uniform(0, 7, axes)
    volume, own = rng.lognormal(6, 0.25, cells), np.zeros((cells, axes))
    age, parent, first_row = np.full(cells, 9), np.full(cells, -1), 0
    history = []
    for t in range(frames):
        measured = volume * rng.lognormal(0, 0.1, len(here))
        history.append((np.full(len(here), t), here, measured, parent))
        fate = rng.random(len(here))
        children = np.where(fate < leaving, 0, 1 + ((fate > 1 - division) & (age > 4)))
        kick = step * np.sqrt(0.75 * (1 - persistence**2)) * rng.standard_t(8, here.shape)
        own = persistence * own + kick
        here = here + own + flow * np.sin(here @ waves + phases + t / 10)
        reach = rng.normal(size=here.shape)
        length = separation / 2 * rng.lognormal(0, 0.15, len(here)) * (children == 2)
        reach *= (length / np.linalg.norm(reach, axis=1))[:, None]
        source = np.repeat(np.arange(len(here)), children)
        side = np.where(np.diff(source, prepend=-1) == 0, -1, 1)[:, None]
        parent, first_row = source + first_row, first_row + len(here)
        here, own = _repel(here[source] + side * reach[source], separation), own[source]
        volume = volume[source] / children[source] * (1 + 0.7 * division)
        age = np.where(children[source] == 2, 0, age[source] + 1)
    times, positions, volumes, parents = map(np.concatenate, zip(*history, strict=True))
    return Lineage(Detections(times, positions, {"volume": volumes}), parents)


def degrade(truth: Lineage, missed: float = 0, spurious: float = 0, seed: int = 0) -> Lineage:
    """Drop the share `missed` of the detections, and add the share `spurious` of false ones.

    A child's parent becomes its nearest ancestor that remains. A false detection has the features
    of a real one in its frame and lies among that one's neighbors.

    Args:
        truth: A lineage.
        missed: From 0 to 1.
        spurious: Relative to the number of detections.
        seed: Of all that is random.
    """
    rng = np.random.default_rng(seed)
    real = truth.detections
    kept = rng.random(len(real)) >= missed
    parent = truth.bypassing(~kept).parent
    parent = np.where(parent >= 0, (np.cumsum(kept) - 1)[parent], -1)[kept]
    models = rng.integers(len(real), size=round(spurious * len(real)))
    room = np.zeros(len(real))
    for rows in real.frames().values():
        room[rows] = np.median(nearest(real.positions[rows], real.positions[rows], 2)[0][:, -1])
    seen = real.take(np.concatenate([np.flatnonzero(kept), models]))
    offsets = rng.normal(size=(len(models), real.positions.shape[1]))
    seen.positions[len(parent) :] += room[models, None] * offsets
    return Lineage(seen, np.concatenate([parent, np.full(len(models), -1)]))


def _repel(points: Array, reach: float) -> Array:
    if len(points) < 2:
        return points
    distance, index = nearest(points, points, 2)
    overlap = np.maximum(reach - distance[:, 1:], 0) / (distance[:, 1:] + 1e-9)
    return np.asarray(points + 0.4 * overlap * (points - points[index[:, 1]]))
