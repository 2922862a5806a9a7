"""What a fit that left out a signal's first points cannot know, taken from the whole signal.

A broad peak has mostly decayed before the fitted points begin, so its amplitude at time zero would
be an extrapolation by factors of up to thousands. The lipid peak is therefore measured again, in
the spectrum that the narrow peaks leave, beside the macromolecules and a straight baseline. The
same spectrum shows whether a tall peak went unexplained.
"""

import attrs
import numpy as np

from claret import Array
from claret.runtime import parallel_runs
from claret_mrsi import WATER_PPM
from claret_quantification.peaks.least_squares import GAUSS_RATE
from claret_quantification.peaks.parameters import VOXEL_SHIFT, ParameterVector
from claret_quantification.result import Flag, Quantification, on_grid
from claret_quantification.voxels import FittedVoxels

_LIPID_PPM = 1.3
_WINDOW_PPM = np.arange(0.5, 1.86, 0.02)
_MACROMOLECULES = {0.91: 1.0, 1.21: 0.35, 1.42: 0.7, 1.68: 0.45}
"""Places and usual proportions, as in a basis fit."""
_MACROMOLECULE_WIDTH_PPM = 0.17
_METHYL_SHARE = 0.2
"""The lipids' peak at 0.9 ppm over that at 1.3 ppm."""
_LIPID_SHIFTS_PPM = np.arange(-0.12, 0.37, 0.04)
_LIPID_WIDTHS_PPM = (0.08, 0.13, 0.2, 0.3)
_PATTERN_SLACK = 1.0
"""How freely a macromolecule may leave its proportion, beside a misfit of the same size."""
_CONFUSED_SHARE = 0.5
"""Of the macromolecules' amplitude: how much of it may pass for lipid, or hide it."""
_NEAR_PPM = np.arange(-0.24, 0.25, 0.02)
_FADE_PPM = 0.3
_ABOVE_NOISE = 6.0
_MOST_DECAY = 10.0
"""Main peaks that lose more than this factor over the skipped points are guessed, not measured."""


def check_skipped_points(
    found: Quantification,
    voxels: FittedVoxels,
    values: Array,
    starts: Array,
    layout: ParameterVector,
) -> Quantification:
    """With the lipid measured again and hidden peaks flagged, where points were left out."""
    if not len(rows := np.flatnonzero(starts)):
        return found
    narrow = np.setdiff1d(layout.peaks(layout.model.reported), layout.broad)
    lipids, peaks = _LipidSearch.of(layout), _PeakSearch.of(layout)

    def examine(run: slice) -> Array:
        chosen = rows[run]
        lines = np.array([layout.signals(values[row], narrow) for row in chosen])
        amplitudes = layout.amplitudes(values[chosen])[:, narrow]
        model = np.einsum("vp,vpt->vt", amplitudes, lines)
        back = np.exp(-2j * np.pi * values[chosen, VOXEL_SHIFT, None] * layout.time)
        rest = (voxels.signals[chosen] - model) * back
        left = np.abs(
            lines[np.arange(len(chosen)), np.abs(amplitudes).argmax(axis=1), starts[chosen]]
        )
        doubtful = peaks.unexplained(rest, model * back) | (left < 1 / _MOST_DECAY)
        return np.column_stack([*lipids.measure(rest), doubtful])

    results = np.full((len(starts), 3), np.nan)
    results[rows] = np.vstack(parallel_runs(examine, len(rows), 256))
    results[:, :2] *= voxels.noise[:, None]
    lipid, sd, doubtful = np.moveaxis(on_grid(results, voxels.live), -1, 0)
    amplitudes, covariance, skipped = (
        found.amplitudes.copy(),
        found.covariance.copy(),
        ~np.isnan(sd),
    )
    for place, name in enumerate(found.names):
        if (
            layout.peaks((name,))[0] in layout.broad
            and abs(layout.model.peaks[name].ppm - _LIPID_PPM) < 0.1
        ):
            covariance[skipped, place, :] = covariance[skipped, :, place] = 0
            amplitudes[skipped, place], covariance[skipped, place, place] = (
                lipid[skipped],
                sd[skipped] ** 2,
            )
    flags = np.where(found.ok & (doubtful == 1), Flag.MISFIT, found.flags).astype(np.uint8)
    return attrs.evolve(found, amplitudes=amplitudes, covariance=covariance, flags=flags)


