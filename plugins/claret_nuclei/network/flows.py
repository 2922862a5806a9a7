"""From the network's maps to single nuclei: voxels whose flows end in one place belong together.

The idea is that of Cellpose (Stringer et al. 2021).
"""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret.runtime import kernel
from claret_nuclei.network.maps import Maps
from claret_nuclei.segmentation.splitting import ball_radius
from claret_nuclei.segmentation.watershed import as_volume, steps_3d

_INSIDE = {2: 0.45, 3: 0.5}
"""The probability that gives the best outlines in the training images, by their dimensions."""
_STEPS = 16
_STEP_LENGTH = 0.45
"""In radii. A longer step would overshoot the middle of a slender nucleus."""
_FULL_INFLOW = 0.6
"""The mean flow toward the center of a clear nucleus; that of a perfect disk is 2/3."""


@attrs.frozen(eq=False)
class Segments:
    """Segments that may be nuclei. Segment i has the label i + 1."""

    labels: Array
    radii: Array
    """Of the disk or ball of the same size, in the spacing's unit."""
    expected_radii: Array
    """What the network takes the radius to be, also where it sees only a part of the nucleus."""
    confidences: Array
    """From 0 to 1: the mean probability, lowered where the flows disagree about the center."""

    def means(self, values: Array) -> Array:
        """An image's mean in each segment."""
        inside = self.labels > 0
        owner, count = self.labels[inside] - 1, len(self.radii)
        return np.asarray(
            np.bincount(owner, values[inside], count) / np.bincount(owner, None, count)
        )

    def only(self, kept: Array) -> "Segments":
        numbers = np.append(0, np.cumsum(kept) * kept).astype(np.int32)
        values = self.radii[kept], self.expected_radii[kept], self.confidences[kept]
        return Segments(numbers[self.labels], *values)


def sides_touched(labels: Array) -> Array:
    """For each label from 0, how many of the four sides along y and x it touches."""
    sides = [np.unique(labels.take(end, axis)) for axis in (-2, -1) for end in (0, -1)]
    return np.bincount(np.concatenate(sides), minlength=labels.max() + 1)


def follow_flows(maps: Maps, spacing: Sequence[float]) -> Segments:
    """Group the voxels that probably lie in a nucleus."""
    shape, ndim = maps.probability.shape, len(spacing)
    inside = np.flatnonzero(maps.probability > _INSIDE[ndim])
    flows = np.ascontiguousarray(maps.flows).reshape(ndim, -1)
    ends = _ends(inside, flows, as_volume(maps.radius), steps_3d(spacing))
    reached = np.zeros(shape, bool)
    reached.flat[ends] = True
    sinks, count = ndimage.label(reached, np.ones((3,) * ndim))
    labels, owner = np.zeros(shape, np.int32), sinks.ravel()[ends] - 1
    labels.flat[inside] = owner + 1
    sizes = np.bincount(owner, minlength=count)

    def means(values: Array) -> Array:
        return np.asarray(np.bincount(owner, values, count) / sizes)

    places = np.unravel_index(inside, shape)
    inward = np.array([(means(at)[owner] - at) * n for at, n in zip(places, spacing, strict=True)])
    inflow = (inward * flows[:, inside]).sum(axis=0) / np.sqrt((inward**2).sum(axis=0) + 1e-60)
    agreement = np.clip(means(inflow) / _FULL_INFLOW, 0, 1)
    return Segments(
        labels,
        ball_radius(sizes * np.prod(spacing), ndim),
        means(maps.radius.ravel()[inside]),
        means(maps.probability.ravel()[inside]) * agreement,
    )


@kernel
def _ends(starts: Array, flows: Array, radius: Array, spacing: Array) -> Array:
    """The flat index at which each voxel arrives. All move together, a step at a time."""
    slices, rows, columns = radius.shape
    radii, ends = radius.ravel(), starts.copy()
    z = (starts // (rows * columns) + 0.5).astype(np.float32)
    y = (starts // columns % rows + 0.5).astype(np.float32)
    x = (starts % columns + 0.5).astype(np.float32)
    rate = _STEP_LENGTH / spacing
    for _ in range(_STEPS):
        for n, at in enumerate(ends):
            if len(flows) == 3:
                z[n] = min(max(z[n] + rate[0] * radii[at] * flows[0, at], 0.5), slices - 0.5)
            y[n] = min(max(y[n] + rate[1] * radii[at] * flows[-2, at], 0.5), rows - 0.5)
            x[n] = min(max(x[n] + rate[2] * radii[at] * flows[-1, at], 0.5), columns - 0.5)
            ends[n] = (int(z[n]) * rows + int(y[n])) * columns + int(x[n])
    return ends
