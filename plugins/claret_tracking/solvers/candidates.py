"""The moves and divisions that are worth weighing. Their number per detection is bounded."""

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_tracking.costs.contract import Links
from claret_tracking.movie import Movie
from claret_tracking.neighbors import nearest

TARGETS = (10, 7, 3)
"""How many detections are considered one, two and more frames later."""
DIVISIONS = 10
"""How many pairs of these are considered as daughters."""


@attrs.frozen(eq=False)
class CandidateLinks:
    """Links sorted by source, and (divisions, 2) indices of links that share their source."""

    links: Links
    pairs: Array


def find_candidates(movie: Movie, steps: Array, frame: int, max_gap: int) -> CandidateLinks:
    """Follow the flow from one frame, over up to `max_gap` frames in which a cell was missed."""
    rows, times = movie.rows(frame), movie.times
    expected = movie.positions[rows] + steps[rows]
    targets: list[Array] = []
    residuals = []
    for later in range(frame + 1, min(frame + max_gap + 2, movie.n_frames)):
        if np.rint(times[later] - times[frame]) > max_gap + 1 and targets:
            break
        most = TARGETS[min(len(targets), len(TARGETS) - 1)]
        found = nearest(movie.positions[movie.rows(later)], expected, most)[1] + movie.starts[later]
        targets.append(found)
        residuals.append(movie.positions.take(found, axis=0) - expected[:, None])
        expected = expected + steps.take(found[:, :3], axis=0).mean(axis=1)
    target, residual = np.concatenate(targets, axis=1), np.concatenate(residuals, axis=1)
    elapsed = np.maximum(movie.detections.t[target] - times[frame], 1)
    source = np.repeat(np.arange(rows.start, rows.stop), target.shape[1])
    links = Links(source, target.ravel(), elapsed.ravel(), residual.reshape(len(source), -1))
    return CandidateLinks(links, _balanced_pairs(residual, elapsed[0], DIVISIONS))


@kernel
def _balanced_pairs(residual: Array, elapsed: Array, most: int) -> Array:
    """For each source, the pairs of targets that are close and lie best on either side of it."""
    sources, width, axes = residual.shape
    most = min(most, width * (width - 1) // 2)
    pairs = np.zeros((sources * most, 2), np.int64)
    scores = np.empty(most)
    for source in range(sources if most else 0):
        scores[:] = np.inf
        top = source * most
        for a in range(width):
            for b in range(a + 1, width):
                score = 0.0
                for axis in range(axes):
                    u, v = residual[source, a, axis], residual[source, b, axis]
                    score += (u + v) ** 2 + 0.15 * (u - v) ** 2
                score *= elapsed[a] + elapsed[b]
                place = most - 1
                if score >= scores[place]:
                    continue
                while place and score < scores[place - 1]:
                    scores[place] = scores[place - 1]
                    pairs[top + place, 0] = pairs[top + place - 1, 0]
                    pairs[top + place, 1] = pairs[top + place - 1, 1]
                    place -= 1
                scores[place] = score
                pairs[top + place, 0] = source * width + a
                pairs[top + place, 1] = source * width + b
    return pairs
