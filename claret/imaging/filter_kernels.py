"""The filter bank's compiled loops: correlation along one axis, and symmetric eigenvalues."""

import math

import numpy as np

from claret.base.data import Array
from claret.runtime import kernel

STRIP, _RUN = 112, 16
"""Columns and rows that are summed at once. With their neighbors they stay in the fastest cache."""


@kernel
def _mirrored(position: int, length: int) -> int:
    """The index that stands at any position of … b a | a b c | c b …"""
    position %= 2 * length
    return position if position < length else 2 * length - 1 - position


@kernel(fastmath={"contract"}, inline="always")
def _weighted_sum(values: Array, starts: Array, taps: Array, out: Array) -> None:
    """out[i] = Σ taps[k] values[starts[k] + i], four taps to each pass over `out`."""
    source, weight = values[starts[0] :], taps[0]
    for i in range(len(out)):
        out[i] = weight * source[i]
    for k in range(1, len(taps), 4):
        a, b = values[starts[k] :], values[starts[k + 1] :]
        c, d = values[starts[k + 2] :], values[starts[k + 3] :]
        wa, wb, wc, wd = taps[k], taps[k + 1], taps[k + 2], taps[k + 3]
        for i in range(len(out)):
            out[i] = out[i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]


@kernel
def _in_fours(taps: Array) -> Array:
    """With zeros appended, for `_weighted_sum`."""
    filled = np.zeros(1 + (len(taps) + 2) // 4 * 4, taps.dtype)
    for k in range(len(taps)):
        filled[k] = taps[k]
    return filled


@kernel(fastmath={"contract"})
def correlate_across(values: Array, taps: Array, first: int, stop: int, out: Array) -> None:
    """Correlate (before, length, after) along its middle axis, from one strip to another.

    A strip is copied with its mirrored ends. There each tap is one shift of the whole strip.
    """
    _, length, after = values.shape
    radius, weights = len(taps) // 2, _in_fours(taps)
    strip = np.zeros((length + len(taps)) * STRIP, values.dtype)
    result = np.empty(_RUN * STRIP, values.dtype)
    starts = np.minimum(np.arange(len(weights)), len(taps) - 1) * STRIP
    for number in range(first, stop):
        block, place = divmod(number, -(-after // STRIP))
        left = place * STRIP
        width = min(STRIP, after - left)
        for row in range(length + 2 * radius):
            source = values[block, _mirrored(row - radius, length), left:]
            target = strip[row * STRIP :]
            for i in range(width):
                target[i] = source[i]
        for top in range(0, length, _RUN):
            rows = min(_RUN, length - top)
            _weighted_sum(strip[top * STRIP :], starts, weights, result[: rows * STRIP])
            for row in range(rows):
                source, target = result[row * STRIP :], out[block, top + row, left:]
                for i in range(width):
                    target[i] = source[i]


@kernel(fastmath={"contract"})
def correlate_along(values: Array, taps: Array, out: Array) -> None:
    """Correlate (rows, length) along its last axis, a run of padded rows as one long line."""
    rows, length = values.shape
    radius, weights = len(taps) // 2, _in_fours(taps)
    stride = length + 2 * radius
    run = max(_RUN * STRIP // stride, 1)
    padded = np.zeros(run * stride + len(taps), values.dtype)
    result = np.empty(run * stride, values.dtype)
    starts = np.minimum(np.arange(len(weights)), len(taps) - 1)
    ends = np.empty((2, radius), np.uint64)
    for i in range(radius):
        ends[0, i], ends[1, i] = _mirrored(i - radius, length), _mirrored(length + i, length)
    for top in range(0, rows, run):
        count = min(run, rows - top)
        for row in range(count):
            line, left = values[top + row], padded[row * stride :]
            middle, right = left[radius:], left[radius + length :]
            for i in range(length):
                middle[i] = line[i]
            for i in range(radius):
                left[i], right[i] = line[ends[0, i]], line[ends[1, i]]
        _weighted_sum(padded, starts, weights, result[: count * stride])
        for row in range(count):
            source, target = result[row * stride :], out[top + row]
            for i in range(length):
                target[i] = source[i]


@kernel
def eigenvalues_2d(tensor: Array, out: Array) -> None:
    """From rows aa, ab, bb: (aa + bb) / 2 ± √(((aa − bb) / 2)² + ab²)."""
    for i in range(tensor.shape[1]):
        aa, ab, bb = np.float64(tensor[0, i]), np.float64(tensor[1, i]), np.float64(tensor[2, i])
        mean, radius = (aa + bb) / 2, math.sqrt(((aa - bb) / 2) ** 2 + ab**2)
        out[0, i], out[1, i] = mean + radius, mean - radius


@kernel(inline="always")
def _third_angle(cosine: float) -> float:
    """cos(acos(cosine) / 3), without the calls that would keep the loop from being vectorized.

    It is the root c of (2c − 1)² (c + 1) = 1 + cosine above 1/2, so u = 2c − 1 solves
    u √((u + 3) / 2) = √(1 + cosine). Two Newton steps refine a guess that fits both ends.
    """
    target = math.sqrt(1 + cosine)
    u = target * (0.8165 - 0.07735 * target)
    for _ in range(2):
        root = math.sqrt((u + 3) / 2)
        u -= (u * root - target) * 4 * root / (3 * u + 6)
    return min((u + 1) / 2, 1.0)


@kernel
def eigenvalues_3d(tensor: Array, out: Array) -> None:
    """From rows aa, ab, ac, bb, bc, cc, by the cubic's trigonometric solution.

    With A = mean I + spread B, the eigenvalues of B are 2 cos((acos(det B / 2) + 2πk) / 3).
    """
    for i in range(tensor.shape[1]):
        mean = (np.float64(tensor[0, i]) + tensor[3, i] + tensor[5, i]) / 3
        aa, bb, cc = tensor[0, i] - mean, tensor[3, i] - mean, tensor[5, i] - mean
        ab, ac, bc = np.float64(tensor[1, i]), np.float64(tensor[2, i]), np.float64(tensor[4, i])
        spread = math.sqrt((aa**2 + bb**2 + cc**2 + 2 * (ab**2 + ac**2 + bc**2)) / 6)
        determinant = aa * (bb * cc - bc**2) - ab * (ab * cc - bc * ac) + ac * (ab * bc - bb * ac)
        half = determinant / (2 * spread**3) if spread > 0 else 0.0
        cosine = _third_angle(min(max(half, -1.0), 1.0))
        gap = math.sqrt(3 * (1 - cosine**2))
        out[0, i] = mean + 2 * spread * cosine
        out[1, i] = mean - spread * (cosine - gap)
        out[2, i] = mean - spread * (cosine + gap)
