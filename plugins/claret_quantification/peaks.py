"""A scan's fit by a peak model, from its raw signals to its maps."""

import functools
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed
from claret_mrsi import WATER_BAND_PPM, Scan
from claret_quantification import initialization, pooling
from claret_quantification.ggmrf import Ggmrf
from claret_quantification.layout import VOXEL_GAUSS, VOXEL_PHASE, VOXEL_SHIFT, Layout
from claret_quantification.least_squares import GAUSS_RATE, IMAGINARY, SHIFT, WIDTH
from claret_quantification.peak_fit import BROAD_SIGNALS_S, Fit, Guess, least_squares, refine
from claret_quantification.peak_model import PeakModel, read_model
from claret_quantification.result import (
    Curves,
    Flag,
    Quantification,
    judge,
    on_grid,
    voigt_width,
    widest_proton_line_hz,
)
from claret_quantification.voxels import Voxels

METHODS = {
    "pooled": initialization.aligned_shifts,
    "none": initialization.no_shifts,
    "single-voxel": initialization.single_voxel_shifts,
    "median": initialization.median_shifts,
    "graph-cut": initialization.graph_cut_shifts,
    "ggmrf": initialization.graph_cut_shifts,
}
"""The methods, with the shifts that each starts from."""
SHORT_ECHO_MS = 60
_POOLING_ROUNDS = 3
_ROUGH, _FINE = 0.3, 0.02
_ASTRAY_PPM = 0.035


