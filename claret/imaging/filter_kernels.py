"""The filter bank's compiled loops: correlation along one axis, and symmetric eigenvalues."""

import math

import numpy as np

from claret.base.data import Array
from claret.runtime import kernel


@kernel
def _mirrored(position: int, length: int) -> int:
    """The index that stands at any position of … b a | a b c | c b …"""
    position %= 2 * length
    return position if position < length else 2 * length - 1 - position


@kernel(fastmath={"contract"})
def correlate_across(values: Array, taps: Array, out: Array) -> None:
    """Correlate (before, length, after) along its middle axis, a contiguous row at a time."""
    before, length, after = values.shape
    radius = len(taps) // 2
    for block in range(before):
        for position in range(length):
            target = out[block, position]
            target[:] = 0
            for tap in range(len(taps)):
                source, weight = (
                    values[block, _mirrored(position + tap - radius, length)],
                    taps[tap],
                )
                for i in range(after):
                    target[i] += weight * source[i]


@kernel(fastmath={"contract"})
def correlate_along(values: Array, taps: Array, out: Array) -> None:
    """Correlate (rows, length) along its last axis, through a padded copy of each row."""
    rows, length = values.shape
    radius = len(taps) // 2
    padded = np.empty(length + 2 * radius, values.dtype)
    middle = padded[radius:]
    for row in range(rows):
        line, target = values[row], out[row]
        for i in range(length):
            middle[i] = line[i]
            target[i] = 0
        for i in range(radius):
            padded[i] = line[_mirrored(i - radius, length)]
            middle[length + i] = line[_mirrored(length + i, length)]
        for tap in range(len(taps)):
            source, weight = padded[tap:], taps[tap]
            for i in range(length):
                target[i] += weight * source[i]


@kernel
def eigenvalues_2d(tensor: Array, out: Array) -> None:
    """From rows aa, ab, bb: (aa + bb) / 2 ± √(((aa − bb) / 2)² + ab²)."""
    for i in range(tensor.shape[1]):
        aa, ab, bb = np.float64(tensor[0, i]), np.float64(tensor[1, i]), np.float64(tensor[2, i])
        mean, radius = (aa + bb) / 2, math.sqrt(((aa - bb) / 2) ** 2 + ab**2)
        out[0, i], out[1, i] = mean + radius, mean - radius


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
        cosine = math.cos(math.acos(min(max(half, -1.0), 1.0)) / 3)
        gap = math.sqrt(3 * (1 - cosine**2))
        out[0, i] = mean + 2 * spread * cosine
        out[1, i] = mean - spread * (cosine - gap)
        out[2, i] = mean - spread * (cosine + gap)
