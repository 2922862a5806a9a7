"""The thresholds of published OCTA studies, for numbers that compare with theirs."""

import numpy as np

from claret import Array, InputError

GLOBAL = ("otsu", "mean", "li", "yen", "isodata")
LOCAL = ("local-mean", "niblack", "sauvola", "phansalkar")
THRESHOLDS = ("default", *GLOBAL, *LOCAL)


def named_threshold(image: Array, name: str, radius: int = 15) -> Array:
    """The pixels above a published threshold, with the constants that ImageJ uses.

    Args:
        image: (rows, columns) with bright vessels, and 0 for no flow.
        name: One of otsu, mean, li, yen, isodata, local-mean, niblack, sauvola and phansalkar.
        radius: In pixels, of the disk that the last four look at.

    Returns:
        A boolean image.
    """
    from scipy.signal import fftconvolve
    from skimage import filters

    if name in GLOBAL:
        return np.asarray(image > getattr(filters, f"threshold_{name}")(image))
    if name not in LOCAL:
        raise InputError(f"There is no threshold {name!r}. Choose from: {', '.join(THRESHOLDS)}")
    gray = image - image.min() if name == "phansalkar" else image.clip(0)
    gray = gray / (gray.max() or 1)
    disk = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius
    padded = np.pad(gray, radius, "edge")
    mean, square = (fftconvolve(padded**n, disk / disk.sum(), "valid") for n in (1, 2))
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    level = {
        "local-mean": mean,
        "niblack": mean + 0.2 * deviation,
        "sauvola": mean * (1 + 0.5 * (deviation / 0.5 - 1)),
        "phansalkar": mean * (1 + 2 * np.exp(-10 * mean) + 0.25 * (deviation / 0.5 - 1)),
    }
    return np.asarray(gray > level[name] + 1e-9)