def fit_peaks(
    scan: Scan,
    model: PeakModel | Path | str = "brain",
    method: str = "pooled",
    mask: Array | None = None,
    remove_water: bool = True,
    ggmrf: Ggmrf | None = None,
) -> Quantification:
    """Fit all voxels of a scan, or those where `mask` is above 0.

    An amplitude is the peak's signal at time zero, in the scan's units.
    """
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}. The methods are: {listed(METHODS)}")
    model = model if isinstance(model, PeakModel) else read_model(model)
    voxels = Voxels.of(scan, mask, WATER_BAND_PPM if remove_water else None)
    signals, layout = voxels.signals, Layout.of(model, scan, voxels.signals.shape[1])
    short = scan.nucleus == "1H" and (scan.echo_time_ms or np.inf) < SHORT_ECHO_MS
    skip_s = short * BROAD_SIGNALS_S if model.skip_ms is None else model.skip_ms / 1e3
    start = min(round(skip_s / scan.dwell_s), signals.shape[1] // 4)
    guess = initialization.first_guess(signals, METHODS[method](voxels, layout), layout, start)
    fit = refine(signals, guess, layout, _ROUGH)
    if method == "pooled":
        guess, fit = _second_opinion(voxels, guess, fit, layout)
    for tolerance in [_ROUGH] * (_POOLING_ROUNDS * (method == "pooled") - 1) + [_FINE]:
        trusted = _flags(fit, layout) == Flag.OK
        if method == "pooled" and trusted.sum() >= pooling.FEWEST_VOXELS:
            guess = pooling.learn_priors(guess, fit, layout, voxels.live, trusted)
        guess = _revised(voxels, guess, fit, layout)
        fit = refine(signals, guess, layout, tolerance)
    if method == "ggmrf":
        guess, fit = _smoothed(voxels, guess, fit, layout, ggmrf or Ggmrf())
    return _maps(voxels, guess, fit, layout, _notes(scan, guess, fit, layout, short))


def _flags(fit: Fit, layout: Layout) -> Array:
    shift, model = np.abs(fit.values[:, VOXEL_SHIFT]), layout.model
    unexplained = fit.squares * (1 - 1 / fit.noise)
    misfit = (fit.noise > 1.5) & (unexplained > 2 * fit.evidence * fit.noise)
    misfit |= shift >= layout.bounds[1, VOXEL_SHIFT]
    widest = widest_proton_line_hz(layout.frequency_mhz) if model.nucleus == "1H" else np.inf
    return judge(fit.evidence, _linewidth(fit, layout), misfit, widest)


def _linewidth(fit: Fit, layout: Layout) -> Array:
    """Of the main peak that is seen best."""
    widths = fit.values @ layout.selector(WIDTH)[:, layout.main]
    best = fit.significance[:, layout.main].argmax(axis=1)
    return voigt_width(widths[np.arange(len(best)), best], fit.values[:, VOXEL_GAUSS])


def _second_opinion(voxels: Voxels, guess: Guess, fit: Fit, layout: Layout) -> tuple[Guess, Fit]:
    """Refit from the neighbors' shift where a voxel's differs, and keep that unless it is worse."""
    trusted, shifts = _flags(fit, layout) == Flag.OK, fit.values[:, VOXEL_SHIFT]
    if trusted.sum() < pooling.FEWEST_VOXELS:
        return guess, fit
    usual = pooling.usual_shifts(shifts, trusted, voxels.live)
    astray = np.abs(shifts - usual) > _ASTRAY_PPM * layout.frequency_mhz
    rows = np.flatnonzero(astray)
    other = initialization.first_guess(voxels.signals[rows], usual[rows], layout, guess.starts[0])
    # Lipids settle first, or they would drag the metabolites along.
    held = np.setdiff1d(layout.line_shape, VOXEL_PHASE)
    other.values[:] = least_squares(voxels.signals[rows], other, layout, _ROUGH, held)[0]
    second = refine(voxels.signals[rows], other, layout, _ROUGH)
    odds = -6 * np.log(max(astray[trusted].mean(), 0.02))
    better = second.squares < fit.squares[rows] + odds * second.noise
    for whole, part in ((guess, other), (fit, second)):
        for field in attrs.fields(type(whole)):
            getattr(whole, field.name)[rows[better]] = getattr(part, field.name)[better]
    return guess, fit


def _revised(voxels: Voxels, guess: Guess, fit: Fit, layout: Layout) -> Guess:
    """Without the nuisance peaks that are absent, and the first points that the model misses."""
    optional = np.array([peak.role == "nuisance" for peak in layout.model.peaks.values()])
    present, starts = guess.present.copy(), guess.starts
    for peak in np.flatnonzero(optional):
        own = fit.significance[:, peak]
        present[:, peak] &= (own > 12) | ((own > 2) & (voxels.around(own.clip(0, 12)) > 6))
    if layout.model.skip_ms is None:
        fitted = np.arange(fit.early.shape[1]) >= starts[:, None]
        excess = np.cumsum(fitted * (fit.early / 2 - 2), axis=1)
        excess = np.column_stack([np.full(len(starts), 8), excess])
        starts = np.maximum(starts, excess.argmax(axis=1))
    values, mean = fit.values, guess.mean.copy()
    turns = np.rint((values - mean)[:, VOXEL_PHASE] / (2 * np.pi))
    mean[:, VOXEL_PHASE] += 2 * np.pi * turns
    return Guess(values, mean, guess.variance, present, starts, fit.noise)


def _smoothed(
    voxels: Voxels, guess: Guess, fit: Fit, layout: Layout, prior: Ggmrf
) -> tuple[Guess, Fit]:
    """The GGMRF's values. The bounds stay those of the single voxel, since its prior is not true."""
    rows = np.flatnonzero(seen := _flags(fit, layout) != Flag.NOISE)
    guess = attrs.evolve(guess, values=fit.values.copy())
    live = on_grid(seen, voxels.live, False)
    guess.values[rows] = prior.smooth(voxels.signals[rows], guess.take(rows), layout, live)
    return guess, refine(voxels.signals, guess, layout, np.inf)


def _notes(scan: Scan, guess: Guess, fit: Fit, layout: Layout, short: bool) -> tuple[str, ...]:
    skipped_ms = 1e3 * scan.dwell_s * guess.starts[_flags(fit, layout) == Flag.OK]
    typical = np.median(skipped_ms) if len(skipped_ms) else 0
    if not short and typical < 1e3 * BROAD_SIGNALS_S / 2:
        return ()
    cause = "The echo time is short" if short else "The signals hold more than the model's peaks"
    return (
        f"{cause}. The first {typical:.0f} ms were left out against broad signals, but overlapping "
        "multiplets still bias the amplitudes beyond their stated errors. Fit a basis set with "
        "--basis.",
    )


def _maps(
    voxels: Voxels, guess: Guess, fit: Fit, layout: Layout, notes: tuple[str, ...]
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
        "linewidth_hz": _linewidth(fit, layout),
        "shift_ppm": shift / layout.frequency_mhz,
        "phase_deg": phase,
    }
    maps = {name: on_grid(values, voxels.live) for name, values in rows.items()}
    protons = {name: count for name in model.reported if (count := model.peaks[name].protons)}
    return Quantification(
        model.reported,
        flags=voxels.flagged(_flags(fit, layout)),
        curves=functools.partial(_curves, voxels, fit.values, guess.starts, layout),
        unit_signals=protons,
        reference=model.reference,
        notes=notes,
        **maps,  # type: ignore[arg-type]
    )


def _snr(amplitudes: Array, values: Array, layout: Layout) -> Array:
    """The highest main peak over the deviation of the real spectrum's noise, as if a singlet."""
    from scipy.special import erfcx

    dwell, points = layout.time[1], len(layout.time)
    decay = np.pi * values @ layout.selector(WIDTH)[:, layout.main]
    root = np.sqrt(GAUSS_RATE * values[:, [VOXEL_GAUSS]] + 1e-6)
    area = np.sqrt(np.pi) / (2 * root) * erfcx(decay.clip(0) / (2 * root))
    return np.asarray((amplitudes * np.minimum(area / dwell, points)).max(axis=1) / np.sqrt(points))


def _curves(voxels: Voxels, values: Array, starts: Array, layout: Layout, row: int) -> Curves:
    """The baseline is the nuisance peaks, and what the points that were left out hold."""
    peaks = layout.amplitudes(values[row])[:, None] * layout.signals(values[row])
    measured, reported = voxels.signals[row], layout.peaks(layout.model.reported)
    fitted = np.where(np.arange(len(measured)) < starts[row], measured, peaks.sum(axis=0))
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
