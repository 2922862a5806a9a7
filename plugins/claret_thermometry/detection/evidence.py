"""Tests of a blob's course in time against the courses that heat can take.

Each is made twice: plainly, and guarded, which means after removing all that motion could explain.
The plain test is the more sensitive; the guarded one cannot be fooled by creep or a jolt.
"""

import functools

import attrs
import numpy as np
from scipy.special import chdtri

from claret import Array
from claret_thermometry.bioheat import Tissue, blob_course
from claret_thermometry.detection.blobs import Blobs
from claret_thermometry.series import Heating

DELAYS_S = np.array([0.0, -2, 2, -4, 4, -6, 6, 8])
SOURCE_WIDTHS = (0.4, 0.8, 1.6)
"""Relative to the blob's."""
COURSE_DELAYS_S = np.repeat(DELAYS_S, len(SOURCE_WIDTHS))
DELAY_HANDICAP = 2.0
"""What a course loses in z² per squared second away from the likely delay."""
LEAST_HEAT_C = 2.0
MUST_NOT_HIDE_C = 2.6
"""The fitted height of a spot of 3 °C that falls between two scales or pixels."""
MODEL_ERROR = 0.04
"""The share of a spot's energy that may deviate from the bio-heat model."""


@functools.lru_cache(maxsize=32)
def heat_courses(
    blob_mm: float, times_s: tuple[float, ...], heating: Heating, tissue: Tissue
) -> Array:
    """(time, n) courses that peak at 1, less their means."""
    times = np.array(times_s)
    courses = [
        blob_course(blob_mm, times, heating.delayed(delay), tissue, width * blob_mm)
        for delay in DELAYS_S
        for width in SOURCE_WIDTHS
    ]
    seen = np.column_stack([course / (course.max() or 1) for course in courses])
    return np.asarray(seen - seen.mean(axis=0), np.float32)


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
        spread = np.sqrt(np.maximum(unexplained / (1.4 * max(freedom, 1) + MODEL_ERROR * z**2), 1))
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
    blobs: Blobs, courses: Array, motion: Array, pixel_mm: float, delay_s: float, sign: int = 1
) -> HeatEvidence:
    """Judge every place, given the likely delay. With a `sign` of −1, look for cooling instead."""
    frames = len(courses)
    energy = np.einsum("txy,txy->xy", blobs.courses, blobs.courses)
    x, y = np.nonzero((energy > chdtri(frames - 1, 0.02)) & (blobs.error < 1.5))
    values, error, coherent = (
        sign * blobs.courses[:, x, y].T,
        blobs.error[x, y],
        blobs.coherent[x, y],
    )
    guard = np.asarray(np.eye(frames) - motion @ motion.T, np.float32)
    freedom = frames - 2 - motion.shape[1]
    handicaps = np.asarray(DELAY_HANDICAP * (COURSE_DELAYS_S - delay_s) ** 2, np.float32)
    plain = TemplateTest.of(values, courses, handicaps, error, frames - 2)
    guarded = TemplateTest.of(values @ guard, guard @ courses, handicaps, error, freedom)

    pulsing = guarded.spread * np.minimum(guarded.spread, coherent)
    # If heat shows only once motion is removed, the two would have to cancel: that is rare.
    needed = np.where(plain.spread < 1.4, 6.0, np.where(plain.rise_c > guarded.rise_c / 2, 10, 17))
    proven = (guarded.t > needed * pulsing) & (guarded.rise_c > LEAST_HEAT_C) & (freedom >= 2)
    as_motion = guarded.unexplained + guarded.z**2
    unmistakable = np.square(guard @ courses[:, handicaps.argmin() + 1]).sum()
    could_tell = unmistakable * np.square(plain.rise_c / error)
    margin = as_motion - plain.unexplained - handicaps[plain.course]
    likely = (
        (plain.t > 6.5 * pulsing * coherent**0.25)
        & (plain.spread < 1.4)
        & (plain.rise_c > LEAST_HEAT_C)
        & ~proven
    )
    likely &= margin > np.minimum(0.4 * could_tell - 3, 4 + 0.1 * could_tell)
    better = plain.t > guarded.t
    shape = courses.T[np.where(better, plain.course, guarded.course)]
    reach = 3.5 * blobs.width_mm / (blobs.binning * pixel_mm)
    likely[likely] = _is_compact(blobs, x[likely], y[likely], sign * shape[likely], reach)

    any_delay = TemplateTest.of(values @ guard, guard @ courses, handicaps / 16, error, freedom)
    highest = any_delay.rise_c + 2.3 * any_delay.error_c * any_delay.spread
    hinted = (plain.z > 3.6) & (plain.spread < 1.4) & (plain.rise_c > 1.4) & (margin > -6)
    disturbed = (energy[x, y] - as_motion > 16) | (guarded.spread > 1.4) | (coherent > 1.5)
    widest = courses[:, handicaps.argmin() + 2]  # before it cools, it looks just like creep
    blind = np.linalg.norm(guard @ widest) < 0.2 * np.linalg.norm(widest)
    doubtful = hinted | (((highest > MUST_NOT_HIDE_C) | blind) & disturbed)
    return HeatEvidence(
        x,
        y,
        np.maximum(plain.t, guarded.t),
        shape,
        proven | likely,
        doubtful,
        proven & (np.minimum(plain.t, 2 * guarded.t) > 22 * pulsing * plain.spread),
    )


def likely_delay(blobs: Blobs, courses: Array, motion: Array) -> float:
    """The delay of the clearest spot, if there is a clear one. All spots share one sonication."""
    energy = np.einsum("txy,txy->xy", blobs.courses, blobs.courses)
    x, y = np.nonzero(energy > 150)
    guard = np.asarray(np.eye(len(courses)) - motion @ motion.T, np.float32)
    freedom = len(courses) - 2 - motion.shape[1]
    values, none = blobs.courses[:, x, y].T @ guard, np.zeros(len(COURSE_DELAYS_S))
    found = TemplateTest.of(values, guard @ courses, none, blobs.error[x, y], freedom)
    plain = TemplateTest.of(
        blobs.courses[:, x, y].T, courses, none, blobs.error[x, y], len(courses) - 2
    )
    clarity = found.t / (found.spread * plain.spread) ** 2 * (found.rise_c > MUST_NOT_HIDE_C)
    return float(COURSE_DELAYS_S[found.course[clarity.argmax()]]) if (clarity > 12).any() else 0.0


def _is_compact(blobs: Blobs, x: Array, y: Array, shape: Array, reach: float) -> Array:
    """Heat falls off in every direction, whereas motion draws lines along the edges of tissue."""
    angles = np.arange(16) * np.pi / 8
    ring = np.rint(reach * np.r_[0, np.exp(1j * angles)])
    size_x, size_y = blobs.error.shape
    xs = np.clip(x[:, None] + ring.real.astype(int), 0, size_x - 1)
    ys = np.clip(y[:, None] + ring.imag.astype(int), 0, size_y - 1)
    z = np.einsum("tnr,nt->nr", blobs.courses[:, xs, ys], shape)
    return np.asarray(np.abs(z[:, 1:]).max(axis=1) < 0.65 * z[:, 0])
