"""Frequency alignment on several peaks at once, since in a tumor any one of them may be gone."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from claret import Array
from claret.runtime import parallel_runs
from claret_mrsi.scan import WATER_PPM

BRAIN_PEAKS_PPM = (3.21, 3.03, 2.01)
BRAIN_MINOR_PEAKS_PPM = (3.92,)
"""Creatine's CH₂, which tells creatine from choline where there is no NAA."""
OFFSET_PENALTY = 0.1
"""The share of its match that the largest shift loses. It only decides between near equals."""
_STEP_PPM = 0.01
_BROADENING_PPM = 0.025
_BROAD_PPM = 0.3
_BASELINE_STEPS = 31
_REFINING_STEPS = 3
_NEIGHBORS_WEIGHT = 0.7
"""Under 1, so that a clear spectrum overrules its neighbors."""
_BATCH = 1024


def estimate_shifts(
    fids: Array,
    dwell_s: float,
    frequency_mhz: float,
    peaks_ppm: Sequence[float] = BRAIN_PEAKS_PPM,
    most_ppm: float = 0.3,
    minor_ppm: Sequence[float] | None = None,
    offset_penalty: float = OFFSET_PENALTY,
) -> Array:
    """By how many ppm each signal's peaks lie above their proper places.

    A lone peak could be any of them, so neighbors along the leading axes, and a preference for
    small shifts, choose between the matches. The voxel's own spectrum then sets the value.

    Args:
        fids: (…, time), without water.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.
        peaks_ppm: Where the main peaks belong.
        most_ppm: The largest shift.
        minor_ppm: Further peaks. By default, creatine's CH₂ goes with the brain's peaks.
        offset_penalty: The share of its match that the largest shift loses.

    Returns:
        (…), in ppm.
    """
    if minor_ppm is None:
        minor_ppm = BRAIN_MINOR_PEAKS_PPM if tuple(peaks_ppm) == BRAIN_PEAKS_PPM else ()
    reach = max(round(most_ppm / _STEP_PPM), 1)
    shifts = np.arange(-reach, reach + 1) * _STEP_PPM
    own = _match(fids, dwell_s, frequency_mhz, [*peaks_ppm, *minor_ppm], reach)
    around = ndimage.uniform_filter(own, [3] * (own.ndim - 1) + [1], mode="nearest")
    preference = 1 - offset_penalty * (shifts / shifts[-1]) ** 2
    chosen = ((own + _NEIGHBORS_WEIGHT * around) * preference).argmax(axis=-1)
    near = np.abs(np.arange(len(shifts)) - chosen[..., None]) <= _REFINING_STEPS
    best = np.where(near, own, -1).argmax(axis=-1).clip(1, len(shifts) - 2)
    before, at, after = np.moveaxis(
        np.take_along_axis(own, best[..., None] + [-1, 0, 1], -1), -1, 0
    )
    vertex = 0.5 * (after - before) / np.maximum(2 * at - before - after, 1e-9)
    return np.where(own.any(axis=-1), shifts[best] + vertex.clip(-0.5, 0.5) * _STEP_PPM, 0)


def _match(
    fids: Array, dwell_s: float, frequency_mhz: float, peaks_ppm: Sequence[float], reach: int
) -> Array:
    """For each shift, the summed roots of the heights at the peaks' places; at most 1."""
    places = np.rint(np.divide(peaks_ppm, _STEP_PPM)).astype(int)
    first = places.min() - reach - _BASELINE_STEPS // 2
    ppm = np.arange(first, places.max() + reach + _BASELINE_STEPS // 2 + 1) * _STEP_PPM
    decay = np.pi * _BROADENING_PPM * frequency_mhz
    time = np.arange(min(fids.shape[-1], round(5 / decay / dwell_s))) * dwell_s
    rates = -decay - 2j * np.pi * (WATER_PPM - ppm) * frequency_mhz
    # Fading in takes out broad signals: the lipids at 2.1 ppm would pass for NAA.
    fade = np.expm1(-((time * frequency_mhz * _BROAD_PPM) ** 2))
    transform = (np.exp(np.outer(time, rates)) * fade[:, None]).astype(np.complex64)
    rows = fids.reshape(-1, fids.shape[-1])[:, : len(time)]
    looked_at = (places - first)[:, None] + np.arange(-reach, reach + 1)

    def match(run: slice) -> Array:
        magnitude = np.nan_to_num(np.abs(rows[run] @ transform), posinf=0)
        # The whole running mean would also hide a small creatine peak beside a large choline peak.
        baseline = 0.6 * ndimage.uniform_filter1d(magnitude, _BASELINE_STEPS)
        sums = np.sqrt((magnitude - baseline).clip(0))[:, looked_at].sum(axis=1)
        return np.asarray(sums / np.maximum(sums.max(axis=1, keepdims=True), 1e-30))

    return np.vstack(parallel_runs(match, len(rows), _BATCH)).reshape(*fids.shape[:-1], -1)


def shift_spectra(
    fids: Array, by_ppm: Array | float, dwell_s: float, frequency_mhz: float
) -> Array:
    """Move spectra to higher ppm.

    Args:
        fids: (…, time).
        by_ppm: (…), or one shift for all.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.

    Returns:
        The moved signals, (…, time).
    """
    per_point = np.asarray(-2 * np.pi * frequency_mhz * dwell_s * by_ppm, fids.real.dtype)
    angles = per_point[..., None] * np.arange(fids.shape[-1], dtype=per_point.dtype)
    return np.asarray(fids * (np.cos(angles) + 1j * np.sin(angles)))


def align(
    fids: Array,
    dwell_s: float,
    frequency_mhz: float,
    peaks_ppm: Sequence[float] = BRAIN_PEAKS_PPM,
    most_ppm: float = 0.3,
    minor_ppm: Sequence[float] | None = None,
    offset_penalty: float = OFFSET_PENALTY,
) -> Array:
    """Move each signal's peaks into place.

    Args:
        fids: (…, time), without water.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.
        peaks_ppm: Where the main peaks belong.
        most_ppm: The largest shift.
        minor_ppm: As for `estimate_shifts`.
        offset_penalty: As for `estimate_shifts`.

    Returns:
        The aligned signals, (…, time).
    """
    shifts = estimate_shifts(
        fids, dwell_s, frequency_mhz, peaks_ppm, most_ppm, minor_ppm, offset_penalty
    )
    rows, by_ppm = fids.reshape(-1, fids.shape[-1]), -shifts.ravel()
    moved = np.empty(rows.shape, np.result_type(rows, np.complex64))

    def move(run: slice) -> None:
        moved[run] = shift_spectra(rows[run], by_ppm[run], dwell_s, frequency_mhz)

    parallel_runs(move, len(rows), _BATCH)
    return moved.reshape(fids.shape)
