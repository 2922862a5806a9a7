"""Motion prediction: where each cell will be, judged by its neighbors and by its own past."""

import numpy as np

from claret import Array
from claret.runtime import kernel, parallel_each, parallel_map
from claret_tracking.lineage import Lineage
from claret_tracking.movie import NEIGHBORS, Movie
from claret_tracking.neighbors import nearest

_PROBES = 400
_MOST_TO_LEARN_FROM = 20_000
_RIDGE = 5
"""The pull of the regression's weights toward 0, in cells."""


def first_links(movie: Movie) -> Lineage:
    """A start that needs no scale: mutual nearest neighbors, with a shift of the stage undone."""
    frames = np.split(movie.positions, movie.starts[1:-1])
    pairs = {f: (frames[f - 1], frames[f]) for f in range(1, movie.n_frames)}
    parent = np.full(len(movie.frame), -1)
    for f, found in parallel_map(_mutual_neighbors, pairs, None).items():
        parent[movie.rows(f)] = np.where(found >= 0, found + movie.starts[f - 1], -1)
    return Lineage(movie.detections, parent)


def predict_steps(movie: Movie, lineage: Lineage) -> Array:
    """Each detection's expected step to the next frame, which never rests on its own step.

    It is a regression on the mean steps of the whole frame and of two rings of neighbors, and on
    how the cell's last step differed from these, which for a newborn is its way from the mother.
    What predicts nothing gets no weight.
    """
    child = np.flatnonzero(lineage.parent >= 0)
    source = lineage.parent[child]
    steps = np.zeros_like(movie.positions)
    np.add.at(steps, source, movie.positions[child] - movie.positions[source])
    steps /= np.maximum(lineage.children, 1)[:, None]
    known = lineage.children > 0
    known[source[movie.frame[child] - movie.frame[source] > 1]] = False
    steps[~known] = 0
    totals, counts = (np.add.reduceat(each, movie.starts[:-1]) for each in (steps, 1.0 * known))
    drift = (totals[movie.frame] - steps) / np.maximum(counts[movie.frame] - known, 1)[:, None]
    near, wide = parallel_each(
        lambda k: _local_flow(movie.neighbors, k, steps, known, drift), (5, NEIGHBORS)
    )
    last = movie.positions - (movie.positions + drift + wide)[lineage.parent]
    last *= ((lineage.parent >= 0) & known[lineage.parent])[:, None]
    own = last * lineage.continues[:, None]
    terms = np.stack([drift, near, wide, own, last - own], axis=-1)
    sample = np.flatnonzero(known)[:: max(1, known.sum() // _MOST_TO_LEARN_FROM)]
    weights = _regress(terms[sample], steps[sample])
    return np.asarray(terms.reshape(-1, len(weights)) @ weights).reshape(steps.shape)


def _regress(terms: Array, steps: Array) -> Array:
    """Ridge regression that gives little weight to the cells that it predicts worst."""
    if not steps.any():
        return np.zeros(terms.shape[-1])
    trust = np.ones(len(steps))
    for _ in range(3):
        weighted = (terms * trust[:, None, None]).reshape(-1, terms.shape[-1]).T
        gram = weighted @ terms.reshape(-1, terms.shape[-1])
        gram += np.diag(np.diag(gram) * _RIDGE / len(steps) * [0, 1, 1, 1, 1] + 1e-12)
        weights: Array = np.linalg.solve(gram, weighted @ steps.ravel())
        error = ((steps - terms @ weights) ** 2).sum(axis=1)
        trust = 1 / (1 + error / (4 * np.median(error) + 1e-12))
    return weights


@kernel
def _local_flow(neighbors: Array, k: int, steps: Array, known: Array, drift: Array) -> Array:
    """The mean step of the `k` nearest neighbors, beyond the frame's drift."""
    means = np.zeros_like(steps)
    for row in range(len(steps)):
        count = 0.5
        for other in neighbors[row, :k]:
            if other >= 0 and known[other]:
                count += 1
                for axis in range(steps.shape[1]):
                    means[row, axis] += steps[other, axis] - drift[row, axis]
        for axis in range(steps.shape[1]):
            means[row, axis] /= count
    return means


def _mutual_neighbors(pair: tuple[Array, Array], shared: None, rng: np.random.Generator) -> Array:
    before, after = pair
    before = before + _stage_shift(before, after)
    parent, child = nearest(before, after, 1)[1][:, 0], nearest(after, before, 1)[1][:, 0]
    return np.where(child[parent] == np.arange(len(after)), parent, -1)


def _stage_shift(before: Array, after: Array) -> Array:
    """The most common offset from a cell to those around it, if it fits far better than none."""
    probes = before[:: -(-len(before) // _PROBES)]
    distance, index = nearest(after, probes, 24)
    still = np.median(distance[:, 0])
    if len(probes) < 8 or still < 0.25:
        return np.zeros(before.shape[1])
    centered = nearest(after, probes + after.mean(axis=0) - before.mean(axis=0), 8)[1]
    offsets = np.concatenate([after[each] - probes[:, None] for each in (index, centered)], axis=1)
    offsets = offsets[:: -(-len(probes) // 60)].reshape(-1, before.shape[1])
    crowding, crowd = nearest(offsets, offsets, min(len(probes) // 2, 20))
    shift: Array = offsets[crowd[crowding[:, -1].argmin()]].mean(axis=0)
    moved = np.median(nearest(after, probes + shift, 1)[0])
    return shift if moved < 0.7 * still else np.zeros_like(shift)
