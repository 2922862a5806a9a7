"""Features that hold up with depth and noise, for the pixels that stand out from still tissue.

The excess is the share of the signal that decorrelates beyond the frame's background:

    excess = (flow² − background) / (structure² − background)

It is 0 in still tissue and 1 in fast blood, at any depth, motion and scale of values. Each pixel is
described by the excess and the relative flow around it, and farther above it, where a tail's vessel
would be.
"""

from typing import Any

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_angiography.flow import Frame
from claret_angiography.masking.background import StaticFlow, block_means, quantiles

_PIXEL_TAPS = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
_FINE_TAPS = 2 * _PIXEL_TAPS
_COARSE_TAPS = np.array(
    [(z, 0) for z in (0, -4, -8, -14, -24, 4, 9)] + [(0, -4), (0, 4), (0, -9), (0, 9)]
)
"""Offsets along z and x at which pixels, 3 × 3 means and 5 × 5 means are read."""
LOCAL = 2 * (len(_PIXEL_TAPS) + len(_FINE_TAPS) + len(_COARSE_TAPS)) + 1
"""How many of the features are the pixel's own. The rest describe the frame."""
_LEAST_RISE, _LEAST_EXCESS = 1.35, 0.06
_RUN = 1024


@attrs.frozen(eq=False)
class CandidatePixels:
    """The pixels of a frame that could be blood."""

    rows: Array
    columns: Array
    frame: Frame
    still: StaticFlow
    coarse: tuple[Array, Array]
    fine: tuple[Array, Array]
    """Means of flow and structure over 5 × 5 and over 3 × 3 pixels."""

    @classmethod
    def of(cls, frame: Frame) -> "CandidatePixels":
        """Fit the background, and find what rises above it."""
        flow, structure, unit = frame.flow, frame.structure, np.float32(1 / frame.full_flow)
        still = StaticFlow.fit(unit * block_means(flow), block_means(structure), flow.shape[1])
        coarse, fine = ((box_mean(flow, n), box_mean(structure, n)) for n in (2, 1))
        rows, columns = _screen(coarse[0], coarse[1], unit, still.noise, still.motion)
        return cls(rows, columns, frame, still, coarse, fine)

    @property
    def pixels(self) -> Array:
        """Indices into the flattened frame."""
        return np.asarray(self.rows * self.frame.flow.shape[1] + self.columns)

    def take(self, which: Array) -> "CandidatePixels":
        return attrs.evolve(self, rows=self.rows[which], columns=self.columns[which])

    def features(self, like: Array | None = None) -> Array:
        """(features, pixels) in float32. Those of the frame come from `like`, if that is given."""
        rows, columns, frame, still = self.rows, self.columns, self.frame, self.still
        model = np.float32(1 / frame.full_flow), still.noise, still.motion
        features = np.empty((LOCAL + 5, len(rows)), np.float32)
        brightness, start = _surroundings(self.coarse[1], rows, columns), 0
        for (flows, structures), taps in (
            (self.coarse, _COARSE_TAPS),
            (self.fine, _FINE_TAPS),
            ((frame.flow, frame.structure), _PIXEL_TAPS),
        ):
            _read_taps(flows, structures, *model, taps, rows, columns, brightness, features[start:])
            start += 2 * len(taps)
        expected = still.noise[columns] / brightness**2 + still.motion[columns]
        features[LOCAL - 1] = np.sqrt(expected.clip(0, 1.5))
        features[LOCAL] = np.sqrt(still.motion[columns])
        if like is not None and like.size:
            features[LOCAL + 1 :] = like[LOCAL + 1 :, :1]
        elif len(rows):
            usual, strong = quantiles(features[0], (0.7, 0.95))
            about_frame = [min(10 * still.scatter, 3), usual, strong, frame.has_phase]
            features[LOCAL + 1 :] = np.array(about_frame)[:, None]
        return features


