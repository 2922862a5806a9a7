"""Tests of a blob's course in time against the courses that heat can take.

Each is made twice: plainly, and guarded, which means after removing all that motion could explain.
The plain test is the more sensitive; the guarded one cannot be fooled by creep or a jolt.
"""

import functools
import itertools

import attrs
import numpy as np
from scipy.special import chdtri

from claret import Array
from claret_thermometry.bioheat import Tissue, blob_course
from claret_thermometry.detection.blobs import Blobs
from claret_thermometry.series import EARLIEST_S, LATEST_S, Heating

DELAYS_S = (0.0, -2, 2, -4, 4, EARLIEST_S, 6, LATEST_S)
SOURCE_WIDTHS = (0.4, 0.8, 1.6)
"""Relative to the blob's."""
PERFUSIONS_PER_S = (0.0, 0.002, 0.006, 0.018)
"""From a gel to a kidney. All are tried in a series that is long enough to tell them apart."""
SHORT_SERIES_S = 45
DELAY_HANDICAP = 2.0
"""What a course loses in z² per squared second away from the likely delay."""
LEAST_HEAT_C = 2.0
MUST_NOT_HIDE_C = 2.6
"""The fitted height of a spot of 3 °C that falls between two scales or pixels."""
MODEL_ERROR = 0.04
"""The share of a spot's energy that may deviate from the bio-heat model."""

# The thresholds below were set on simulated scenes, each as high as it can be without hiding a spot
# of 3 °C. docs/validation.md has the rates that they give on other scenes.
GOOD_FIT = 1.4
"""The spread up to which residuals pass for noise."""
NOISIEST_C = 1.5
"""A blob whose height is less sure than this in one frame is not tested."""
PROOF_T = 6.0, 10.0, 17.0
"""The guarded t that proves heat: if the plain fit is good too; if that sees at least half of the
rise; and if it does not, so that heat and motion would have to cancel, which is rare."""
LIKELY_T = 6.5
"""The plain t for heat, where motion explains the course clearly less well."""
HINT_Z, HINT_C, HINT_MARGIN = 3.6, 1.4, -6.0
"""A plain fit that is this clear and this high, and loses no more to motion in χ², is doubtful."""
UPPER_BOUND_Z = 2.3
"""A spot cannot be ruled out if its 99% upper bound reaches the height that must not be hidden."""
DISTURBED_CHI2, DISTURBED_COHERENCE = 16.0, 1.5
"""Motion explains this much, or neighbors share this much more noise: something is going on."""
BLIND_SHARE = 0.2
"""If less of a course is left after removing motion, the guarded test sees nothing."""
BEYOND_DOUBT_T = 22.0
"""Cooling this clear means that the sign is wrong."""
CLEAR_ENERGY, CLEAR_T = 150.0, 12.0
"""A spot that is this strong, and fits this well, sets the delay for all."""
COMPACT_REACH, COMPACT_SHARE = 3.5, 0.65
"""At so many widths from its center, heat has fallen to this share in every direction."""


@attrs.frozen(eq=False)
class HeatCourses:
    """The courses in time that a blob of one width can take."""

    values: Array
    """(time, n). They peak at 1, less their means."""
    delays_s: Array
    """Of each. The first of a delay has the narrowest source, and the next two wider ones."""


@functools.lru_cache(maxsize=32)
def heat_courses(
    blob_mm: float, times_s: tuple[float, ...], heating: Heating, tissue: Tissue
) -> HeatCourses:
    """For every delay and source width, and in a long series for every perfusion."""
    times, tissues = np.array(times_s), [tissue]
    if times[-1] - heating.start_s > SHORT_SERIES_S:
        tissues = [Tissue(tissue.diffusivity_mm2_s, each) for each in PERFUSIONS_PER_S]
    cases = list(itertools.product(DELAYS_S, tissues, SOURCE_WIDTHS))
    courses = [
        blob_course(blob_mm, times, heating.delayed(delay), kind, width * blob_mm)
        for delay, kind, width in cases
    ]
    seen = np.column_stack([course / (course.max() or 1) for course in courses])
    delays = np.array([delay for delay, *_ in cases])
    return HeatCourses(np.asarray(seen - seen.mean(axis=0), np.float32), delays)


@attrs.frozen(eq=False)
class TemplateTest:
    """For each place, the best of the courses."""

    course: Array
    z: Array
    rise_c: Array
    error_c: Array
    unexplained: Array
    """The residual sum of squares, in units of the noise variance."""
    spread: Array
    """How many times the noise the residuals are, beyond the model's error; at least 1."""
    t: Array
    """z, less the handicap of an unlikely course, over the spread."""

    @classmethod
    def of(
        cls, values: Array, courses: Array, handicaps: Array, error: Array, freedom: int
    ) -> "TemplateTest":
        norms = np.maximum(np.linalg.norm(courses, axis=0), 1e-6)
        every = values @ (courses / norms)
        merits = every * np.abs(every) - handicaps
        course, places = merits.argmax(axis=1), np.arange(len(every))
        z, error_c = every[places, course], error / norms[course]
        unexplained = np.einsum("nt,nt->n", values, values) - z**2
        spread = np.sqrt(
            np.maximum(unexplained / (GOOD_FIT * max(freedom, 1) + MODEL_ERROR * z**2), 1)
        )
        t = np.sqrt(np.maximum(merits[places, course], 0)) / spread
        return cls(course, z, z * error_c, error_c, unexplained, spread, t)


@attrs.frozen(eq=False)
class HeatEvidence:
    """The places of one scale at which more happens than noise explains."""

    x: Array
    y: Array
    strength: Array
    course: Array
    """(place, time): the course that fits."""
    heat: Array
    doubtful: Array
    beyond_doubt: Array


