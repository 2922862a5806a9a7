"""Links among cells in contact, which are decided by least squared distance alone.

Cells that touch push and drag each other, and one wrong link there spoils the predicted steps that
follow. Heavy tails then favor a wrong pairing with one perfect step and one wild one. The pairing
of least squared distances rests on no prediction: a shift that the cells share does not change it.
"""

import numpy as np

from claret import Array
from claret_tracking.lineage import DOUBTFUL, Lineage
from claret_tracking.movie import Movie
from claret_tracking.neighbors import nearest
from claret_tracking.solvers.assignment import assign

_CONTACT = 3.0
"""In usual steps beyond the frame's drift: a cell with a neighbor this close is in contact."""
_CROWDED = 0.6
"""In cell spacings. Neighbors that are farther apart are the ordinary crowd, and no contact."""
_RIVALS = 6


def settle_contacts(movie: Movie, lineage: Lineage) -> Lineage:
    """Pair the doubtful links of cells in contact anew. Each cell keeps its number of children."""
    assert lineage.confidence is not None
    parent, positions = lineage.parent.copy(), movie.positions
    child = np.flatnonzero((parent >= 0) & (movie.frame - movie.frame[parent] == 1))
    if not len(child):
        return lineage
    steps = positions[child] - positions[parent[child]]
    drift = np.column_stack([movie.medians(child, each) for each in steps.T])[movie.frame]
    reach = min(_CONTACT * np.median(np.linalg.norm(steps - drift[child], axis=1)), _CROWDED)
    apart = np.linalg.norm(positions - positions[movie.neighbors[:, 0]], axis=1)
    touches = (apart < reach) & (movie.neighbors[:, 0] >= 0)
    child = child[
        (lineage.confidence[child] < DOUBTFUL) & (touches[child] | touches[parent[child]])
    ]
    for frame in np.unique(movie.frame[child]):
        targets = child[movie.frame[child] == frame]
        parent[targets] = _paired(positions[targets] - drift[targets], positions, parent[targets])
    return Lineage(lineage.detections, parent, lineage.confidence)


def _paired(ends: Array, positions: Array, sources: Array) -> Array:
    """The source of each end. Its present one is among the choices, so that each gets one."""
    count = len(sources)
    choices = np.column_stack([nearest(positions[sources], ends, _RIVALS)[1], np.arange(count)])
    rows, columns = np.divmod(np.unique(np.arange(count)[:, None] * count + choices), count)
    squares = np.square(ends[rows] - positions[sources[columns]]).sum(axis=1)
    return np.asarray(sources[assign(rows, columns, squares - squares.sum() - 1, (count, count))])
