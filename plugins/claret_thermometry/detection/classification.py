"""The default method on one slice: four classes, and the hot spots."""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_thermometry.bioheat import Tissue
from claret_thermometry.detection.background import Nuisance, separate
from claret_thermometry.detection.blobs import Blobs, blob_widths, fit_blobs
from claret_thermometry.detection.evidence import (
    MUST_NOT_HIDE_C,
    HeatEvidence,
    heat_courses,
    likely_delay,
    weigh,
)
from claret_thermometry.series import Heating, Verdict

FEWEST_FRAMES = 4
OUTLINE_C = 2.0
"""A spot is outlined where it rises this much, or a little less if it is weak."""


@attrs.frozen(eq=False)
class Detection:
    """The result for one slice."""

    classes: Array
    centers: list[tuple[int, int]]
    """Of the hot spots, apart from those in wide heat."""
    corrected: Array
    """(time, x, y), less the drift."""
    noise_c: float = 0.0
    cools: bool = False
    """Whether it has no heat, but would have with the opposite sign."""
    wide: Array | None = None
    """(x, y): where there is wide heat."""
    coolest_share: float = 0.0
    """The share of wide heat's peak that even the coolest tissue has."""


def detect(
    frames: Array,
    times_s: Array,
    heating: Heating,
    tissue: Tissue,
    pixel_mm: tuple[float, float],
    reference: Array | None = None,
) -> Detection:
    """Classify (time, x, y) temperatures. `reference` is an (x, y) region that is not heated."""
    times = tuple(times_s.tolist())
    courses = [heat_courses(width, times, heating, tissue) for width in blob_widths(pixel_mm)]
    every_course = np.hstack([each.values for each in courses])
    background = separate(frames, times_s, heating, pixel_mm, every_course, reference)
    scales = fit_blobs(background, pixel_mm)

    delay_s = likely_delay(scales[1 % len(scales)], courses[1 % len(scales)], background.motion)

    def judge(sign: int) -> list[HeatEvidence]:
        pairs = zip(scales, courses, strict=True)
        return [
            weigh(blobs, own, background.motion, max(pixel_mm), delay_s, sign)
            for blobs, own in pairs
        ]

    evidence = judge(1)
    classes = np.zeros(frames.shape[1:], np.uint8)
    classes[scales[0].error * 4 > MUST_NOT_HIDE_C * np.linalg.norm(courses[0].values[:, 1])] = (
        Verdict.TOO_NOISY
    )
    noisy = background.variance > max(9 * background.usual_variance, 4)
    classes[ndimage.binary_erosion(noisy, border_value=1)] = Verdict.TOO_NOISY
    wide = _wide_heat(background, classes != Verdict.TOO_NOISY)
    heat, places = np.zeros(classes.shape, bool) if wide is None else wide.copy(), []
    for _, blobs, found, n in sorted(_peaks(scales, evidence), key=lambda peak: -peak[0]):
        center = _center(blobs, found.x[n], found.y[n], classes.shape)
        if not heat[center]:
            places += _outline(background, center, blobs.width_mm, found.course[n], pixel_mm, heat)
    finest = evidence[0]
    classes[finest.x[finest.doubtful], finest.y[finest.doubtful]] = Verdict.DOUBTFUL
    classes[finest.x[finest.heat], finest.y[finest.heat]] = Verdict.DOUBTFUL
    classes[heat] = Verdict.HEAT
    cools = not heat.any() and any(found.beyond_doubt.any() for found in judge(-1))
    drift, noise_c = background.drift, background.usual_variance**0.5
    return Detection(
        classes, places, frames - drift.field, noise_c, cools, wide, drift.coolest_share
    )