def weigh(
    blobs: Blobs, heat: HeatCourses, motion: Array, pixel_mm: float, delay_s: float, sign: int = 1
) -> HeatEvidence:
    """Judge every place, given the likely delay. With a `sign` of −1, look for cooling instead."""
    courses, frames = heat.values, len(heat.values)
    energy = np.einsum("txy,txy->xy", blobs.courses, blobs.courses)
    x, y = np.nonzero((energy > chdtri(frames - 1, 0.02)) & (blobs.error < NOISIEST_C))
    values, error, coherent = (
        sign * blobs.courses[:, x, y].T,
        blobs.error[x, y],
        blobs.coherent[x, y],
    )
    guard = np.asarray(np.eye(frames) - motion @ motion.T, np.float32)
    freedom = frames - 2 - motion.shape[1]
    handicaps = np.asarray(DELAY_HANDICAP * (heat.delays_s - delay_s) ** 2, np.float32)
    plain = TemplateTest.of(values, courses, handicaps, error, frames - 2)
    guarded = TemplateTest.of(values @ guard, guard @ courses, handicaps, error, freedom)

    # Residuals that the neighbors share come from pulsation, and count twice.
    pulsing = guarded.spread * np.minimum(guarded.spread, coherent)
    needed = np.select([plain.spread < GOOD_FIT, plain.rise_c > guarded.rise_c / 2, True], PROOF_T)
    proven = (guarded.t > needed * pulsing) & (guarded.rise_c > LEAST_HEAT_C) & (freedom >= 2)
    as_motion = guarded.unexplained + guarded.z**2
    unmistakable = np.square(guard @ courses[:, handicaps.argmin() + 1]).sum()
    could_tell = unmistakable * np.square(plain.rise_c / error)
    margin = as_motion - plain.unexplained - handicaps[plain.course]
    likely = (
        (plain.t > LIKELY_T * pulsing * coherent**0.25)
        & (plain.spread < GOOD_FIT)
        & (plain.rise_c > LEAST_HEAT_C)
        & ~proven
    )
    likely &= margin > _margin_needed(could_tell)
    better = plain.t > guarded.t
    shape = courses.T[np.where(better, plain.course, guarded.course)]
    reach = COMPACT_REACH * blobs.width_mm / (blobs.binning * pixel_mm)
    likely[likely] = _is_compact(blobs, x[likely], y[likely], sign * shape[likely], reach)

    any_delay = TemplateTest.of(values @ guard, guard @ courses, handicaps / 16, error, freedom)
    highest = any_delay.rise_c + UPPER_BOUND_Z * any_delay.error_c * any_delay.spread
    hinted = (
        (plain.z > HINT_Z)
        & (plain.spread < GOOD_FIT)
        & (plain.rise_c > HINT_C)
        & (margin > HINT_MARGIN)
    )
    disturbed = (
        (energy[x, y] - as_motion > DISTURBED_CHI2)
        | (guarded.spread > GOOD_FIT)
        | (coherent > DISTURBED_COHERENCE)
    )
    widest = courses[:, handicaps.argmin() + 2]  # before it cools, it looks just like creep
    blind = np.linalg.norm(guard @ widest) < BLIND_SHARE * np.linalg.norm(widest)
    doubtful = hinted | (((highest > MUST_NOT_HIDE_C) | blind) & disturbed)
    return HeatEvidence(
        x,
        y,
        np.maximum(plain.t, guarded.t),
        shape,
        proven | likely,
        doubtful,
        proven & (np.minimum(plain.t, 2 * guarded.t) > BEYOND_DOUBT_T * pulsing * plain.spread),
    )


def _margin_needed(expected: Array) -> Array:
    """By how much in χ² heat must beat motion, given how much true heat is `expected` to.

    Where the two courses are nearly the same, heat wins a tie.
    """
    return np.asarray(np.minimum(0.4 * expected - 3, 4 + 0.1 * expected))


def likely_delay(blobs: Blobs, heat: HeatCourses, motion: Array) -> float:
    """The delay of the clearest spot, if there is a clear one. All spots share one sonication."""
    courses = heat.values
    energy = np.einsum("txy,txy->xy", blobs.courses, blobs.courses)
    x, y = np.nonzero(energy > CLEAR_ENERGY)
    guard = np.asarray(np.eye(len(courses)) - motion @ motion.T, np.float32)
    freedom = len(courses) - 2 - motion.shape[1]
    values, none = blobs.courses[:, x, y].T @ guard, np.zeros(len(heat.delays_s))
    found = TemplateTest.of(values, guard @ courses, none, blobs.error[x, y], freedom)
    plain = TemplateTest.of(
        blobs.courses[:, x, y].T, courses, none, blobs.error[x, y], len(courses) - 2
    )
    clarity = found.t / (found.spread * plain.spread) ** 2 * (found.rise_c > MUST_NOT_HIDE_C)
    return (
        float(heat.delays_s[found.course[clarity.argmax()]]) if (clarity > CLEAR_T).any() else 0.0
    )


def _is_compact(blobs: Blobs, x: Array, y: Array, shape: Array, reach: float) -> Array:
    """Heat falls off in every direction, whereas motion draws lines along the edges of tissue."""
    angles = np.arange(16) * np.pi / 8
    ring = np.rint(reach * np.r_[0, np.exp(1j * angles)])
    size_x, size_y = blobs.error.shape
    xs = np.clip(x[:, None] + ring.real.astype(int), 0, size_x - 1)
    ys = np.clip(y[:, None] + ring.imag.astype(int), 0, size_y - 1)
    z = np.einsum("tnr,nt->nr", blobs.courses[:, xs, ys], shape)
    return np.asarray(np.abs(z[:, 1:]).max(axis=1) < COMPACT_SHARE * z[:, 0])
