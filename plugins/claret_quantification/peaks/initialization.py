"""Where the fit starts. Equations are those of Kaster's thesis (Heidelberg, 2011)."""

import numpy as np

from claret import Array
from claret.runtime import parallel_runs
from claret_mrsi import WATER_PPM, estimate_shifts, shift_spectra
from claret_quantification.peaks.ishikawa import convex_labeling, neighbor_pairs
from claret_quantification.peaks.least_squares import SHIFT
from claret_quantification.peaks.parameters import VOXEL_PHASE, VOXEL_SHIFT, ParameterVector
from claret_quantification.peaks.state import Guess
from claret_quantification.result import on_grid
from claret_quantification.voxels import FittedVoxels

_LABELS = 41
_DATA_WEIGHT = 20.0
_BATCH = 2048
_FAR_PPM = 0.1


def matches(voxels: FittedVoxels, layout: ParameterVector) -> tuple[Array, Array]:
    """Shifts in Hz, and for each row and shift the sum of squares explained (eq. 1.27)."""
    shifts = np.linspace(-1, 1, _LABELS) * layout.bounds[1, VOXEL_SHIFT]
    turns = np.exp(2j * np.pi * np.outer(shifts, layout.time))
    explained = np.zeros((len(voxels.signals), _LABELS))
    for peak in layout.signals(layout.mean)[layout.main]:
        templates = (turns * peak / np.linalg.norm(peak)).astype(np.complex64)
        explained += np.abs(voxels.signals @ templates.conj().T) ** 2
    return shifts, explained


def no_shifts(voxels: FittedVoxels, layout: ParameterVector) -> Array:
    return np.zeros(len(voxels.signals))


def single_voxel_shifts(voxels: FittedVoxels, layout: ParameterVector) -> Array:
    """Each voxel's best match."""
    shifts, explained = matches(voxels, layout)
    return np.asarray(shifts[explained.argmax(axis=1)])


def median_shifts(voxels: FittedVoxels, layout: ParameterVector) -> Array:
    """The median of the best matches, for all voxels (section 5.1)."""
    best = single_voxel_shifts(voxels, layout)
    return np.full(len(best), np.median(best) if len(best) else 0)


def graph_cut_shifts(voxels: FittedVoxels, layout: ParameterVector) -> Array:
    """The minimum of λ Σ RSS(f) + Σ |f − f′| (eq. 1.28), with λ = 20 and f in Hz.

    Each RSS is relative to the voxel's best match, so that no artifact outweighs its neighbors.
    """
    shifts, explained = matches(voxels, layout)
    costs = -_DATA_WEIGHT * explained / explained.max(axis=1, keepdims=True).clip(1e-30)
    labels = convex_labeling(costs, *neighbor_pairs(voxels.live), shifts[1] - shifts[0])
    return np.asarray(shifts[labels])


def aligned_shifts(voxels: FittedVoxels, layout: ParameterVector, revision: int = 2) -> Array:
    """By the alignment of the MRSI suites, which ignores broad signals and asks the neighbors."""
    model, mhz = layout.model, layout.frequency_mhz
    peaks = [model.peaks[name].ppm + (WATER_PPM - layout.center_ppm) for name in model.main]
    fids = on_grid(voxels.signals, voxels.live, 0)
    search = fids, layout.time[1], mhz, peaks, layout.bounds[1, VOXEL_SHIFT] / mhz
    shifts = estimate_shifts(*search, (), 0.3) if revision == 1 else estimate_shifts(*search)
    return np.asarray(-mhz * shifts[voxels.live])


def first_guess(signals: Array, shifts_hz: Array, layout: ParameterVector, start: int) -> Guess:
    """At these shifts, with the phase that fits the main peaks, and stray peaks at their tops."""
    rows, mhz = len(signals), layout.frequency_mhz
    values = np.tile(layout.mean, (rows, 1))
    values[:, VOXEL_SHIFT] = shifts_hz
    peaks = layout.signals(layout.mean).conj()
    # Fading in keeps the wide feet of water and lipids out of the phase.
    main = peaks[layout.main] * -np.expm1(-((layout.time * 0.5 * mhz) ** 2))
    strays = (layout.kinds == SHIFT) & (layout.bounds[1] > _FAR_PPM * mhz)
    strays[VOXEL_SHIFT] = False
    searches = []
    for stray in np.flatnonzero(strays):
        offsets = np.linspace(-1, 1, 11) * layout.bounds[1, stray]
        turns = np.exp(-2j * np.pi * np.outer(layout.time, offsets))
        templates = turns * peaks[layout.acts[stray].argmax(), :, None]
        # The main peaks are projected out, lest a broad one settle on them.
        narrow = peaks[layout.main].T
        templates -= narrow @ np.linalg.lstsq(narrow, templates)[0]
        searches.append((stray, offsets, templates.astype(np.complex64)))

    def place(batch: slice) -> None:
        aligned = shift_spectra(signals[batch], shifts_hz[batch] / mhz, layout.time[1], mhz)
        heights = aligned @ main.T.astype(np.complex64)
        values[batch, VOXEL_PHASE] = np.angle((heights * np.abs(heights)).sum(axis=1))
        for stray, offsets, templates in searches:
            values[batch, stray] = offsets[np.abs(aligned @ templates).argmax(axis=1)]

    parallel_runs(place, rows, _BATCH)
    mean = np.tile(layout.mean, (rows, 1))
    mean[:, [VOXEL_PHASE, VOXEL_SHIFT]] = values[:, [VOXEL_PHASE, VOXEL_SHIFT]]
    variance, present = np.tile(layout.deviation**2, (rows, 1)), np.ones((rows, len(peaks)), bool)
    return Guess(values, mean, variance, present, np.full(rows, start), np.ones(rows))
