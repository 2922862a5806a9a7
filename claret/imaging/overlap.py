"""How well two binary masks agree."""

from collections.abc import Sequence

import numpy as np

from claret.base.data import Array


def dice(one: Array, other: Array) -> float:
    """2 |A ∩ B| / (|A| + |B|) of the masks `one` and `other`; 1 if both are empty."""
    total = np.count_nonzero(one) + np.count_nonzero(other)
    return float(2 * np.count_nonzero(np.logical_and(one, other)) / total) if total else 1.0


def hausdorff(one: Array, other: Array, spacing: Sequence[float] | None = None) -> float:
    """The farthest that a voxel of either mask lies from the other; infinite if one is empty.

    Args:
        one: A mask.
        other: A mask of the same shape.
        spacing: The voxel size along each axis, whose unit the result has; by default 1.
    """
    from scipy import ndimage

    one, other = one.astype(bool), other.astype(bool)
    if not (one.any() and other.any()):
        return np.inf if one.any() or other.any() else 0.0
    (box,) = ndimage.find_objects((one | other).astype(np.uint8))
    pairs = ((one[box], other[box]), (other[box], one[box]))
    return float(max(ndimage.distance_transform_edt(~to, spacing)[of].max() for of, to in pairs))
