"""From fitted parameters to maps, flags and curves."""

import functools

import numpy as np

from claret import Array
from claret_quantification.peaks.least_squares import GAUSS_RATE, IMAGINARY, SHIFT, WIDTH
from claret_quantification.peaks.parameters import (
    VOXEL_GAUSS,
    VOXEL_PHASE,
    VOXEL_SHIFT,
    ParameterVector,
)
from claret_quantification.peaks.state import FitState, Guess
from claret_quantification.result import (
    Curves,
    Quantification,
    judge,
    on_grid,
    voigt_width,
    widest_proton_line_hz,
)
from claret_quantification.voxels import FittedVoxels


def flags_of(fit: FitState, layout: ParameterVector) -> Array:
    """A misfit leaves more unexplained than twice what the main peaks explain."""
    shift, model = np.abs(fit.values[:, VOXEL_SHIFT]), layout.model
    unexplained = fit.squares * (1 - 1 / fit.noise)
    misfit = (fit.noise > 1.5) & (unexplained > 2 * fit.evidence * fit.noise)
    misfit |= shift >= layout.bounds[1, VOXEL_SHIFT]
    widest = widest_proton_line_hz(layout.frequency_mhz) if model.nucleus == "1H" else np.inf
    return judge(fit.evidence, linewidths(fit, layout), misfit, widest)


def linewidths(fit: FitState, layout: ParameterVector) -> Array:
    """Of the main peak that is seen best."""
    widths = fit.values @ layout.selector(WIDTH)[:, layout.main]
    best = fit.significance[:, layout.main].argmax(axis=1)
    return voigt_width(widths[np.arange(len(best)), best], fit.values[:, VOXEL_GAUSS])


def maps_of(
    voxels: FittedVoxels,
    guess: Guess,
    fit: FitState,
    layout: ParameterVector,
    notes: tuple[str, ...],
) -> Quantification:
    model, scale = layout.model, voxels.noise[:, None]
    amplitudes, reported = layout.amplitudes(fit.values), layout.peaks(model.reported)
    signed = np.where(layout.selector(IMAGINARY).any(axis=0), np.abs(amplitudes), amplitudes.real)
    phase = np.degrees(np.angle(np.exp(1j * fit.values[:, VOXEL_PHASE])))
    shift = -(fit.values @ layout.selector(SHIFT)[:, layout.main]).mean(axis=1)
    rows = {
        "amplitudes": signed[:, reported] * scale,
        "covariance": fit.covariance * scale[..., None] ** 2,
        "snr": _snr(signed[:, layout.main], fit.values, layout),
        "linewidth_hz": linewidths(fit, layout),
        "shift_ppm": shift / layout.frequency_mhz,
        "phase_deg": phase,
    }
    maps = {name: on_grid(values, voxels.live) for name, values in rows.items()}
    protons = {name: count for name in model.reported if (count := model.peaks[name].protons)}
    return Quantification(
        model.reported,
        flags=voxels.flagged(flags_of(fit, layout)),
        curves=functools.partial(_curves, voxels, fit.values, guess.starts, layout),
        unit_signals=protons,
        reference=model.reference,
        notes=notes,
        further_ratios=model.ratios,
        **maps,  # type: ignore[arg-type]
    )


def _snr(amplitudes: Array, values: Array, layout: ParameterVector) -> Array:
    """The highest main peak over the deviation of the real spectrum's noise, as if a singlet."""
    from scipy.special import erfcx

    dwell, points = layout.time[1], len(layout.time)
    decay = np.pi * values @ layout.selector(WIDTH)[:, layout.main]
    root = np.sqrt(GAUSS_RATE * values[:, [VOXEL_GAUSS]] + 1e-6)
    area = np.sqrt(np.pi) / (2 * root) * erfcx(decay.clip(0) / (2 * root))
    return np.asarray((amplitudes * np.minimum(area / dwell, points)).max(axis=1) / np.sqrt(points))


def _curves(
    voxels: FittedVoxels, values: Array, starts: Array, layout: ParameterVector, row: int
) -> Curves:
    """The baseline is the nuisance peaks, and what the points that were left out hold."""
    peaks = layout.amplitudes(values[row])[:, None] * layout.signals(values[row])
    measured, reported = voxels.signals[row], layout.peaks(layout.model.reported)
    fitted = np.where(np.arange(len(measured)) < starts[row], measured, peaks.sum(axis=0))
    if starts[row]:  # a broad peak cannot be traced back over the skipped points
        reported = [peak for peak in reported if peak not in layout.broad]
    signals = np.array([measured, fitted, fitted - peaks[reported].sum(axis=0)])
    signals[:, 0] /= 2
    back = np.exp(
        -1j * (values[row, VOXEL_PHASE] + 2 * np.pi * values[row, VOXEL_SHIFT] * layout.time)
    )
    spectra = np.fft.fft(signals * back * voxels.noise[row], 2 * len(measured)).real
    ppm = (
        layout.center_ppm - np.fft.fftfreq(spectra.shape[1], layout.time[1]) / layout.frequency_mhz
    )
    places = [peak.ppm for peak in layout.model.peaks.values()]
    margin = max(0.4, np.ptp(places) / 10)
    order = np.argsort(ppm)
    shown = order[(ppm[order] > min(places) - margin) & (ppm[order] < max(places) + margin)]
    return Curves(ppm[shown], *spectra[:, shown])