def _lines(ppm: Array | float, layout: ParameterVector) -> Array:
    """(…, time), undamped."""
    hz = (WATER_PPM - np.asarray(ppm)) * layout.frequency_mhz
    return np.asarray(np.exp(2j * np.pi * hz[..., None] * layout.time))


def _damping(width_ppm: float, layout: ParameterVector) -> Array:
    """A Voigt line with equal Lorentzian and Gaussian parts."""
    part = 0.61 * width_ppm * layout.frequency_mhz * layout.time
    return np.asarray(np.exp(-np.pi * part - GAUSS_RATE * part**2))


@attrs.frozen(eq=False)
class _LipidSearch:
    """Linear least squares for each of a few shifts and widths of the lipid, with any phase."""

    filters: Array
    """(time, candidate): a signal times this is the lipid's amplitude."""
    norms: Array
    """(candidate,): the length of what only that candidate explains."""
    macromolecules: Array
    """(time,): the filter for their amplitude."""
    overlaps: Array
    """(candidate,): what a unit of lipid adds to that."""

    @classmethod
    def of(cls, layout: ParameterVector) -> "_LipidSearch":
        transform = (_lines(_WINDOW_PPM, layout).conj() * _damping(0.03, layout)).T
        places, usual = np.array(list(_MACROMOLECULES.items())).T
        each = (_lines(places, layout) * _damping(_MACROMOLECULE_WIDTH_PPM, layout)) @ transform
        baseline = np.vander(_WINDOW_PPM - 1.2, 2).T * np.abs(each).max()
        others = np.vstack([usual @ each, baseline, each])
        ridge = np.r_[0, 0, 0, np.linalg.norm(each, axis=1) ** 2 / (10 * _PATTERN_SLACK)]
        solver = others.conj().T @ np.linalg.inv(others @ others.conj().T + np.diag(ridge))
        leftover = np.eye(len(_WINDOW_PPM)) - solver @ others
        pair = _lines(_LIPID_PPM + _LIPID_SHIFTS_PPM, layout)
        pair += _METHYL_SHARE * _lines(0.9 + _LIPID_SHIFTS_PPM, layout)
        candidates = np.vstack([pair * _damping(w, layout) for w in _LIPID_WIDTHS_PPM]) @ transform
        own = leftover @ candidates.conj().T
        power = np.einsum("cf,fc->c", candidates, own).real
        return cls(
            transform @ own / power,
            np.sqrt(power),
            transform @ solver[:, 0],
            candidates @ solver[:, 0],
        )

    def measure(self, signals: Array) -> tuple[Array, Array]:
        """The lipid's amplitude and its standard deviation, in aligned (row, time) signals."""
        amplitudes = signals @ self.filters
        best = (np.abs(amplitudes) * self.norms).argmax(axis=1)
        lipid = amplitudes[np.arange(len(best)), best]
        macromolecules = np.abs(signals @ self.macromolecules - lipid * self.overlaps[best])
        noise = np.linalg.norm(self.filters, axis=0)[best]
        return np.abs(lipid), np.hypot(noise, _CONFUSED_SHARE * macromolecules)


@attrs.frozen(eq=False)
class _PeakSearch:
    """The narrow lines of a spectrum around the places of the main peaks."""

    transform: Array

    @classmethod
    def of(cls, layout: ParameterVector) -> "_PeakSearch":
        places = np.add.outer(
            [layout.model.peaks[name].ppm for name in layout.model.main], _NEAR_PPM
        )
        fade = -np.expm1(-((layout.time * layout.frequency_mhz * _FADE_PPM) ** 2))
        window = fade * _damping(0.03, layout)
        return cls((_lines(places.ravel(), layout).conj() * window / np.linalg.norm(window)).T)

    def unexplained(self, rest: Array, model: Array) -> Array:
        """Whether the fit leaves a peak there that is taller than all that it reports."""
        left, reported = (np.abs(each @ self.transform).max(axis=1) for each in (rest, model))
        return np.asarray(left > np.maximum(reported, _ABOVE_NOISE))
