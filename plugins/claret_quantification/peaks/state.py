"""The state of a scan's fit, and one pass of least squares over its voxels."""

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array
from claret.runtime import parallel_map
from claret_quantification.peaks.least_squares import IMAGINARY, PHASE, REAL, minimize
from claret_quantification.peaks.parameters import ParameterVector

BROAD_SIGNALS_S = 0.016
"""Macromolecules and distorted lipids are mostly gone after this time."""
_BATCH = 256


@attrs.frozen(eq=False)
class Guess:
    """Where a pass starts, and under which priors. Each array has a row per voxel."""

    values: Array
    mean: Array
    variance: Array
    present: Array
    """(row, peak), boolean."""
    starts: Array
    """The first point that is fitted."""
    noise: Array
    """The variance of what the model leaves unexplained, in units of the noise's."""

    def take(self, rows: Array | slice) -> "Guess":
        return Guess(*(each[rows] for each in attrs.astuple(self, recurse=False)))


@attrs.frozen(eq=False)
class FitState:
    """The result of a pass. Each array has a row per voxel."""

    values: Array
    squares: Array
    """The residual's sum of squares."""
    noise: Array
    early: Array
    """The residual's power in the first points."""
    evidence: Array
    """The χ² that the main peaks explain."""
    significance: Array
    """(row, peak): the amplitude's square over its variance."""
    covariance: Array
    """Of the reported amplitudes."""
    score: Array
    information: Array
    """The slope and curvature of the log evidence in the prior means of `Layout.line_shape`."""


def least_squares(
    signals: Array,
    guess: Guess,
    layout: ParameterVector,
    tolerance: float,
    hold: Array | None = None,
) -> tuple[Array, Array, Array, Array, Array]:
    """The values, JᵀJ, Jᵀr, |r|² and the early |r|². Parameters in `hold` stay as they are."""
    rows, size = guess.values.shape
    free = _free(guess, layout)
    if hold is not None:
        free[:, hold] = False
    values = np.where(free | (layout.kinds >= PHASE), guess.values, 0).clip(*layout.bounds)
    states = np.stack([values, guess.mean, guess.noise[:, None] / guess.variance, free], axis=1)
    early = min(round(BROAD_SIGNALS_S / layout.time[1]), len(layout.time) // 4)
    out = [np.zeros((rows, *shape)) for shape in ((size, size), (size,), (), (early,))]
    voxels = _planes(signals), guess.starts, guess.present, np.ascontiguousarray(states)
    model = _planes(layout.shapes), layout.time.astype(np.float32), layout.terms, layout.bounds
    minimize(*voxels, *model, tolerance, out[0], out[1], out[2], out[3])
    return states[:, 0], out[0], out[1], out[2], out[3]


def refine(
    signals: Array, guess: Guess, layout: ParameterVector, tolerance: float = 0.02
) -> FitState:
    """Fit each voxel by itself, until less than `tolerance` is left to gain in χ²."""
    batches = {start: slice(start, start + _BATCH) for start in range(0, len(signals) or 1, _BATCH)}
    fits = parallel_map(_refine, batches, (signals, guess, layout, tolerance), "Fitting").values()
    columns = zip(*(attrs.astuple(fit, recurse=False) for fit in fits), strict=True)
    return FitState(*map(np.concatenate, columns))


def _refine(
    batch: slice, shared: tuple[Array, Guess, ParameterVector, float], rng: Generator
) -> FitState:
    signals, guess, layout, tolerance = shared
    guess = guess.take(batch)
    values, hessian, slope, squares, early = least_squares(signals[batch], guess, layout, tolerance)
    free = _free(guess, layout)
    left = np.maximum(2 * (signals.shape[1] - guess.starts) - free.sum(axis=1), 1)
    noise = np.maximum(squares / left, 1e-3)
    hessian *= (free[:, :, None] & free[:, None, :]) / noise[:, None, None]
    main = values * (layout.acts[:, layout.main].any(axis=1) & (layout.kinds < PHASE))
    evidence = np.einsum("vp,vp->v", main, (hessian @ main[..., None])[..., 0])
    precision, diagonal = 1 / guess.variance, np.einsum("vpp->vp", hessian)
    diagonal += precision + 1e-7 * diagonal + 1e-12
    covariance = np.linalg.inv(hessian)

    # One more Newton step shows where a value that rests at a bound would like to be.
    pull = free * (slope / noise[:, None] - precision * (values - guess.mean))
    pull[:, layout.kinds < PHASE] = 0
    shape = layout.line_shape
    moved = values - guess.mean + (covariance @ pull[..., None])[..., 0]
    tight = precision[:, shape]
    information = np.eye(len(shape)) - covariance[:, shape[:, None], shape] * tight[:, None]
    information *= tight[:, :, None]

    amplitudes = layout.amplitudes(values)
    turn = np.where(layout.selector(IMAGINARY).any(axis=0), np.angle(amplitudes), 0)[:, None]
    along = layout.selector(REAL) * np.cos(turn) + layout.selector(IMAGINARY) * np.sin(turn)
    of_peaks = along.mT @ covariance @ along
    significance = np.abs(amplitudes) ** 2 / np.einsum("vkk->vk", of_peaks)
    reported = layout.peaks(layout.model.reported)
    quality = squares, noise, early.astype(np.float32), evidence, significance
    pooled = tight * moved[:, shape], information.astype(np.float32)
    return FitState(values.copy(), *quality, of_peaks[:, reported][:, :, reported], *pooled)


def _free(guess: Guess, layout: ParameterVector) -> Array:
    in_use = guess.present.astype(np.float32) @ layout.acts.T.astype(np.float32) > 0
    return np.asarray(in_use & (layout.bounds[0] < layout.bounds[1]))


def _planes(signals: Array) -> Array:
    return np.ascontiguousarray(np.stack([signals.real, signals.imag], axis=1), np.float32)
