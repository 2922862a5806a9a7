"""The threshold method: split the foreground, filter the segments, and grow them to their edges."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret_nuclei.segmentation.contrast import Appearance, Contrast
from claret_nuclei.segmentation.filtering import filtered
from claret_nuclei.segmentation.splitting import ball_radius, split

_EDGE = 0.42
_EDGE_3D = 0.38
"""A nucleus ends where it has fallen to this share of its brightness."""
_GROWTH = (0.5, 0.3, 0.3)
"""How far a segment may grow along z, y and x, in radii. Microscopes blur most along z."""
_FULL = 0.7
"""In radii."""


def outline(
    seen: Contrast, spacing: Sequence[float], looks: Appearance, accepted: Array | None = None
) -> Array:
    """Label the nuclei. With a classifier's `accepted` voxels, only those that it accepts."""
    labels = split(seen.foreground, seen.signal, spacing, looks.radius)
    labels = filtered(labels, seen, spacing, looks, accepted)
    reach = np.array(_GROWTH[-labels.ndim :]) * looks.radius / spacing
    edge = _EDGE if labels.ndim == 2 else _EDGE_3D
    return _grown(labels, (seen.level > edge) & ~seen.foreground, np.rint(reach).astype(int))


def with_missed(labels: Array, found: Array, spacing: Sequence[float], radius: float) -> Array:
    """Add the segments of `found` that are of full size and lie clear of all `labels`."""
    sizes = np.bincount(found.ravel())
    taken = np.bincount(found[labels > 0], minlength=len(sizes))
    missed = (taken == 0) & (ball_radius(sizes * np.prod(spacing), labels.ndim) > _FULL * radius)
    missed[0] = False
    return np.where(missed[found], labels.max() + np.cumsum(missed, dtype=np.int32)[found], labels)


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
