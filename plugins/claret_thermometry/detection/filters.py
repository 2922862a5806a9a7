"""Correlation with symmetric kernels, with zeros beyond the image."""

import numpy as np

from claret import Array
from claret.imaging import correlate1d
from claret.runtime import kernel


@kernel(fastmath=True)
def _fold_rows(image: Array, x: int, offset: int, out: Array) -> None:
    """The sum of the rows `offset` before and after x; the row itself for 0."""
    for y in range(len(out)):
        out[y] = 0
    for row in range(x - offset, x + offset + 1, max(2 * offset, 1)):
        if 0 <= row < len(image):
            line = image[row]
            for y in range(len(out)):
                out[y] += line[y]


@kernel(fastmath=True)
def _add_along(padded: Array, half: Array, out: Array) -> None:
    """Correlate a zero-padded line with the kernel whose right half is given."""
    reach = len(half) - 1
    for offset in range(reach + 1):
        weight = half[offset] if offset else half[0] * np.float32(0.5)
        before, after = padded[reach - offset :], padded[reach + offset :]
        for y in range(len(out)):
            out[y] += weight * (before[y] + after[y])


@kernel(fastmath=True)
def correlate(images: Array, quadrants: Array) -> Array:
    """The sum over n of images[n] correlated with the kernel of which quadrants[n] is a quarter."""
    count, size_x, size_y = images.shape
    reach = quadrants.shape[2] - 1
    out, padded = np.zeros((size_x, size_y), np.float32), np.zeros(size_y + 2 * reach, np.float32)
    inside = padded[reach : reach + size_y]
    for x in range(size_x):
        for n in range(count):
            for offset in range(quadrants.shape[1]):
                _fold_rows(images[n], x, offset, inside)
                _add_along(padded, quadrants[n, offset], out[x])
    return out


def smooth(images: Array, half_x: Array, half_y: Array) -> Array:
    """Each of the (n, x, y) images correlated with a separable kernel, given its right halves."""
    _, size_x, size_y = images.shape
    x, y = len(half_x) // 2, len(half_y) // 2  # mirrored, these zeros reach as far as the kernel
    padded = np.pad(images.astype(np.float32, copy=False), [(0, 0), (x, x), (y, y)])
    for axis, half in ((1, half_x), (2, half_y)):
        padded = correlate1d(padded, np.concatenate([half[:0:-1], half]), axis)
    return padded[:, x : x + size_x, y : y + size_y]


def binned(planes: Array) -> Array:
    """Sums over 2 × 2 pixels of (n, x, y) images."""
    if planes.shape[1] % 2 or planes.shape[2] % 2:
        planes = np.pad(planes, [(0, 0), (0, planes.shape[1] % 2), (0, planes.shape[2] % 2)])
    pairs = planes[:, ::2] + planes[:, 1::2]
    return np.ascontiguousarray(pairs[:, :, ::2] + pairs[:, :, 1::2])
