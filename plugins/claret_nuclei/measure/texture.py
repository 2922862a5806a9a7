"""Statistical geometric features (Walker and Jackway 1996).

A nucleus is thresholded at several levels. The connected regions above and below each level are
counted and measured, and each measure is summed up over the levels.
"""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_nuclei.measure.voxels import NucleusVoxels
from claret_nuclei.segmentation.watershed import steps_3d

LEVELS = 8
_MEASURES = ("count", "size", "irregularity", "displacement", "inertia")
NAMES = tuple(
    f"sgf_{side}_{measure}_{statistic}"
    for statistic in ("mean", "sd", "max")
    for side in ("dark", "bright")
    for measure in _MEASURES
)


def texture(
    voxels: NucleusVoxels, values: Array, least: Array, most: Array, spacing: Sequence[float]
) -> Array:
    """(nuclei, `NAMES`). The features depend on neither brightness nor the spacing's unit."""
    levels = least[:, None] + np.outer((most - least) / (LEVELS + 1), np.arange(1, LEVELS + 1))
    steps = steps_3d(np.divide(spacing, np.prod(spacing) ** (1 / len(spacing))).tolist())
    tables = np.zeros((len(levels), LEVELS, 2, len(_MEASURES)))
    nuclei = voxels.places, values, voxels.sizes, voxels.boxes(), levels
    _each_nucleus(nuclei, steps, len(spacing), tables)
    rows = tables.reshape(-1, LEVELS, 2 * len(_MEASURES))
    return np.hstack([rows.mean(axis=1), rows.std(axis=1), rows.max(axis=1)])


@kernel
def _each_nucleus(nuclei: tuple[Array, ...], steps: Array, ndim: int, tables: Array) -> None:
    places, values, sizes, boxes, levels = nuclei
    start = 0
    for n, size in enumerate(sizes):
        k, j, i = boxes[n, 0, 0] - 1, boxes[n, 0, 1] - 1, boxes[n, 0, 2] - 1
        shape = boxes[n, 1, 0] + 1 - k, boxes[n, 1, 1] + 1 - j, boxes[n, 1, 2] + 1 - i
        rank = np.full(shape, -1, np.int8)
        for voxel in range(start, start + size):
            below = 0
            for level in range(LEVELS):
                below += levels[n, level] < values[voxel]
            rank[places[0, voxel] - k, places[1, voxel] - j, places[2, voxel] - i] = below
        _by_level(rank, steps, ndim, tables[n])
        start += size


@kernel
def _by_level(rank: Array, steps: Array, ndim: int, table: Array) -> None:
    """Fill (levels, sides, measures), from the number of levels below each voxel; -1 is outside.

    Count is per voxel and size a share of the nucleus. Irregularity is a region's farthest voxel
    over the radius of a ball of its size, less 1, weighted by size. Displacement is its distance
    from the nucleus's center in radii, and inertia that squared, times its share.
    """
    flat, strides = rank.ravel(), (rank.shape[1] * rank.shape[2], rank.shape[2], 1)
    voxels = np.flatnonzero(flat >= 0)
    places, center = np.zeros((len(flat), 3), np.float32), np.zeros(3)
    for voxel in voxels:
        for axis in range(3):
            places[voxel, axis] = voxel // strides[axis] % rank.shape[axis] * steps[axis]
            center[axis] += places[voxel, axis] / len(voxels)
    ball = np.pi if ndim == 2 else 4 / 3 * np.pi
    radius = (len(voxels) / ball) ** (1 / ndim)
    queue, middle = np.empty_like(voxels), np.zeros(3)
    side_of = np.full(len(flat), -1, np.int8)
    for level in range(LEVELS):
        for voxel in voxels:
            side_of[voxel] = flat[voxel] > level
        for start in voxels:
            if side_of[start] >= 0:
                row = table[level, side_of[start]]
                size = _flood(side_of, int(start), strides, queue)
                farthest = _extent(places, queue[:size], middle)
                offset = 0.0
                for axis in range(3):
                    offset += ((middle[axis] - center[axis]) / radius) ** 2
                row[0] += 1
                row[1] += size / len(voxels)
                row[2] += size * ((farthest + 0.5) / (size / ball) ** (1 / ndim) - 1)
                row[3] += np.sqrt(offset)
                row[4] += offset * size / len(voxels)
        for row in table[level]:
            if row[0]:
                row[2] /= row[1] * len(voxels)
                row[1] /= row[0]
                row[3] /= row[0]
                row[4] /= row[0]
                row[0] /= len(voxels)


@kernel
def _flood(side_of: Array, start: int, strides: tuple[int, int, int], queue: Array) -> int:
    """Put the region of `start` into the queue, strike it out, and return its size."""
    side, done, size = side_of[start], 0, 1
    queue[0], side_of[start] = start, -1
    while done < size:
        for stride in strides:
            for neighbor in (queue[done] - stride, queue[done] + stride):
                if side_of[neighbor] == side:
                    queue[size], side_of[neighbor] = neighbor, -1
                    size += 1
        done += 1
    return size


@kernel
def _extent(places: Array, region: Array, middle: Array) -> float:
    """Put the region's center into `middle`, and return how far its farthest voxel is."""
    z, y, x, farthest = 0.0, 0.0, 0.0, 0.0
    for voxel in region:
        z, y, x = z + places[voxel, 0], y + places[voxel, 1], x + places[voxel, 2]
    z, y, x = z / len(region), y / len(region), x / len(region)
    for voxel in region:
        square = (places[voxel, 0] - z) ** 2 + (places[voxel, 1] - y) ** 2
        farthest = max(farthest, square + (places[voxel, 2] - x) ** 2)
    middle[0], middle[1], middle[2] = z, y, x
    return float(np.sqrt(farthest))
