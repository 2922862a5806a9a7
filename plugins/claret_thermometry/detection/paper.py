"""The method of Zadicario, Carmi, Ju and Cohen-Or, *Inlier Detection in Thermal Sensitive Images*.

Its template has the planned amplitude and width, so it hides spots that are hotter, weaker or
wider. Equation 4 is taken to multiply the scores 1 − r, each clipped at 0.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret_thermometry.bioheat import Tissue, temperature
from claret_thermometry.detection.filters import correlate, smooth
from claret_thermometry.series import Heating

THRESHOLD_C = 41.0
"""Of the naive mask that the paper compares with."""


@attrs.frozen
class PaperMethod:
    """The settings of the published method.

    Attributes:
        planned_rise_c: The height of the template.
        planned_width_mm: The deviation of its focus.
        low: The normalized score down to which a spot grows.
        high: The score that a spot must reach somewhere.
    """

    planned_rise_c: float = 15.0
    planned_width_mm: float = 1.5
    low: float = 0.3
    high: float = 0.6

    def template(
        self, times_s: Array, heating: Heating, tissue: Tissue, pixel_mm: tuple[float, float]
    ) -> Array:
        """A quarter of the (time, x, y) template, from its center outward."""
        reach_mm = max(4, 2.5 * self.planned_width_mm)
        x, y = (np.arange(max(round(reach_mm / size), 1) + 1) * size for size in pixel_mm)
        rise = temperature(np.hypot(x[:, None], y), times_s, heating, tissue, self.planned_width_mm)
        return np.asarray(rise * self.planned_rise_c / rise.max(), np.float32)

    def mask(self, scores: Array) -> Array:
        """The clusters above `low` that reach `high`."""
        clusters, count = ndimage.label(scores >= self.low, np.ones((3, 3)))
        kept = np.zeros(count + 1, bool)
        kept[clusters[scores >= max(self.high, self.low)]] = True
        return np.asarray(kept.take(clusters))


def normalized_scores(rise: Array, quarter: Array) -> Array:
    """Equations 2 to 5 for a (time, x, y) rise, with the squares expanded into correlations."""
    copies = np.outer(*(np.where(np.arange(n) > 0, 2, 1) for n in quarter.shape[1:]))
    pixels, frames, hottest = int(copies.sum()), len(rise), int(quarter[:, 0, 0].argmax())
    ones = [np.ones(n, np.float32) for n in copies.shape]
    sums = rise.sum(axis=0)
    boxed_squares, boxed_sums = smooth(np.stack([rise[hottest] ** 2, sums]), *ones)

    peak = quarter[hottest]
    cross = correlate(rise[hottest : hottest + 1], quarter[hottest : hottest + 1])
    error = boxed_squares - 2 * cross + float((copies * peak**2).sum())
    spatial = 1 - error / float((copies * (peak.max() - peak) ** 2).sum())

    centered = quarter - float((copies * quarter).sum()) / (pixels * frames)
    weights = 1 / np.square(centered).sum(axis=0, keepdims=True)
    mean = boxed_sums / (pixels * frames)
    squares = np.einsum("txy,txy->xy", rise, rise)
    error = correlate(squares[None], weights) - 2 * correlate(rise, weights * centered) + pixels
    offset = float((copies * weights * centered).sum()) - correlate(sums[None], weights)
    error += mean * (2 * offset + mean * float(frames * (copies * weights).sum()))
    product = np.maximum(spatial, 0) * np.maximum(1 - error / pixels, 0)
    return np.asarray(product / (product.max() or 1))


def inlier_detection_score(inliers: Array, celsius: Array) -> float | None:
    """Equation 6, against the pixels that ever pass 41 °C. An empty mask scores best.

    Args:
        inliers: (x, y, slice), boolean.
        celsius: (x, y, slice, time).
    """
    hot = np.count_nonzero(np.fmax.reduce(celsius, axis=-1) > THRESHOLD_C)
    return abs(hot - np.count_nonzero(inliers)) / hot if hot else None


def choose_thresholds(examples: Sequence[tuple[Array, Array]], method: PaperMethod) -> PaperMethod:
    """The thresholds that keep all marked heat and fewest other pixels.

    Each example is a slice's normalized scores and its mask of marked heat. Raising a threshold
    only shrinks the mask, so each is set as high as the marks allow.

    Args:
        examples: Pairs of (x, y) scores from `paper_scores` and a boolean mask.
        method: Whose thresholds are replaced.
    """
    marked = [(scores, marks > 0) for scores, marks in examples if marks.any()]
    if not marked:
        raise InputError("No heat is marked in the examples")
    low = min(float(scores[marks].min()) for scores, marks in marked)
    peaks: list[float] = []
    for scores, marks in marked:
        clusters = ndimage.label(scores >= low, np.ones((3, 3)))[0]
        peaks.extend(ndimage.maximum(scores, clusters, np.unique(clusters[marks])))
    return attrs.evolve(method, low=low, high=float(min(peaks)))
