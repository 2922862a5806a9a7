"""At one scale, the height over time of the Gaussian blob that fits best around each pixel."""

import attrs
import numpy as np

from claret import Array
from claret_thermometry.detection.background import Nuisance
from claret_thermometry.detection.filters import binned, smooth


@attrs.frozen(eq=False)
class Blobs:
    """On a grid that is `binning` times coarser than the slice."""

    width_mm: float
    binning: int
    courses: Array
    """(time, x, y), in units of `error`."""
    error: Array
    """The standard error of a height in one frame, in °C."""
    coherent: Array
    """The factor on `error` if noise beyond the usual is shared by neighbors, as pulsation is."""


def blob_widths(pixel_mm: tuple[float, float]) -> list[float]:
    """Deviations that double from the narrowest that diffusion and the pixels allow, past 5 mm."""
    widths = [max(1.3, 0.7 * max(pixel_mm))]
    while widths[-1] < 5:
        widths.append(2 * widths[-1])
    return widths


def fit_blobs(background: Nuisance, pixel_mm: tuple[float, float]) -> list[Blobs]:
    """Weighted least squares: height = Σ wGD / Σ wG², with w = 1 / each pixel's variance."""
    weights = 1 / background.variance
    excess = np.sqrt(np.maximum(background.variance - background.usual_variance, 0))
    planes = np.concatenate([background.rise, excess[None], np.ones_like(excess)[None]])
    planes *= weights
    found: list[Blobs] = []
    binning = 1
    for width in blob_widths(pixel_mm):
        while found and width >= 2.5 * binning * max(pixel_mm):
            planes, binning = binned(planes), 2 * binning
        halves = [_half_gaussian(width / (binning * size)) for size in pixel_mm]
        error = smooth(planes[-1:], *(half**2 for half in halves))[0] ** -0.5
        scaled = smooth(planes[:-1], *halves)
        scaled *= error
        found.append(Blobs(width, binning, scaled[:-1], error, np.hypot(1, scaled[-1])))
    return found


def _half_gaussian(deviation: float) -> Array:
    return np.exp(-0.5 * (np.arange(int(2.5 * deviation) + 1, dtype=np.float32) / deviation) ** 2)
