"""The watershed and the distance transform. A 2D image is a volume of one slice."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret.runtime import kernel, parallel_runs

_VOXELS_AT_ONCE = 2**19


def as_volume(values: Array) -> Array:
    return np.ascontiguousarray(values).reshape(-1, *values.shape[-2:])


def steps_3d(spacing: Sequence[float]) -> Array:
    """The spacing of `as_volume`."""
    return np.array([1.0, *spacing][-3:], float)


def steepest_ascent(height: Array, inside: Array, spacing: Sequence[float]) -> tuple[Array, Array]:
    """Label each voxel `inside` by the maximum that steepest ascent leads to.

    Returns labels from 1, and the flat index of each label's maximum. This watershed is local, so
    that overlapping blocks agree on it.
    """
    uphill = np.empty(height.size, np.int32)
    arrays, width = (as_volume(height), as_volume(inside), steps_3d(spacing)), height.shape[-1]
    parallel_runs(
        lambda lines: _point_uphill(*arrays, lines.start, lines.stop, uphill),
        height.size // width,
        _VOXELS_AT_ONCE // width,
    )
    labels = np.zeros(height.size, np.int32)
    maxima = np.flatnonzero(uphill == np.arange(height.size, dtype=np.int32))
    labels[maxima] = np.arange(1, len(maxima) + 1)
    _follow(uphill, labels)
    return labels.reshape(height.shape), maxima


def distance_transform(mask: Array, spacing: Sequence[float]) -> Array:
    """The Euclidean distance to the nearest voxel outside the mask, one axis after the other.

    SciPy's is several times slower, which would slow the threshold method of large volumes by a
    quarter, and it holds three index arrays and float64 copies of a block.
    """
    squares = np.where(mask, np.float32(1e30), np.float32(0))
    for axis, step in enumerate(spacing):
        lines = squares.reshape(int(np.prod(mask.shape[:axis])), mask.shape[axis], -1)
        squares = _nearest_along(lines, float(step)).reshape(mask.shape)
    return np.asarray(np.sqrt(np.minimum(squares, np.float32(1e24))))


@kernel
def _point_uphill(
    height: Array, inside: Array, steps: Array, start: int, stop: int, uphill: Array
) -> None:
    """Each voxel's steepest of 26 neighbors. On a plateau the last one wins: there is no loop."""
    slices, rows, columns = height.shape
    nearness = np.zeros((3, 3, 3))
    for k, j, i in np.ndindex(3, 3, 3):
        square = ((k - 1) * steps[0]) ** 2 + ((j - 1) * steps[1]) ** 2 + ((i - 1) * steps[2]) ** 2
        nearness[k, j, i] = square**-0.5 if square else 0
    for line in range(start, stop):
        z, y = divmod(line, rows)
        for x in range(columns):
            best, steepest = -1, 0.0
            if inside[z, y, x]:
                for k in range(max(z - 1, 0), min(z + 2, slices)):
                    for j in range(max(y - 1, 0), min(y + 2, rows)):
                        for i in range(max(x - 1, 0), min(x + 2, columns)):
                            rise = height[k, j, i] - height[z, y, x]
                            slope = rise * nearness[k - z + 1, j - y + 1, i - x + 1]
                            if slope >= steepest and inside[k, j, i]:
                                best, steepest = (k * rows + j) * columns + i, slope
            uphill[line * columns + x] = best


@kernel
def _follow(uphill: Array, labels: Array) -> None:
    for start in range(len(uphill)):
        if uphill[start] >= 0:
            end = start
            while labels[end] == 0:
                end = uphill[end]
            voxel = start
            while labels[voxel] == 0:
                labels[voxel] = labels[end]
                voxel = uphill[voxel]


@kernel
def _nearest_along(squares: Array, step: float) -> Array:
    """out[i] = min over j of squares[j] + (step (i − j))², along the middle axis."""
    out = squares.copy()
    before, length, after = squares.shape
    for a, i, b in np.ndindex(before, length, after):
        best, offset = squares[a, i, b], 1
        while offset < length and (offset * step) ** 2 < best:
            if i >= offset:
                best = min(best, squares[a, i - offset, b] + (offset * step) ** 2)
            if i + offset < length:
                best = min(best, squares[a, i + offset, b] + (offset * step) ** 2)
            offset += 1
        out[a, i, b] = best
    return out
