"""One spectrum as a sum of basis spectra, by variable projection (Golub and Pereyra, 1973).

The line shape is a shift, a Lorentzian and a Gaussian width, and two phases. Lipids have a shift
and a width of their own, and the strong metabolites a further Lorentzian width. For each line
shape, the amplitudes follow by non-negative least squares.

The baseline's stiffness is chosen by Akaike's criterion with a raised penalty (Wilson, Magn Reson
Med 85, 2021).
"""

import attrs
import numpy as np
from scipy import fft
from scipy.linalg import lapack
from scipy.ndimage import uniform_filter1d
from scipy.optimize import nnls

from claret import Array
from claret_quantification.basis.design import WIDTH_GROUPS, BasisDesign
from claret_quantification.peaks.least_squares import GAUSS_RATE
from claret_quantification.result import Curves

SHAPE_SIZE = 7 + len(WIDTH_GROUPS)
PHASE, SLOPE, SHIFT, WIDTH, GAUSS, LIPID_SHIFT, LIPID_GAUSS = range(7)
OWN_WIDTHS = slice(7, SHAPE_SIZE)
_OWN_WIDTH_SD_HZ, _OWN_WIDTH_LEAST_HZ = 0.4, -3.0
"""Metabolites' T₂ differ by about this much. A looser prior trades width for baseline."""
_PIVOT_PPM = 2.6
_FREEDOMS_PER_PPM = (0.6, 0.9, 1.3, 1.9, 2.7, 3.8, 5.5)
_FIRST_FREEDOM_PER_PPM = 1.9
_PENALTY = 5.0
_RIDGE = 1e-11
"""Keeps the normal equations solvable where two signals are the same, or the baseline takes one."""
_LOW = np.array(
    [-np.inf, -1, -np.inf, -2, 0, -0.15, -(0.07**2), *[_OWN_WIDTH_LEAST_HZ] * len(WIDTH_GROUPS)]
)
_PRECISION = np.array(
    [
        0,
        np.radians(10) ** -2,
        0,
        0,
        0,
        0.03**-2,
        0.1**-4,
        *[_OWN_WIDTH_SD_HZ**-2] * len(WIDTH_GROUPS),
    ]
)
"""The slope is in radians per ppm, the lipids' parameters in ppm and ppm², the others in Hz."""


@attrs.frozen(eq=False)
class SpectrumFit:
    """In units of the noise."""

    shape: Array
    amplitudes: Array
    covariance: Array
    curves: Curves
    metabolites: Array
    """The fitted spectrum without the baseline and the broad signals."""
    evidence: float
    noise: float
    """The residual's variance."""
    hides_a_peak: bool
    """Whether the baseline and the residual hold a taller peak than the metabolites do."""


@attrs.frozen(eq=False)
class _Columns:
    """The basis at one line shape, with the products that any phase, shift and stiffness share."""

    fids: Array
    spectra: Array
    gram: Array
    along_spline: Array


@attrs.frozen(eq=False)
class _Point:
    """The best amplitudes for one line shape. Rows are the spectrum's points, then constraints."""

    shape: Array
    columns: _Columns
    data: Array
    """The phased spectrum, complex."""
    gram: Array
    """Of `_Problem.matrix`."""
    amplitudes: Array
    residual: Array
    cost: float


