"""The network's maps of an image, or of a volume from its slices along all three axes."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret.runtime import check_abort, parallel_runs
from claret_nuclei.network.inputs import Light, network_input
from claret_nuclei.network.resampling import resampled
from claret_nuclei.network.unet import STRIDE, predict

_PIXELS_AT_ONCE = 2**18
_SHARP_PIXELS = 3
"""Where slices are more of the network's pixels apart, the blurred side views count less."""
_RADIUS_UNIT = 10
"""In pixels: the network gives the log of the radius over this."""


@attrs.frozen
class Presentation:
    """How an image is shown to the network. All blocks of an image share it."""

    pixel: float
    """The size of the network's pixels, in the spacing's unit."""
    light: Light
    low: float
    high: float
    """The `intensity_range` of the planes, in which nuclei are bright."""
    turns: int = 1
    """In how many orientations, up to four, each plane is shown. The maps are their mean."""

    def normalized(self, values: Array) -> Array:
        return (values - np.float32(self.low)) / np.float32(self.high - self.low)


@attrs.frozen(eq=False)
class Maps:
    """What the network says of each voxel."""

    probability: Array
    """That it lies in a nucleus."""
    flows: Array
    """(axes, *shape) toward the center of its nucleus, with a length of about 1 on the outline."""
    radius: Array
    """That of its nucleus, in the spacing's unit."""


def image_maps(
    planes: Array, spacing: Sequence[float], shown: Presentation, corner: Sequence[int] = (0, 0)
) -> Maps:
    """For (1 or 2, y, x) planes of brightness and redness, at this `corner` of a larger image."""
    probability, down, right, radius = _slice_maps(planes[:, None], spacing, shown, corner)[:, 0]
    return Maps(probability, np.stack([down, right]), radius)


def volume_maps(
    planes: Array, spacing: Sequence[float], shown: Presentation, corner: Sequence[int]
) -> Maps:
    """For (1 or 2, z, y, x). Each component of the flow is seen in two of the three directions."""
    shape = planes.shape[1:]
    probability, radius = np.zeros((2, *shape), np.float32)
    flows, weights = np.zeros((2, 3, *shape), np.float32)
    side = min(_SHARP_PIXELS * shown.pixel / spacing[0], 1) ** 2
    for axis, share in enumerate(np.array([1, side, side], np.float32) / (1 + 2 * side)):
        others = [each for each in range(3) if each != axis]
        setting = [spacing[each] for each in others], shown, [corner[each] for each in others]
        found = np.moveaxis(_slice_maps(np.moveaxis(planes, axis + 1, 1), *setting), 1, axis + 1)
        found[0] *= share
        probability += found[0]
        radius += found[0] * found[3]
        for component, flow in zip(others, found[1:3], strict=True):
            flows[component] += found[0] * flow
            weights[component] += found[0]
    return Maps(probability, flows / (weights + 1e-6), radius / (probability + 1e-6))


def _slice_maps(
    planes: Array, spacing: Sequence[float], shown: Presentation, corner: Sequence[int]
) -> Array:
    """(probability, two flows and radius; slices, y, x), on the grid of the planes.

    The network's grid is laid over the whole image, so that overlapping blocks agree.
    """
    shape, steps = planes.shape[2:], [shown.pixel / each for each in spacing]
    starts = [at // (STRIDE * n) * STRIDE * n - at for at, n in zip(corner, steps, strict=True)]
    counts = [max(round((shape[i] - starts[i]) / steps[i]), 1) for i in (0, 1)]
    maps = np.empty((4, *planes.shape[1:]), np.float32)

    def fill(run: slice) -> None:
        check_abort()
        part = planes[:, run]
        for i in (0, 1):
            part = resampled(part, i - 2, starts[i], steps[i], counts[i])
        found = _averaged(part, shown)
        for i in (1, 0):
            found = resampled(found, i - 2, -starts[i] / steps[i], 1 / steps[i], shape[i])
        maps[0, run] = 0.5 + 0.5 * np.tanh(found[0] / 2)
        maps[1:3, run] = found[1:3]
        maps[3, run] = _RADIUS_UNIT * shown.pixel * np.exp(np.minimum(found[3], 3))

    parallel_runs(fill, planes.shape[1], _PIXELS_AT_ONCE // math.prod(counts))
    return maps


def _averaged(planes: Array, shown: Presentation) -> Array:
    """The network's outputs, as the mean over the image and its mirror images."""
    redness = planes[1] / np.float32(shown.high - shown.low) if len(planes) > 1 else 0.0
    inputs = network_input(shown.normalized(planes[0]), redness, shown.light is Light.ABSORBED)
    total = predict(inputs)
    for axes in ((1, 2), (1,), (2,))[: shown.turns - 1]:
        mirrored = np.flip(predict(np.flip(inputs, axes)), np.add(axes, 1).tolist())
        mirrored[list(axes)] *= -1
        total += mirrored
    return total / np.float32(shown.turns)
