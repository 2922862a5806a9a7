"""Heat that spreads over so much of a slice that a polynomial for the drift would absorb it.

Sources of heat are fitted together with each frame's polynomial.
"""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_thermometry.series import Heating
from claret_thermometry.source_fit import Source, SourceFit, half_height_variance

_CELLS = 32
"""The fit sees the slice binned to at most so many cells across."""
_MOST_FRAMES = 16
_MOST_SOURCES = 3
_WARM_C = 0.4
"""Above this, a cell counts toward a source's extent."""
_WIDE_RADIUS_MM, _WIDE_SHARE = 18.0, 0.06
"""Heat is wide if it reaches this far, or covers this share of the tissue."""
_ROUGH, _OWN_SHARE = 5.0, 0.05
"""A cell is an artifact if its squared departure from its neighbors is this many times the usual,
and this share of their squared change."""
_LEAST_RISE_C = 1.5
_LEAST_VISIBLE = 0.12
"""If polynomials can mimic all but this share of a source, its height is anyone's guess."""
_LEAST_EXPLAINED = 0.5
"""The share of a bump's departure from the polynomials that a source must account for."""


def fit_wide_sources(
    rise: Array,
    tissue: Array,
    terms: Array,
    times_s: Array,
    heating: Heating,
    pixel_mm: tuple[float, float],
) -> list[Source]:
    """The sources of wide heat in a slice; none for the small spots of focused ultrasound.

    Args:
        rise: (time, x, y) since the first frame.
        tissue: (x, y), the pixels to trust.
        terms: (n, x, y), those of the drift's polynomial.
        times_s: Of the frames.
        heating: When the heat was on.
        pixel_mm: Along x and y.
    """
    cells = _without_artifacts(_binned(rise, tissue, terms, times_s, heating, pixel_mm))
    sources: list[Source] = []
    while len(sources) < _MOST_SOURCES and (guess := _wide_bump(cells, sources)):
        fitted = cells.refined([*sources, guess])
        if not _is_borne_out(cells, fitted, sources):
            break
        sources = fitted
    return sources


def _binned(
    rise: Array,
    tissue: Array,
    terms: Array,
    times_s: Array,
    heating: Heating,
    pixel_mm: tuple[float, float],
) -> SourceFit:
    x, y = (np.flatnonzero(tissue.any(axis=other)) for other in (1, 0))
    side = max(int(np.ceil(max(np.ptp(x), np.ptp(y)) / _CELLS)), 1)
    across, down = (
        _binning(len(tissue), x[0], x[-1], side),
        _binning(len(tissue.T), y[0], y[-1], side),
    )
    frames = _binning(len(rise), 0, len(rise) - 1, max(len(rise) // _MOST_FRAMES, 1))
    share = across @ tissue.astype(np.float32) @ down.T
    used = share > 0.6

    def means(planes: Array) -> Array:
        return np.asarray((across @ (planes * tissue) @ down.T)[:, used] / share[used], float)

    return SourceFit(
        frames @ means(rise),
        used,
        across @ np.arange(len(tissue)) * pixel_mm[0],
        down @ np.arange(len(tissue.T)) * pixel_mm[1],
        frames @ times_s,
        heating,
        np.linalg.qr(means(terms).T)[0],
        (side**2 - 1) * pixel_mm[0] * pixel_mm[1] / 12,
    )


def _without_artifacts(cells: SourceFit) -> SourceFit:
    """Leave out cells whose course is not their neighbors': motion at edges, and small spots."""
    if not cells.used.any():
        return cells
    values, grid = cells.residuals([]), np.zeros((len(cells.times_s), *cells.used.shape))
    grid[:, cells.used] = values
    around = ndimage.uniform_filter(grid, (1, 3, 3))[:, cells.used]
    around /= ndimage.uniform_filter(cells.used * 1.0, 3)[cells.used]
    own = np.square(values - around).sum(axis=0)
    kept = own <= np.maximum(_ROUGH * np.median(own), _OWN_SHARE * np.square(around).sum(axis=0))
    used = cells.used.copy()
    used[cells.used] = kept
    terms = np.linalg.qr(cells.drift_terms[kept])[0]
    return attrs.evolve(cells, readings=cells.readings[:, kept], used=used, drift_terms=terms)


def _wide_bump(cells: SourceFit, known: list[Source]) -> Source | None:
    """A first guess at the strongest wide bump that comes and goes with the heating."""
    if cells.used.sum() < 30 or min(cells.used.shape) < 4:
        return None
    origin = np.zeros(1)
    course = (
        Source(0, 0, np.full(3, 200.0)).rise(origin, origin, cells.times_s, cells.heating).ravel()
    )
    course = (course - course.mean()) / (course.max() or 1)
    height = np.zeros(cells.used.shape)
    height[cells.used] = course @ cells.residuals(known) / (course @ course or 1)
    height = ndimage.gaussian_filter(height, 1)
    regions, count = ndimage.label((height > _WARM_C) & cells.used)
    sizes = np.bincount(regions.ravel())[1:]
    cell_mm2 = (cells.x_mm[1] - cells.x_mm[0]) * (cells.y_mm[1] - cells.y_mm[0])
    least = min(np.pi * _WIDE_RADIUS_MM**2 / cell_mm2, _WIDE_SHARE * cells.used.sum())
    if not count or sizes.max() < least:
        return None
    energies = np.bincount(regions.ravel(), height.ravel() ** 2)[1:]
    height *= regions == 1 + np.argmax(energies * (sizes >= least))
    x, y = np.unravel_index(height.argmax(), height.shape)
    variances = half_height_variance(np.sum(height > height.max() / 2) * cell_mm2)
    return Source(float(cells.x_mm[x]), float(cells.y_mm[y]), variances)


def _is_borne_out(cells: SourceFit, sources: list[Source], before: list[Source]) -> bool:
    """Whether the last source is warm, and explains most of what happens near it."""
    rise = cells.rise(sources[-1])
    peak, visible = rise.max(axis=0), np.std(cells.beyond_drift(rise))
    near = peak > peak.max() / 4
    left, found = (np.square(cells.residuals(each)) for each in (sources, before))
    noise = np.median(left) / 0.455  # the median of χ² with one degree of freedom
    explained = found[:, near].sum() - left[:, near].sum()
    unexplained = left[:, near].sum() - noise * left[:, near].size
    return bool(
        peak.max() > _LEAST_RISE_C
        and visible > _LEAST_VISIBLE * np.std(rise - rise.mean(axis=0))
        and explained > max(_LEAST_EXPLAINED * (explained + unexplained), 100 * noise)
    )


def _binning(length: int, first: int, last: int, side: int) -> Array:
    """(bins, length): the means of `side` neighbors each, from `first` to `last`."""
    places = np.arange(length)
    members = (places - first) // side == np.arange((last - first) // side + 1)[:, None]
    return np.asarray(members / members.sum(axis=1, keepdims=True), np.float32)
