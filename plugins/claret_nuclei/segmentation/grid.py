"""The grid that the work is done on: large nuclei are binned, and large images cut into blocks."""

import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array

Box = tuple[slice, ...]

_ENOUGH_VOXELS = {2: 14.0, 3: 5.0}
"""Binning leaves at least this many voxels per radius, by the number of dimensions."""
_BLOCK_VOXELS = {2: 2**22, 3: 12_000_000}
"""Overlaps cost more in a volume."""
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


@attrs.frozen
class Tile:
    """A part of an image. It reads `box`, and answers for the nuclei centered in `core`."""

    box: Box
    core: Box

    @property
    def inner(self) -> Box:
        """The core's place in the box."""
        pairs = zip(self.core, self.box, strict=True)
        return tuple(slice(core.start - box.start, core.stop - box.start) for core, box in pairs)

    def holds(self, places: Array) -> Array:
        """Which of (…, axes) voxel positions lie in the core."""
        low, high = np.array([(part.start, part.stop) for part in self.core]).T
        return np.asarray(((places >= low) & (places < high)).all(axis=-1))


def blocks(
    shape: Sequence[int], spacing: Sequence[float], radius: float, most: int | None = None
) -> list[Tile]:
    """Overlapping blocks of at most `most` binned voxels, if the overlap allows that."""
    factors, most = np.array(binning(spacing, radius)), most or _BLOCK_VOXELS[len(shape)]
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
    return [Tile(*zip(*parts, strict=True)) for parts in itertools.product(*along)]
