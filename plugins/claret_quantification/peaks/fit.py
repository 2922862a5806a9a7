"""A scan's fit by a peak model, from its raw signals to its maps."""

import functools
from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed
from claret_mrsi import Scan
from claret_quantification.peaks import initialization, pooling
from claret_quantification.peaks.ggmrf import Ggmrf
from claret_quantification.peaks.maps import flags_of, linewidths, maps_of
from claret_quantification.peaks.model import PeakModel, read_model
from claret_quantification.peaks.parameters import VOXEL_PHASE, VOXEL_SHIFT, ParameterVector
from claret_quantification.peaks.skipped_points import check_skipped_points
from claret_quantification.peaks.state import (
    BROAD_SIGNALS_S,
    FitState,
    Guess,
    least_squares,
    refine,
)
from claret_quantification.result import (
    Flag,
    Quantification,
    on_grid,
)
from claret_quantification.voxels import FittedVoxels

Start = Callable[[FittedVoxels, ParameterVector], Array]
METHODS: dict[str, Start] = {
    "pooled": initialization.aligned_shifts,
    "none": initialization.no_shifts,
    "single-voxel": initialization.single_voxel_shifts,
    "median": initialization.median_shifts,
    "graph-cut": initialization.graph_cut_shifts,
    "ggmrf": initialization.graph_cut_shifts,
}
"""The methods, with the shifts that each starts from."""
SHORT_ECHO_MS = 60
_SHORT_ECHO_SKIP_MS, _AT_MHZ = 28, 128
"""Macromolecules last about this long at 3 T. Above it they, and all lines, decay faster."""
_WIDE_HZ, _WIDE_DECAY = 18.0, 0.45
"""Lines this wide decay nearly as macromolecules do, so they may lose only exp(−0.45) to a skip."""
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
    revision: int = 2,
) -> Quantification:
    """Fit a scan's spectra with a few peaks.

    Args:
        scan: What to fit.
        model: A model, or what `read_model` takes.
        method: One of `METHODS`.
        mask: (x, y, z). Only voxels above 0 are fitted.
        remove_water: Whether to subtract residual water first.
        ggmrf: The prior of the method ``ggmrf``.
        revision: 1 gives the amplitudes that stored studies of that revision were trained on. It
            aligns on the main peaks alone, and extrapolates lipids over skipped points.

    Returns:
        The maps. An amplitude is the peak's signal at time zero, in the scan's units.
    """
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}. The methods are: {listed(METHODS)}")
    model = model if isinstance(model, PeakModel) else read_model(model)
    voxels = FittedVoxels.of(scan, mask, remove_water)
    start = METHODS[method]
    if method == "pooled":
        start = functools.partial(initialization.aligned_shifts, revision=revision)
    usual = attrs.evolve(model, peaks={n: p for n, p in model.peaks.items() if not p.short_echo})
    for_short = _short(usual, _AT_MHZ) if revision == 1 else _short(model, scan.frequency_mhz)
    adaptable = scan.nucleus == "1H" and model.skip_ms is None
    short = scan.nucleus == "1H" and (scan.echo_time_ms or np.inf) < SHORT_ECHO_MS
    chosen = for_short if short and adaptable else usual
    layout, guess, fit = _fit(scan, voxels, chosen, method, start)
    starts = guess.starts[flags_of(fit, layout) == Flag.OK]
    crowded = adaptable and np.sum(starts * scan.dwell_s > BROAD_SIGNALS_S / 2) > len(starts) / 2
    if crowded and not scan.echo_time_ms:
        layout, guess, fit = _fit(scan, voxels, for_short, method, start)
    if revision > 1 and adaptable and layout.model.skip_ms and len(fit.values):
        width_hz = np.median(linewidths(fit, layout))
        skip_ms = 1000 * _WIDE_DECAY / (np.pi * max(width_hz, 1))
        if width_hz > _WIDE_HZ and skip_ms < layout.model.skip_ms:
            chosen = attrs.evolve(for_short, skip_ms=float(skip_ms))
            layout, guess, fit = _fit(scan, voxels, chosen, method, start)
    if method == "ggmrf":
        guess, fit = _smoothed(voxels, guess, fit, layout, ggmrf or Ggmrf())
    cause = "The echo time is short" if short else "The signals hold more than the model's peaks"
    note = (
        f"{cause}. Broad signals and overlapping multiplets bias a fit of peaks beyond its stated "
        "errors, even with the first points left out. Fit a basis set with --basis."
    )
    found = maps_of(voxels, guess, fit, layout, (note,) if short or crowded else ())
    if revision == 1:
        return found
    if scan.nucleus == "1H":
        found = check_skipped_points(found, voxels, fit.values, guess.starts, layout)
    return attrs.evolve(found, method=method).of_scan(scan, model.main, masked=mask is not None)


