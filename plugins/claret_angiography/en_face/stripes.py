"""Remove the stripes that motion leaves along the rows of an en face image."""

import numpy as np
from scipy import ndimage

from claret import Array

_ROWS = 15
"""A stripe is judged against this many rows, so it may be up to seven thick."""


def frequency_rejection(image: Array, alpha: float = 0.35) -> Array:
    """F(u, v) = 1 − exp(−α (|u| + 1)²), u counting cycles along a row (Reif et al. 2014, eq. 5).

    The filter would scale the mean by 0.295, so the mean is put back.

    Args:
        image: (rows, columns), with stripes along the rows.
        alpha: The filter's α.
    """
    spectrum = np.fft.rfft(image, axis=1)
    spectrum *= 1 - np.exp(-alpha * (np.arange(spectrum.shape[1]) + 1) ** 2)
    filtered = np.fft.irfft(spectrum, image.shape[1], axis=1)
    return np.asarray(filtered + image.mean() - filtered.mean())


def remove_stripes(image: Array) -> Array:
    """A (rows, columns) `image` without the stripes that cover a fifth of a row or more."""
    image = image.astype(float)
    return _level_rows(_mend(_mend(_level_rows(image))))


def stripe_spectrum(image: Array) -> tuple[Array, Array]:
    """Cycles per row, and the amplitude of the rows' means relative to the image's mean."""
    amplitudes = 2 * np.abs(np.fft.rfft(image.mean(axis=1))) / len(image)
    return np.fft.rfftfreq(len(image))[1:], amplitudes[1:] / (abs(image.mean()) or 1)


def _mend(image: Array) -> Array:
    """A stripe stays above or below the rows around it for longer than a vessel keeps to a row.

    Its pixels become the median of three guesses: the pixel less the stripe's level, and the
    nearest sound pixels above and below.
    """
    window = max(image.shape[1] // 5, 41) | 1
    rise = image - ndimage.median_filter(image, (_ROWS, 1), mode="mirror")
    least = 0.3 * np.median(np.abs(np.diff(image, axis=0)))
    lasting = (_along_rows(rise, 20, window) > least) | (_along_rows(rise, 80, window) < -least)
    level = _along_rows(rise, 50, window // 2 | 1)
    lasting &= _straight_edges(image, window) > 0.3 * np.abs(level)
    striped = ndimage.maximum_filter1d(lasting, window, axis=1) & (np.abs(level) > 2 * least)
    rows = np.arange(len(image))[:, None]
    above = np.maximum.accumulate(np.where(striped, -1, rows))
    below = np.minimum.accumulate(np.where(striped, len(image), rows)[::-1])[::-1]
    lowered = image - level * striped
    padded = np.vstack([image, lowered[-1:], lowered[:1]])  # for stripes at the image's edge
    guesses = [lowered, np.take_along_axis(padded, above, 0), np.take_along_axis(padded, below, 0)]
    return np.asarray(np.median(guesses, axis=0))


def _straight_edges(image: Array, window: int) -> Array:
    """The lesser of the nearby steps up and down that keep to one row, as a curve's do not."""
    steps = np.diff(image, axis=0, prepend=image[:1])
    edges = np.array([_along_rows(steps, 25, window), -_along_rows(steps, 75, window)])
    edges[:, [0, -1]] = np.inf  # a stripe at the image's edge shows only one step
    return np.asarray(ndimage.maximum_filter1d(edges, 9, axis=1).min(axis=0))


def _level_rows(image: Array) -> Array:
    """Even out the rows' backgrounds, for stripes that are too broad or too faint to mend."""
    background = np.quantile(image, 0.2, axis=1)
    usual = ndimage.percentile_filter(background, 35, 4 * _ROWS + 1, mode="mirror")
    offsets, texture = background - usual, np.ptp(np.quantile(image, [0.2, 0.5]))
    # In a capillary bed the rows differ by nature, as where they cross the fovea.
    return np.asarray(image - offsets[:, None] * (np.quantile(offsets, 0.95) > texture / 2))


def _along_rows(image: Array, percent: int, window: int) -> Array:
    """A running percentile. SciPy has a fast one for single rows."""
    padded = np.pad(image, ((0, 0), (window, window)), "reflect")
    running = ndimage.percentile_filter(padded.ravel(), percent, window)
    return np.asarray(running.reshape(padded.shape)[:, window:-window])