@kernel(inline="always")
def _box_mean(image: Array, radius: int) -> Array:
    depth, width = image.shape
    means, sums = np.empty_like(image), np.empty(width + 2 * radius, np.float32)
    inner, share = sums[radius : radius + width], np.float32(1 / (2 * radius + 1) ** 2)
    for z in range(depth):
        inner[:] = 0
        for dz in range(-radius, radius + 1):
            row = image[min(max(z + dz, 0), depth - 1)]
            for x in range(width):
                inner[x] += row[x]
        sums[:radius], sums[radius + width :] = inner[0], inner[-1]
        out = means[z]
        for x in range(width):
            total = np.float32(0)
            for dx in range(2 * radius + 1):
                total += sums[x + dx]
            out[x] = share * total
    return means


@kernel
def box_mean(image: Array, radius: int) -> Array:
    """Means of 3 × 3 or 5 × 5 pixels, with edges repeated. A constant radius unrolls the loops."""
    return _box_mean(image, 1) if radius == 1 else _box_mean(image, 2)


@kernel(inline="always")
def _excess(change: Any, power: Any, background: Any) -> Any:
    """A part of the background stays in the divisor, so that pure noise has no excess."""
    room = max(power - background, np.float32(0)) + np.float32(0.3) * background
    return (change - background) / room


@kernel
def _screen(
    flow: Array, structure: Array, unit: np.float32, noise: Array, motion: Array
) -> tuple[Array, Array]:
    depth, width = flow.shape
    found, passes, count = np.empty((2, flow.size), np.int32), np.empty(width, np.bool_), 0
    for z in range(depth):
        for x in range(width):
            change, power = (unit * flow[z, x]) ** 2, structure[z, x] ** 2
            background = noise[x] + motion[x] * power
            rises = change > np.float32(_LEAST_RISE) * background
            passes[x] = rises & (_excess(change, power, background) > np.float32(_LEAST_EXCESS))
        for x in range(width):  # with no branch to mispredict
            found[0, count], found[1, count] = z, x
            count += passes[x]
    return found[0, :count], found[1, :count]


@kernel
def _surroundings(structure: Array, rows: Array, columns: Array) -> Array:
    """The mean structure over 5 × 25 pixels, which evens out the speckle."""
    means, last = np.empty(len(rows), np.float32), structure.shape[1] - 1
    for n in range(len(rows)):
        total = 1e-15
        for dx in range(-10, 11, 5):
            total += structure[rows[n], min(max(columns[n] + dx, 0), last)]
        means[n] = total / 5
    return means


@kernel(fastmath=True)
def _read_taps(
    flow: Array,
    structure: Array,
    unit: np.float32,
    noise: Array,
    motion: Array,
    taps: Array,
    rows: Array,
    columns: Array,
    brightness: Array,
    out: Array,
) -> None:
    """Two rows of `out` per tap: the excess, and the flow relative to the surroundings."""
    depth, width = flow.shape
    flows, structures, places = flow.ravel(), structure.ravel(), np.empty(_RUN, np.uint32)
    last_row, last_column, stride = np.int32(depth - 1), np.int32(width - 1), np.int32(width)
    for start in range(0, len(rows), _RUN):  # the rows around a run stay in the cache for all taps
        run = slice(start, start + _RUN)
        zs, xs, usual = rows[run], columns[run], brightness[run]
        floor, slope = noise[xs], motion[xs]
        for tap in range(len(taps)):
            excess, relative = out[2 * tap, run], out[2 * tap + 1, run]
            dz, dx = np.int32(taps[tap, 0]), np.int32(taps[tap, 1])
            for n in range(len(zs)):
                z = min(max(np.int32(zs[n] + dz), np.int32(0)), last_row)
                places[n] = z * stride + min(max(np.int32(xs[n] + dx), np.int32(0)), last_column)
            for n in range(len(zs)):
                excess[n], relative[n] = structures[places[n]], flows[places[n]]
            for n in range(len(zs)):
                power, change = excess[n] ** 2, unit * relative[n]
                share = _excess(change**2, power, floor[n] + slope[n] * power)
                excess[n] = min(max(share, np.float32(-0.5)), np.float32(2))
                relative[n] = min(change / usual[n], np.float32(3))
