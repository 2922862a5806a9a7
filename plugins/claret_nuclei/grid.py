"""The grid that the work is done on: large nuclei are binned, and large images cut into blocks."""

import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np
from scipy import ndimage

from claret import Array

Box = tuple[slice, ...]

_ENOUGH_VOXELS = {2: 14.0, 3: 5.0}
"""Binning leaves at least this many voxels per radius, by the number of dimensions."""
_OVERLAP = 7.0
"""In radii: a nucleus, its neighbors and the window of their background."""


def binning(spacing: Sequence[float], radius: float) -> tuple[int, ...]:
    """How many voxels to average along each axis."""
    return tuple(max(1, int(radius / step / _ENOUGH_VOXELS[len(spacing)])) for step in spacing)


def binned(image: Array, factors: Sequence[int]) -> Array:
    """Means over boxes of `factors` voxels, in float32. The last box may be smaller."""
    for axis, factor in enumerate(factors):
        if factor > 1:
            lines = image.swapaxes(0, axis)
            total = lines[::factor].astype(np.float32)
            for offset in range(1, factor):
                part = lines[offset::factor]
                total[: len(part)] += part
            total[:-1] /= factor
            total[-1] /= (len(lines) - 1) % factor + 1
            image = total.swapaxes(0, axis)
    return np.ascontiguousarray(image, np.float32)


def enlarged(values: Array, factors: Sequence[int]) -> Array:
    """The inverse of `binned`, by linear interpolation."""
    for axis, factor in enumerate(factors):
        if factor > 1:
            last = values.shape[axis] - 1
            at = np.clip((np.arange((last + 1) * factor) + 0.5) / factor - 0.5, 0, last)
            below = at.astype(int)
            share = (at - below).astype(np.float32).reshape(-1, *[1] * (values.ndim - axis - 1))
            above = values.take(np.minimum(below + 1, last), axis)
            values = values.take(below, axis) * (1 - share) + above * share
    return values


def unbinned(
    labels: Array, label: int, box: Box, factors: Sequence[int], shape: Sequence[int]
) -> tuple[Array, Box]:
    """One label's mask and box in the image of this `shape`, with its steps smoothed out."""
    around = tuple(slice(max(part.start - 1, 0), part.stop + 1) for part in box)
    mask = enlarged((labels[around] == label).astype(np.float32), factors) > 0.5
    corner = [part.start * factor for part, factor in zip(around, factors, strict=True)]
    mask = mask[tuple(slice(0, size - at) for size, at in zip(shape, corner, strict=True))]
    tight = next(iter(ndimage.find_objects(mask.view(np.uint8))), (slice(0, 0),) * mask.ndim)
    return mask[tight], placed(tight, tuple(slice(at, None) for at in corner))


@attrs.frozen
class Block:
    """A part of an image. It reads `box`, and answers for the nuclei centered in `core`."""

    box: Box
    core: Box

    @property
    def inner(self) -> Box:
        """The core's place in the box."""
        return relative(self.core, self.box)

    def holds(self, places: Array) -> Array:
        """Which of (…, axes) voxel positions lie in the core."""
        low, high = np.array([(part.start, part.stop) for part in self.core]).T
        return np.asarray(((places >= low) & (places < high)).all(axis=-1))


def relative(part: Box, box: Box) -> Box:
    return tuple(slice(p.start - b.start, p.stop - b.start) for p, b in zip(part, box, strict=True))


def placed(part: Box, box: Box) -> Box:
    """The inverse of `relative`."""
    return tuple(slice(p.start + b.start, p.stop + b.start) for p, b in zip(part, box, strict=True))


def blocks(shape: Sequence[int], spacing: Sequence[float], radius: float, most: int) -> list[Block]:
    """Overlapping blocks of at most `most` binned voxels, if the overlap allows that."""
    factors = np.array(binning(spacing, radius))
    lengths = np.ceil(shape / factors).astype(int)
    overlap = np.ceil(_OVERLAP * radius / (spacing * factors)).astype(int)
    counts = np.ones(len(shape), int)
    while (
        math.prod(np.minimum(lengths / counts + np.minimum(counts - 1, 2) * overlap, lengths))
        > most
    ):
        room = lengths / counts / overlap
        if room.max() < 1:
            break
        counts[room.argmax()] += 1
    along = []
    for size, length, count, extra, factor in zip(
        shape, lengths, counts, overlap * factors, factors, strict=True
    ):
        edges = np.minimum(np.linspace(0, length, count + 1).astype(int) * factor, size).tolist()
        along.append(
            [
                (slice(max(a - int(extra), 0), min(b + int(extra), size)), slice(a, b))
                for a, b in itertools.pairwise(edges)
            ]
        )
    return [Block(*zip(*parts, strict=True)) for parts in itertools.product(*along)]
