"""From a gray en face image to vessels: a low-pass filter, a global threshold, then a local one."""

import numpy as np
from scipy import ndimage

from claret import Array

_BLUR = 1.0
_WIDEST = 61
"""Pixels. What is bright and wider than this counts as uneven light."""
_SPECK, _PINHOLE = 16, 10


def is_binary(image: Array) -> bool:
    """Whether an image has two values at most, and so needs no cleaning."""
    return bool(np.all((image == image.min()) | (image == image.max())))


def binarize(image: Array) -> Array:
    """Vessels are bright. Each ends at half of its own height, so dim ones keep their width."""
    from skimage.filters import threshold_otsu

    if is_binary(image):
        return np.asarray(image > image.min())
    smooth = ndimage.gaussian_filter(image.astype(float), _BLUR)
    white_noise = 1.48 * np.median(np.abs(image - smooth)) / (3.1 * _BLUR)
    light = ndimage.grey_opening(ndimage.gaussian_filter(smooth, 2), _WIDEST)
    smooth -= ndimage.uniform_filter(light, _WIDEST)
    split = threshold_otsu(smooth)
    dark = smooth[smooth <= split]
    base = np.median(dark)
    height, spread = smooth - base, base - np.quantile(dark, 0.16)
    floor = max(np.clip(3.5 * spread, 0.3 * (split - base), split - base), 3 * white_noise)
    return tidy((height > floor) & (height > 0.5 * ndimage.maximum_filter(height, 7)))


def tidy(vessels: Array) -> Array:
    """Drop specks and fill pinholes, each of which would add a piece or a loop to the skeleton."""
    return ~_large(~_large(vessels, _SPECK, 2), _PINHOLE, 1)


def _large(mask: Array, least: int, connectivity: int) -> Array:
    pieces, _ = ndimage.label(mask, ndimage.generate_binary_structure(2, connectivity))
    return np.asarray(mask & (np.bincount(pieces.ravel()) >= least)[pieces])