@attrs.define(eq=False)
class _Problem:
    design: BasisDesign
    signal: Array
    shares: Array
    constraints: Array
    noise: float = 1.0

    def spectra(self, signals: Array) -> Array:
        """Scaled so that the noise of the real part is white, with variance 1."""
        points = signals.shape[-1]
        spectra = fft.fft(signals, 2 * points)[..., self.design.bins] - signals[..., :1] / 2
        return np.asarray(spectra.T / np.sqrt(points), complex)

    def shaped(self, shape: Array) -> Array:
        time, mhz = self.design.time, self.design.frequency_mhz
        rates = -np.pi * shape[WIDTH] - GAUSS_RATE * shape[GAUSS] * time
        fids = self.design.fids * np.exp(rates * time).astype(np.float32)
        for members, hz in zip(self.design.groups, shape[OWN_WIDTHS], strict=True):
            fids[members] *= np.exp(-np.pi * hz * time).astype(np.float32)
        early = np.minimum(time, 30 / mhz)  # by then they are gone
        rates = (
            -2j * np.pi * shape[LIPID_SHIFT] * mhz
            - GAUSS_RATE * shape[LIPID_GAUSS] * mhz**2 * early
        )
        fids[self.design.lipid] *= np.exp(rates * early)
        return np.asarray(fids)

    def phased(self, shape: Array, weights: Array | float = 1.0) -> Array:
        moved = self.signal * weights * np.exp(-2j * np.pi * shape[SHIFT] * self.design.time)
        angles = shape[PHASE] + shape[SLOPE] * (self.design.ppm - _PIVOT_PPM)
        return np.asarray(self.spectra(moved) * np.exp(-1j * angles))

    def columns(self, shape: Array) -> _Columns:
        fids = self.shaped(shape)
        spectra = np.ascontiguousarray(self.spectra(fids).real)
        return _Columns(fids, spectra, spectra.T @ spectra, self.design.spline.curves.T @ spectra)

    def at(
        self, shape: Array, columns: _Columns | None = None, data: Array | None = None
    ) -> _Point:
        """By the normal equations, from which the best baseline is eliminated."""
        columns, spline = columns or self.columns(shape), self.design.spline
        data = self.phased(shape) if data is None else data
        taken, real = columns.along_spline.T * self.shares, np.ascontiguousarray(data.real)
        gram = columns.gram - taken @ columns.along_spline + self.constraints.T @ self.constraints
        gram.flat[:: len(gram) + 1] += _RIDGE * (gram.diagonal() + columns.gram.diagonal()) + 1e-100
        root = lapack.dpotrf(gram)[0]
        moments = real @ columns.spectra - taken @ (real @ spline.curves)
        amplitudes = nnls(root, lapack.dtrtrs(root, moments, trans=1)[0], maxiter=2000)[0]
        rest = spline.whitened(real - columns.spectra @ amplitudes, self.shares)
        residual = np.concatenate([rest, -self.constraints @ amplitudes])
        cost = residual @ residual + self.noise * _PRECISION @ shape**2
        return _Point(shape, columns, data, gram, amplitudes, residual, float(cost))

    def again(self, point: _Point) -> _Point:
        """The same line shape under the present baseline and constraints."""
        return self.at(point.shape, point.columns, point.data)

    def matrix(self, point: _Point) -> Array:
        """What the amplitudes are multiplied by."""
        whitened = self.design.spline.whitened(point.columns.spectra, self.shares)
        return np.concatenate([whitened, self.constraints])

    def derivatives(self, point: _Point) -> Array:
        """Of the model less the phased data, in the line shape."""
        time, data = self.design.time, point.data
        parts = np.vstack([np.ones_like(self.design.lipid), self.design.lipid, self.design.groups])
        amplitudes = (parts * point.amplitudes).astype(np.complex64)
        model, lipids, *groups = amplitudes @ point.columns.fids
        cycles = time * self.design.frequency_mhz
        changes = [np.pi * time * model, GAUSS_RATE * time**2 * model]
        changes += [2j * np.pi * cycles * lipids, GAUSS_RATE * cycles**2 * lipids]
        changes += [np.pi * time * group for group in groups]
        widths = -self.spectra(np.array(changes)).real
        shift = self.phased(point.shape, 2j * np.pi * time).real
        columns = [-data.imag, -data.imag * (self.design.ppm - _PIVOT_PPM), shift, widths]
        whitened = self.design.spline.whitened(np.column_stack(columns), self.shares)
        return np.concatenate([whitened, np.zeros((len(self.constraints), SHAPE_SIZE))])

    def descend(self, point: _Point, tolerance: float) -> _Point:
        prior = self.noise * _PRECISION
        for _ in range(25):
            used = point.amplitudes > 0
            jacobian, active = self.derivatives(point), self.matrix(point)[:, used]
            gram = point.gram[used][:, used]
            jacobian -= active @ np.linalg.solve(gram, active.T @ jacobian)
            pull = jacobian.T @ point.residual - prior * point.shape
            held = (point.shape <= _LOW) & (pull < 0)
            hessian = jacobian.T @ jacobian + np.diag(prior + 1e-9 + 1e30 * held)
            step = np.linalg.solve(hessian, pull)
            if (below := point.shape + step < _LOW).any():  # go to the bound, and adapt the others
                stiff = 1e6 * hessian.diagonal() * below
                wanted = stiff * (np.maximum(point.shape + step, _LOW) - point.shape)
                step = np.linalg.solve(hessian + np.diag(stiff), pull + wanted)
            if step @ pull < tolerance * self.noise:
                break
            trials = (self.at(np.maximum(point.shape + step / k, _LOW)) for k in (1, 3, 10))
            if not (better := next((each for each in trials if each.cost < point.cost), None)):
                break
            point, gain = better, point.cost - better.cost
            if gain < tolerance * self.noise:
                break
        return point

    def reweigh(self, point: _Point) -> None:
        """Take the noise, and the constraints' slack, from this fit."""
        rows = len(self.design.bins)
        self.noise = max(float(np.mean(point.residual[:rows] ** 2)), 1e-3)
        slack = self.design.slack @ point.amplitudes + 1e-3 * point.amplitudes.max() + 1e-12
        self.constraints = self.design.constraints * np.sqrt(self.noise) / slack[:, None]