def _short(model: PeakModel, frequency_mhz: float) -> PeakModel:
    """For short echoes. A peak with its own width or phase would swallow what lies under it."""
    peaks = {
        name: attrs.evolve(peak, width_sd_hz=0, phase_sd_deg=0) if peak.role == "main" else peak
        for name, peak in model.peaks.items()
    }
    skip_ms = _SHORT_ECHO_SKIP_MS * min(_AT_MHZ / frequency_mhz, 1)
    return attrs.evolve(model, peaks=peaks, skip_ms=skip_ms)


def _fit(
    scan: Scan, voxels: FittedVoxels, model: PeakModel, method: str, first_shifts: Start
) -> tuple[ParameterVector, Guess, FitState]:
    signals, layout = voxels.signals, ParameterVector.of(model, scan, voxels.signals.shape[1])
    start = min(round((model.skip_ms or 0) / 1e3 / scan.dwell_s), signals.shape[1] // 4)
    guess = initialization.first_guess(signals, first_shifts(voxels, layout), layout, start)
    fit = refine(signals, guess, layout, _ROUGH)
    if method == "pooled":
        _second_opinion(voxels, guess, fit, layout)
    for tolerance in [_ROUGH] * (_POOLING_ROUNDS * (method == "pooled") - 1) + [_FINE]:
        trusted = flags_of(fit, layout) == Flag.OK
        if method == "pooled" and trusted.sum() >= pooling.FEWEST_VOXELS:
            guess = pooling.learn_priors(guess, fit, layout, voxels.live, trusted)
        guess = _revised(voxels, guess, fit, layout)
        fit = refine(signals, guess, layout, tolerance)
    return layout, guess, fit


def _second_opinion(
    voxels: FittedVoxels, guess: Guess, fit: FitState, layout: ParameterVector
) -> None:
    """Try the neighbors' shift where a voxel's differs; if most differ, the voxel's best match."""
    trusted, shifts = flags_of(fit, layout) == Flag.OK, fit.values[:, VOXEL_SHIFT]
    if trusted.sum() < pooling.FEWEST_VOXELS:
        return
    other, apart = (
        pooling.usual_shifts(shifts, trusted, voxels.live),
        _ASTRAY_PPM * layout.frequency_mhz,
    )
    astray = np.mean(np.abs(shifts - other)[trusted] > apart)
    if astray > 0.5:
        other = initialization.single_voxel_shifts(voxels, layout)
    rows = np.flatnonzero(np.abs(shifts - other) > apart)
    again = initialization.first_guess(voxels.signals[rows], other[rows], layout, guess.starts[0])
    # Lipids settle first, or they would drag the metabolites along.
    held = np.setdiff1d(layout.line_shape, VOXEL_PHASE)
    again.values[:] = least_squares(voxels.signals[rows], again, layout, _ROUGH, held)[0]
    second = refine(voxels.signals[rows], again, layout, _ROUGH)
    odds = -6 * np.log(max(astray, 0.02))
    better = second.squares < fit.squares[rows] + odds * second.noise
    for whole, part in ((guess, again), (fit, second)):
        for field in attrs.fields(type(whole)):
            getattr(whole, field.name)[rows[better]] = getattr(part, field.name)[better]


def _revised(voxels: FittedVoxels, guess: Guess, fit: FitState, layout: ParameterVector) -> Guess:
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
    voxels: FittedVoxels, guess: Guess, fit: FitState, layout: ParameterVector, prior: Ggmrf
) -> tuple[Guess, FitState]:
    """The GGMRF's values. The bounds are the single voxel's, since this prior is not measured."""
    rows = np.flatnonzero(seen := flags_of(fit, layout) != Flag.NOISE)
    guess = attrs.evolve(guess, values=fit.values.copy())
    live = on_grid(seen, voxels.live, False)
    guess.values[rows] = prior.smooth(voxels.signals[rows], guess.take(rows), layout, live)
    return guess, refine(voxels.signals, guess, layout, np.inf)
