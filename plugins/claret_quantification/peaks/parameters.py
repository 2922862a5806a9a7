"""A peak model as a vector of parameters, for one acquisition."""

import math
from typing import NamedTuple

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi import Scan, ppm_axis
from claret_quantification.peaks.least_squares import (
    GAUSS,
    GAUSS_RATE,
    IMAGINARY,
    PHASE,
    REAL,
    SHIFT,
    WIDTH,
)
from claret_quantification.peaks.model import Peak, PeakModel, usual_reach_ppm

VOXEL_PHASE, VOXEL_SHIFT, VOXEL_WIDTH, VOXEL_GAUSS = range(4)
"""The places of the parameters that all peaks share: radians, Hz, Hz and Hz²."""
_BROAD_HZ = 15.0


class _Parameter(NamedTuple):
    kind: int
    mean: float = 0
    deviation: float = math.inf
    low: float = -math.inf
    high: float = math.inf


@attrs.frozen(eq=False)
class ParameterVector:
    """Which parameters there are, their priors and bounds, and the peaks that they act on."""

    model: PeakModel
    frequency_mhz: float
    center_ppm: float
    time: Array
    shapes: Array
    """(peak, time): the undamped multiplets."""
    acts: Array
    """(parameter, peak), boolean."""
    kinds: Array
    mean: Array
    deviation: Array
    bounds: Array
    """(2, parameter)."""

    @classmethod
    def of(cls, model: PeakModel, scan: Scan, points: int) -> "ParameterVector":
        if scan.nucleus != model.nucleus:
            raise InputError(f"the scan is of {scan.nucleus}, the peak model for {model.nucleus}")
        mhz, time = scan.frequency_mhz, np.arange(points) * scan.dwell_s
        axis = ppm_axis(points, scan.dwell_s, mhz, scan.nucleus)
        parameters, shapes = _shared(model, mhz), []
        shared = range(len(parameters))
        used: dict[str | None, list[int]] = {}
        ratios: dict[str | None, float] = {}
        for name, peak in model.peaks.items():
            if peak.role == "main" and not axis.min() < peak.ppm < axis.max():
                raise InputError(
                    f"the spectrum covers {axis.min():.2f} to {axis.max():.2f} ppm, but {name} is "
                    f"at {peak.ppm:g} ppm. Check the dwell time and the frequency"
                )
            taken = [p for p in used.get(peak.tied_to, []) if parameters[p].kind >= PHASE]
            new = [] if peak.tied_to else _own_shape(peak, mhz)
            if peak.ratio is None:
                ratios[name], new = 1.0, new + _amplitudes(peak)
            else:
                ratios[name], taken = ratios[peak.tied_to] * peak.ratio, used[peak.tied_to]
            used[name] = [*taken, *range(len(parameters), len(parameters) + len(new))]
            parameters += new
            offsets, weights = peak.lines(mhz, (scan.echo_time_ms or 0) / 1e3)
            hz = (axis[0] - peak.ppm) * mhz + offsets
            lines = np.exp(2j * np.pi * np.outer(hz, time + model.delay_ms / 1e3))
            shapes.append(ratios[name] * weights @ lines)
        acts = np.array([np.isin(range(len(parameters)), [*shared, *own]) for own in used.values()])
        acts[:, VOXEL_PHASE] = [peak.phase == "shared" for peak in model.peaks.values()]
        kinds, mean, deviation, *bounds = np.array(parameters, float).T
        columns = kinds.astype(int), mean, deviation, np.array(bounds)
        return cls(model, mhz, float(axis[0]), time, np.array(shapes), acts.T, *columns)

    @property
    def terms(self) -> Array:
        """(parameter, peak, kind) for every action, sorted by peak."""
        peaks, parameters = np.nonzero(self.acts.T)
        return np.ascontiguousarray(np.column_stack([parameters, peaks, self.kinds[parameters]]))

    def peaks(self, names: tuple[str, ...]) -> list[int]:
        return [list(self.model.peaks).index(name) for name in names]

    @property
    def main(self) -> list[int]:
        return self.peaks(self.model.main)

    @property
    def broad(self) -> list[int]:
        """The peaks, such as lipids, that are expected to be much wider than the voxel's lines."""
        peaks = self.model.peaks.values()
        return [n for n, peak in enumerate(peaks) if peak.extra_width_hz[1] >= _BROAD_HZ]

    @property
    def line_shape(self) -> Array:
        """The parameters of the main peaks, but for their amplitudes. The shared come first."""
        own = np.flatnonzero(self.acts[:, self.main].any(axis=1) & (self.kinds >= PHASE))
        return np.union1d(VOXEL_PHASE, own)

    def selector(self, kind: int) -> Array:
        """(parameter, peak): values @ this gives each peak's quantity of that kind."""
        return np.asarray(self.acts & (self.kinds == kind)[:, None], float)

    def amplitudes(self, values: Array) -> Array:
        """(…, peak), complex."""
        return np.asarray(values @ self.selector(REAL) + 1j * (values @ self.selector(IMAGINARY)))

    def signals(self, values: Array, peaks: Array | slice = slice(None)) -> Array:
        """(peak, time): one voxel's peaks with an amplitude of 1."""
        phase, shift, width, gauss = (
            (values @ self.selector(kind))[peaks, None] for kind in (PHASE, SHIFT, WIDTH, GAUSS)
        )
        rates = 2j * np.pi * shift - np.pi * width - GAUSS_RATE * gauss * self.time
        return np.asarray(self.shapes[peaks] * np.exp(1j * phase + rates * self.time))


def _shared(model: PeakModel, mhz: float) -> list[_Parameter]:
    reach, widest = (model.most_shift_ppm or usual_reach_ppm(mhz)) * mhz, model.most_width_hz
    usual = min(max(0.045 * mhz, 4), widest)
    gauss = widest**2 if model.line_shape == "voigt" else 0
    return [
        _Parameter(PHASE, 0, 3),
        _Parameter(SHIFT, 0, reach, -reach, reach),
        _Parameter(WIDTH, usual, usual, 0, widest),
        _Parameter(GAUSS, 0, usual**2, 0, gauss),
    ]


def _own_shape(peak: Peak, mhz: float) -> list[_Parameter]:
    reach, (least, expected, most) = peak.most_shift_ppm * mhz, peak.extra_width_hz
    own = [
        _Parameter(PHASE, 0, math.radians(peak.phase_sd_deg) * (peak.phase == "shared")),
        _Parameter(SHIFT, 0, peak.shift_sd_ppm * mhz, -reach, reach),
        _Parameter(WIDTH, expected, peak.width_sd_hz, least, most),
    ]
    held = [each._replace(deviation=1, low=each.mean, high=each.mean) for each in own]
    pairs = zip(own, held, strict=True)
    return [
        each if each.deviation else fixed for each, fixed in pairs if each.deviation or each.mean
    ]


def _amplitudes(peak: Peak) -> list[_Parameter]:
    """A free phase is a second amplitude in quadrature, which stays well-posed at zero."""
    if peak.phase == "free":
        return [_Parameter(REAL), _Parameter(IMAGINARY)]
    return [_Parameter(REAL, low=-math.inf if peak.signed else 0)]
