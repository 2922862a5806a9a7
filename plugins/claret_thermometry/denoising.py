"""The temperature of a heated region without its noise.

The dose doubles with every degree, so noise alone would inflate it, and smoothing would cut its
peak. So a fitted model is taken out first, and of the rest all is kept that stands above the noise:
its components in time (Gavish and Donoho 2014), each with its map smoothed only as far as that
changes nothing significant (Lepski's rule). A wrong model thus costs precision, but hides no heat.
"""

import numpy as np
from scipy import ndimage

from claret import Array

_WIDTHS = (0.8, 1.2, 1.8, 2.7, 4.0, 6.0)
"""The deviations of the smoothing kernels, in pixels."""
_MARGIN = 1.4
"""Two estimates agree if their intervals of so many standard errors overlap."""
_TWICING_VARIANCE = 0.146
"""That of white noise after twicing with a Gaussian of deviation 1: 11 / 24π."""


def denoised(
    celsius: Array, model: Array, trusted: Array, before: Array, noise_c: float
) -> tuple[Array, Array]:
    """The baseline as (x, y), and the rise over it as (time, x, y).

    Args:
        celsius: (time, x, y), free of drift.
        model: A fitted rise of the same shape.
        trusted: (x, y), the pixels to use. Others are filled from their neighbors.
        before: For each frame, whether it was taken before the heating.
        noise_c: The deviation of one reading, at most.
    """
    courses = (celsius - model)[:, trusted].astype(float)
    times, singular, maps = np.linalg.svd(courses - courses.mean(axis=0), full_matrices=False)
    short, long = sorted((len(courses) - 1, courses.shape[1]))
    noise_c = min(noise_c, 1.1 * np.median(singular[: max(short, 1)][short // 3 :]) / np.sqrt(long))
    ratio = short / long
    root = np.sqrt(ratio**2 + 14 * ratio + 1)
    threshold = np.sqrt((2 * (ratio + 1) + 8 * ratio / (ratio + 1 + root)) * long) * noise_c
    rise = model.copy()
    for n in np.flatnonzero(singular > max(threshold, 1e-4)):
        rise += np.multiply.outer(times[:, n], _smoothed(singular[n] * maps[n], trusted, noise_c))
    rise -= rise[before].mean(axis=0)
    baseline = (celsius - rise)[:, trusted].mean(axis=0)
    # From phase, the baseline holds all the noise of the first frame; else much less.
    roughness = np.median(np.abs(np.diff(baseline))) / 0.954 if len(baseline) > 1 else 0
    return _smoothed(baseline, trusted, float(roughness)), rise


def _smoothed(values: Array, trusted: Array, noise: float) -> Array:
    """Each pixel by the widest kernel whose estimate agrees with those of all narrower ones."""
    image = np.zeros(trusted.shape)
    image[trusted] = values
    best, margin = image, np.where(trusted, _MARGIN * noise, np.inf)
    low, high = best - margin, best + margin
    for width in _WIDTHS:
        cover = ndimage.gaussian_filter(trusted * 1.0, width, mode="constant") + 1e-12
        once = ndimage.gaussian_filter(image, width, mode="constant") / cover
        # Smoothing what is left over once more keeps the height of a peak (Tukey's twicing).
        twice = (
            once + ndimage.gaussian_filter((image - once) * trusted, width, mode="constant") / cover
        )
        margin = _MARGIN * noise * np.sqrt(_TWICING_VARIANCE / cover) / width
        low, high = np.maximum(low, twice - margin), np.minimum(high, twice + margin)
        best = np.where(low <= high, twice, best)
    return best
