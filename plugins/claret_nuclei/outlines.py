"""The default method: split the bright foreground, sift the segments, and grow them to their edge."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret_nuclei.contrast import Appearance, Contrast
from claret_nuclei.sifting import sifted
from claret_nuclei.splitting import split

_EDGE = 0.42
_EDGE_3D = 0.38
_GROWTH = 0.3
_GROWTH_Z = 0.5


def outline(
    seen: Contrast, spacing: Sequence[float], looks: Appearance, accepted: Array | None = None
) -> Array:
    """Label the nuclei. With a classifier's `accepted` voxels, only those that it bears out."""
    labels = split(seen.foreground, seen.signal, spacing, looks.radius)
    labels = sifted(labels, seen, spacing, looks, accepted)
    reach = np.array([_GROWTH_Z, _GROWTH, _GROWTH][-labels.ndim :]) * looks.radius / spacing
    edge = _EDGE if labels.ndim == 2 else _EDGE_3D
    return _grown(labels, (seen.level > edge) & ~seen.foreground, np.rint(reach).astype(int))


def _grown(labels: Array, room: Array, reach: Array) -> Array:
    """Spread the labels into the `room`, by up to `reach` voxels along each axis."""
    free = np.array(np.nonzero(room & (labels == 0)))
    for step in range(reach.max()):
        for axis in np.flatnonzero(reach > step):
            for direction in (-1, 1):
                beside = free.copy()
                beside[axis] = np.clip(free[axis] + direction, 0, labels.shape[axis] - 1)
                labels[tuple(free)] = found = labels[tuple(beside)]
                free = free[:, found == 0]
    return labels
