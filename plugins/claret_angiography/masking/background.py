"""The flow that still tissue shows in one frame, from the detector's noise and from motion.

In power, flow² ≈ noise(x) + motion(x) · structure². Vessels and their tails lie above that.
"""

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel

BLOCK = 8
"""Pixels along each side of the blocks whose means are fitted."""
_MOST_BLOCKS = 1500
_OUTLIER = 1.25
_NEIGHBORS = 3


@attrs.frozen(eq=False)
class StaticFlow:
    """In units in which fully decorrelated flow equals structure."""

    noise: Array
    motion: Array
    """One value per A-line, as for the noise, because motion may last only part of a frame."""
    scatter: float
    """Of the blocks about the fit. It grows with the speckle's size and falls with the repeats."""

    @classmethod
    def fit(cls, flow: Array, structure: Array, width: int) -> "StaticFlow":
        """From the `block_means` of a frame that is `width` A-lines wide."""
        lit = structure > 0
        if not lit.any():
            return cls(np.ones(width, np.float32), np.zeros(width, np.float32), 0)
        power, change, step = structure**2, flow**2, 1 + np.count_nonzero(lit) // _MOST_BLOCKS
        noise, usual = _lower_line(power[lit][::step], change[lit][::step])
        local = _by_column((change - noise) / (power + noise), power > 8 * noise, usual)
        beside = np.pad(local, 1, "edge")  # a jerk starts and ends somewhere inside a block
        local = np.max([beside[:-2], local, beside[2:]], axis=0)
        motion = np.where(local > 1.3 * usual + 0.03, 1.15 * local, usual)
        ratio = np.sqrt(change / (noise + motion * power))
        tissue = power > min(4 * noise, quantiles(power[lit], (0.5,))[0] * 0.99)
        gain = _by_column(ratio, tissue, 1).clip(0.2, None)
        low, middle = quantiles((ratio / gain)[tissue], (0.1, 0.4))
        centers = BLOCK * (np.arange(len(gain)) + 0.5)
        noises, motions = (
            np.interp(np.arange(width), centers, gain**2 * each).astype(np.float32)
            for each in (noise, motion)
        )
        return cls(noises, motions, float(middle - low))


def quantiles(values: Array, shares: tuple[float, ...]) -> Array:
    """``np.quantile``, which for a few thousand values takes several times as long as this sort."""
    return np.asarray(
        np.interp(np.multiply(shares, len(values) - 1), np.arange(len(values)), np.sort(values))
    )


@kernel
def block_means(image: Array) -> Array:
    """The means of whole blocks."""
    means = np.zeros((image.shape[0] // BLOCK, image.shape[1] // BLOCK))
    sums = np.empty(image.shape[1], np.float32)
    for row in range(means.shape[0]):
        sums[:] = 0
        for z in range(row * BLOCK, (row + 1) * BLOCK):
            for x in range(len(sums)):
                sums[x] += image[z, x]
        for x in range(means.shape[1] * BLOCK):
            means[row, x // BLOCK] += sums[x] / BLOCK**2
    return means


def _lower_line(power: Array, change: Array) -> tuple[float, float]:
    """Least relative squares, started below the points and blind to those far above the line."""
    least = 1e-8 * power.mean()
    noise = max(float(quantiles(change, (0.05,))[0]), least)
    bright = power >= quantiles(power, (0.8,))[0]
    motion = float(quantiles(change[bright] / power[bright], (0.2,))[0])
    for _ in range(5):
        expected = noise + motion * power
        weights = (change <= _OUTLIER**2 * expected) / expected
        u, v, w = weights, weights * power, weights * change
        uu, uv, vv, uw, vw = u @ u, u @ v, v @ v, u @ w, v @ w
        motion = float(np.clip((uu * vw - uv * uw) / (uu * vv - uv**2 + 1e-9 * uu * vv), 0, 1))
        noise = max(float((uw - motion * uv) / uu), 0.2 * noise, least)
    return noise, motion


def _by_column(values: Array, tissue: Array, otherwise: float) -> Array:
    """A low quantile down each column of blocks, then a median across, to pass over tails."""
    ranked, counts = np.sort(np.where(tissue, values, np.inf), axis=0), tissue.sum(axis=0)
    low = np.where(counts > 2, ranked[counts // 4, np.arange(len(counts))], otherwise)
    padded = np.pad(low, _NEIGHBORS, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBORS + 1)
    return np.asarray(np.sort(windows)[:, _NEIGHBORS])