def fit_spectrum(signal: Array, shift_hz: float, design: BasisDesign) -> SpectrumFit:
    """Fit a signal whose noise has the variance 1, from about this shift."""
    spline, span, rows = design.spline, np.ptp(design.ppm), len(design.bins)
    first = spline.shares(_FIRST_FREEDOM_PER_PPM * span)
    problem = _Problem(design, signal[: len(design.time)], first, design.constraints[:0])
    shape = np.zeros(SHAPE_SIZE)
    shape[[SHIFT, WIDTH, GAUSS]] = shift_hz, 2, (0.03 * design.frequency_mhz) ** 2
    columns = problem.columns(shape)
    shifts = [shift_hz, 0] if abs(shift_hz) > 0.04 * design.frequency_mhz else [shift_hz]
    turns = [np.r_[k * np.pi / 3, 0, hz, shape[WIDTH:]] for k in range(-2, 4) for hz in shifts]
    point = min((problem.at(each, columns) for each in turns), key=lambda each: each.cost)
    problem.reweigh(point)
    point = problem.descend(problem.again(point), 3)
    problem.reweigh(point)

    def criterion(shares: Array) -> float:
        cost = attrs.evolve(problem, shares=shares).again(point).cost
        return float(rows * np.log(cost + 1e-30) + 2 * _PENALTY * shares.sum())

    problem.shares = min((spline.shares(each * span) for each in _FREEDOMS_PER_PPM), key=criterion)
    point = problem.descend(problem.again(point), 0.3)

    matrix, spectra = problem.matrix(point), point.columns.spectra
    jacobian = np.hstack([matrix, problem.derivatives(point)])
    information = jacobian.T @ jacobian / problem.noise
    information += np.diag(1e-9 * information.diagonal() + 1e-12)
    information[-SHAPE_SIZE:, -SHAPE_SIZE:] += np.diag(_PRECISION)
    covariance = np.linalg.inv(information)[:-SHAPE_SIZE, :-SHAPE_SIZE]
    measured, fitted = point.data.real, spectra @ point.amplitudes
    baseline, narrow = spline.smoothed(measured - fitted, problem.shares), ~design.broad
    explained, broad = matrix[:rows, narrow] @ point.amplitudes[narrow], design.broad
    others = matrix[:rows, broad]
    explained -= others @ np.linalg.lstsq(others, explained)[0]
    evidence = explained @ explained / problem.noise - np.count_nonzero(point.amplitudes[narrow])
    curves = Curves(design.ppm, measured, fitted + baseline, baseline)
    metabolites = spectra[:, narrow] @ point.amplitudes[narrow]
    noise = float(np.mean((measured - curves.fitted) ** 2))
    hidden = _hides_a_peak(design.ppm, measured - fitted, metabolites)
    return SpectrumFit(
        point.shape, point.amplitudes, covariance, curves, metabolites, evidence, noise, hidden
    )


def _hides_a_peak(ppm: Array, rest: Array, metabolites: Array) -> bool:
    """Heights are taken over the surrounding 0.5 ppm, from NAA to choline."""
    step, inside = ppm[1] - ppm[0], (ppm > 1.9) & (ppm < 3.4)
    narrow, wide = (max(round(width / step), 1) for width in (0.04, 0.5))
    left, reported = (
        np.abs(uniform_filter1d(each, narrow) - uniform_filter1d(each, wide))[inside].max(initial=0)
        for each in (rest, metabolites)
    )
    return bool(left > max(reported, 6 / np.sqrt(narrow)))