def _wide_heat(background: Nuisance, quiet: Array) -> Array | None:
    """Where a wide source adds to the temperature, and the readings rise with it."""
    if (fitted := background.drift.wide_heat) is None:
        return None
    peak = fitted.max(axis=0)
    course = fitted[:, *np.unravel_index(peak.argmax(), peak.shape)] / peak.max()
    course = course - course.mean()
    rise, weights = (
        peak + np.tensordot(course / (course @ course), background.rise, 1),
        1 / background.variance,
    )
    rise = ndimage.gaussian_filter(rise * weights, 1.5) / ndimage.gaussian_filter(weights, 1.5)
    warm = (rise > min(OUTLINE_C, 0.6 * peak.max())) & quiet
    pieces = ndimage.label(warm)[0]
    reached = np.isin(pieces, pieces[warm & (peak > min(OUTLINE_C, peak.max() / 2))])
    return np.asarray(ndimage.binary_fill_holes(reached) & background.has_signal)


def _peaks(
    scales: list[Blobs], evidence: list[HeatEvidence]
) -> list[tuple[float, Blobs, HeatEvidence, int]]:
    """The local maxima of heat, each with its strength."""
    peaks = []
    for blobs, found in zip(scales, evidence, strict=True):
        priority = found.strength * found.heat
        wanted = np.flatnonzero(found.heat)
        x, y, grid = found.x[wanted], found.y[wanted], np.zeros(np.add(blobs.error.shape, 2))
        grid[found.x + 1, found.y + 1] = priority
        around = np.max([grid[x + dx, y + dy] for dx in range(3) for dy in range(3)], axis=0)
        peaks += [(priority[n], blobs, found, n) for n in wanted[priority[wanted] >= around]]
    return peaks


def _center(blobs: Blobs, x: int, y: int, shape: tuple[int, ...]) -> tuple[int, int]:
    half = blobs.binning // 2
    return min(x * blobs.binning + half, shape[0] - 1), min(y * blobs.binning + half, shape[1] - 1)


def _around(
    center: tuple[int, int], reach_mm: float, pixel_mm: tuple[float, float]
) -> tuple[slice, ...]:
    reaches = (max(round(reach_mm / size), 1) for size in pixel_mm)
    return tuple(slice(max(c - r, 0), c + r + 1) for c, r in zip(center, reaches, strict=True))


def _outline(
    background: Nuisance,
    center: tuple[int, int],
    width_mm: float,
    course: Array,
    pixel_mm: tuple[float, float],
    heat: Array,
) -> list[tuple[int, int]]:
    """Add to `heat` the pixels that warm with the center. Gives a new spot's place."""
    box = _around(center, 4 * width_mm, pixel_mm)
    rise, weights = background.rise[:, *box], 1 / background.variance[box]
    guarded = course - background.motion @ (background.motion.T @ course)
    own, safe = (np.tensordot(c / max(c @ c, 1e-9), rise, 1) for c in (course, guarded))
    own = np.minimum(own, safe + 2 / np.sqrt(weights * max(guarded @ guarded, 1e-9)))
    smoothed = ndimage.uniform_filter(own * weights, 3) / ndimage.uniform_filter(weights, 3)
    errors = (weights * (course @ course)) ** -0.5
    near = np.zeros(own.shape, bool)
    within_box = center[0] - box[0].start, center[1] - box[1].start
    near[_around(within_box, 0.6 * width_mm, pixel_mm)] = True
    x, y = np.unravel_index(np.where(near, smoothed - errors, -np.inf).argmax(), own.shape)
    if heat[box][x, y]:
        return []
    level = np.clip(0.6 * smoothed[x, y], 1.3, OUTLINE_C)
    warm = (smoothed > np.maximum(level, errors)) & (own > level / 2)
    warm[_around((int(x), int(y)), 0, pixel_mm)] = True
    pieces = ndimage.label(warm)[0]
    region = pieces == pieces[x, y]
    is_flank = smoothed[x, y] < MUST_NOT_HIDE_C and heat[box][region].any()
    heat[box] |= region
    if is_flank:
        return []
    return [(int(x + box[0].start), int(y + box[1].start))]
