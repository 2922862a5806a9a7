"""The hot spots of a slice, measured on its denoised temperature."""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_thermometry.denoising import denoised
from claret_thermometry.detection.classification import Detection
from claret_thermometry.detection.evidence import MUST_NOT_HIDE_C
from claret_thermometry.series import EARLIEST_S, Heating, Verdict
from claret_thermometry.source_fit import Source, SourceFit, half_height_variance

_SURROUNDINGS = 4
"""So many pixels around the heat are denoised with it."""
_MOST_SOURCES = 4
_FITTED_PIXELS, _FITTED_FRAMES = 400, 40
"""A larger region or longer series is sampled for the fit."""


@attrs.frozen(eq=False)
class HeatedRegion:
    """Connected heat in one slice, with its surroundings."""

    box: tuple[slice, slice]
    inside: Array
    """(x, y) within the box."""
    baseline_c: Array
    rise_c: Array
    """(time, x, y) within the box, without noise."""
    centers: list[tuple[int, int]]
    """Of its hot spots, within the box."""

    def area_px(self, center: tuple[int, int]) -> int:
        """The number of pixels around a center that rise at least half as much."""
        peak = self.rise_c.max(axis=0)
        pieces = ndimage.label(self.inside & (peak >= peak[center] / 2))[0]
        return int(np.sum(pieces == pieces[center])) if pieces[center] else 1


def heated_regions(
    found: Detection, times_s: Array, heating: Heating, pixel_mm: tuple[float, float]
) -> list[HeatedRegion]:
    """Denoise each connected part of the heat by itself, since each has its own course."""
    heat = found.classes == Verdict.HEAT
    before = times_s <= max(heating.start_s + EARLIEST_S, times_s[0])
    pieces = ndimage.label(ndimage.maximum_filter(heat, 2 * _SURROUNDINGS + 1))[0]
    regions = []
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        celsius, inside = found.corrected[:, *box], pieces[box] == number
        inside &= (found.classes[box] != Verdict.TOO_NOISY) & np.isfinite(celsius).all(axis=0)
        if not inside.any():
            continue
        celsius = np.where(inside, celsius, 0)
        baseline, rise = denoised(celsius, np.zeros(celsius.shape), inside, before, found.noise_c)
        starts = [
            (x - box[0].start, y - box[1].start) for x, y in found.centers if pieces[x, y] == number
        ]
        if found.wide is not None and found.wide[box][inside].any():
            starts += _summits(rise.max(axis=0) * (found.wide[box] & inside))
        region = HeatedRegion(box, inside, baseline, rise, list(dict.fromkeys(starts)))
        model = _fitted_sources(region, celsius, times_s, heating, pixel_mm)
        baseline, rise = denoised(celsius, model, inside, before, found.noise_c)
        peak = np.where(inside & heat[box], rise.max(axis=0), 0)
        centers = dict.fromkeys(_uphill(peak, start) for start in starts)
        regions.append(HeatedRegion(box, inside, baseline, rise, list(centers)))
    return regions


def _fitted_sources(
    region: HeatedRegion,
    celsius: Array,
    times_s: Array,
    heating: Heating,
    pixel_mm: tuple[float, float],
) -> Array:
    """(time, x, y): a source for each of the hottest centers, fitted where the region is hot."""
    peak = np.where(region.inside, region.rise_c.max(axis=0), 0)
    centers = sorted(region.centers, key=lambda center: -peak[center])[:_MOST_SOURCES]
    if not centers:
        return np.zeros(celsius.shape)
    x_mm, y_mm = (np.arange(n) * mm for n, mm in zip(peak.shape, pixel_mm, strict=True))
    sources = [
        Source(
            x_mm[x], y_mm[y], half_height_variance(region.area_px((x, y)) * np.prod(pixel_mm)) / 2
        )
        for x, y in centers
    ]
    hot = (
        ndimage.maximum_filter(peak >= min(peak[center] for center in centers) / 2, 3)
        & region.inside
    )
    stride = max(int(np.sqrt(hot.sum() / _FITTED_PIXELS)), 1)
    frames = slice(None, None, max(len(times_s) // _FITTED_FRAMES, 1))
    xs, ys = (np.flatnonzero(hot.any(axis=other))[::stride] for other in (1, 0))
    used = hot[np.ix_(xs, ys)]
    readings = celsius[frames][:, xs[:, None], ys][:, used]
    fit = SourceFit(
        readings, used, x_mm[xs], y_mm[ys], times_s[frames], heating, np.empty((used.sum(), 0))
    )
    return np.asarray(sum(each.rise(x_mm, y_mm, times_s, heating) for each in fit.refined(sources)))


def _uphill(peak: Array, at: tuple[int, int]) -> tuple[int, int]:
    """The local maximum that a pixel leads up to."""
    low = np.maximum(np.subtract(at, 1), 0)
    near = peak[low[0] : at[0] + 2, low[1] : at[1] + 2]
    x, y = low + np.unravel_index(near.argmax(), near.shape)
    return at if near.max() <= peak[at] else _uphill(peak, (int(x), int(y)))


def _summits(peak: Array) -> list[tuple[int, int]]:
    """The highest place, and every other that stands out from the way to a higher one."""
    from skimage.morphology import h_maxima

    places = [
        np.unravel_index(peak.argmax(), peak.shape),
        *np.argwhere(h_maxima(peak, MUST_NOT_HIDE_C)),
    ]
    return [(int(x), int(y)) for x, y in places]
