"""Gray morphology with boxes. Beyond the image, its edge goes on."""

from collections.abc import Sequence

import numpy as np

from claret.base.data import Array
from claret.runtime import parallel_runs

_CACHED_VOXELS = 2**18


def erosion(values: Array, reach: Sequence[int]) -> Array:
    """The least of the `values` in a box that extends `reach` voxels to each side, per axis."""
    return _extreme(values, reach, np.minimum)


def dilation(values: Array, reach: Sequence[int]) -> Array:
    """The greatest of the `values` in a box that extends `reach` voxels to each side, per axis."""
    return _extreme(values, reach, np.maximum)


def opening(values: Array, reach: Sequence[int]) -> Array:
    """The `values` without the bright parts too small for a box of `reach` voxels to each side."""
    return dilation(erosion(values, reach), reach)


def _extreme(values: Array, reach: Sequence[int], choose: np.ufunc) -> Array:
    for axis in np.flatnonzero(reach).tolist():
        values = _along(values, axis, reach[axis], choose)
    return values


def _along(values: Array, axis: int, reach: int, choose: np.ufunc) -> Array:
    """Each pass doubles the length that a voxel has seen."""
    out = np.empty(values.shape, values.dtype)
    lines = int(np.prod(values.shape[:axis])), values.shape[axis], -1
    source, target = values.reshape(lines), out.reshape(lines)
    if axis == 0:
        source, target = source.T, target.T

    def fill(run: slice) -> None:
        part, covered = source[run], 0
        while covered < reach:
            shift = min(covered + 1, reach - covered)
            before, part = part, part.copy("K")
            choose(part[:, shift:], before[:, :-shift], out=part[:, shift:])
            choose(part[:, :-shift], before[:, shift:], out=part[:, :-shift])
            covered += shift
        target[run] = part

    parallel_runs(fill, len(source), _CACHED_VOXELS // source[0].size)
    return out
