"""One spectrum as a sum of basis spectra, by variable projection (Golub and Pereyra, 1973).

For each line shape, the amplitudes follow by non-negative least squares. The baseline's stiffness
is chosen by Akaike's criterion with a raised penalty (Wilson, Magn Reson Med 85, 2021).
"""

import attrs
import numpy as np
from scipy.ndimage import uniform_filter1d

from claret import Array
from claret_quantification.basis import line_shape, projection
from claret_quantification.basis.design import WIDTH_GROUPS, BasisDesign
from claret_quantification.basis.line_shape import GAUSS, SHAPE_SIZE, SHIFT, WIDTH
from claret_quantification.result import Curves

_OWN_WIDTH_SD_HZ, _OWN_WIDTH_LEAST_HZ = 0.4, -3.0
"""Metabolites' T₂ differ by about this much. A looser prior trades width for baseline."""
_FREEDOMS_PER_PPM = (0.6, 0.9, 1.3, 1.9, 2.7, 3.8, 5.5)
_FIRST_FREEDOM_PER_PPM = 1.9
_PENALTY = 5.0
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
    """The best amplitudes for one line shape."""

    shape: Array
    columns: _Columns
    data: Array
    """The phased spectrum and its derivative, complex."""
    gram: Array
    amplitudes: Array
    residual: Array
    """Whitened by the baseline."""
    cost: float


@attrs.define(eq=False)
class _Problem:
    design: BasisDesign
    signal: Array
    shares: Array
    constraints: Array
    noise: float = 1.0

    def columns(self, shape: Array) -> _Columns:
        fids, spectra = line_shape.shaped(self.design, shape)
        return _Columns(fids, spectra, *projection.products(spectra, self.design.spline.curves))

    def at(self, shape: Array) -> _Point:
        spectra = line_shape.shifted(self.design, self.signal, shape[SHIFT])
        data = line_shape.phased(spectra, self.design.ppm, shape)
        return self.solved(shape, self.columns(shape), data)

    def solved(self, shape: Array, columns: _Columns, data: Array) -> _Point:
        basis = columns.spectra, columns.gram, columns.along_spline
        gram, amplitudes, residual, cost = projection.best_amplitudes(
            data[0], *basis, self.design.spline.curves, self.shares, self.constraints
        )
        cost += self.noise * float((_PRECISION * shape**2).sum())
        return _Point(shape, columns, data, gram, amplitudes, residual, cost)

    def again(self, point: _Point) -> _Point:
        """The same line shape under the present baseline and constraints."""
        return self.solved(point.shape, point.columns, point.data)

    def start(self, shift_hz: float) -> _Point:
        """The best of six phases, at this shift and, if it is large, at none."""
        mhz, shape, points = self.design.frequency_mhz, np.zeros(SHAPE_SIZE), []
        shape[[WIDTH, GAUSS]] = 2, (0.03 * mhz) ** 2
        columns = self.columns(shape)
        for hz in [shift_hz, 0.0] if abs(shift_hz) > 0.04 * mhz else [shift_hz]:
            spectra = line_shape.shifted(self.design, self.signal, hz)
            for sixth in range(-2, 4):
                turned = np.array([sixth * np.pi / 3, 0, hz, *shape[WIDTH:]])
                data = line_shape.phased(spectra, self.design.ppm, turned)
                points.append(self.solved(turned, columns, data))
        return min(points, key=lambda point: point.cost)

    def derivatives(self, point: _Point) -> Array:
        return line_shape.derivatives(self.design, point.columns.fids, point.amplitudes, point.data)

    def descend(self, point: _Point, tolerance: float) -> _Point:
        prior, baseline = self.noise * _PRECISION, (self.design.spline.curves, self.shares)
        for _ in range(25):
            fit = point.gram, point.amplitudes, point.residual, point.shape
            step, promised = projection.shape_step(
                self.derivatives(point), point.columns.spectra, *baseline, *fit, prior, _LOW
            )
            if promised < tolerance * self.noise:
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
        self.noise = max(float(np.mean(point.residual**2)), 1e-3)
        slack = self.design.slack @ point.amplitudes + 1e-3 * point.amplitudes.max() + 1e-12
        weights = np.sqrt(self.noise) / slack[:, None]
        self.constraints = np.multiply(self.design.constraints, weights, order="C")


def fit_spectrum(signal: Array, shift_hz: float, design: BasisDesign) -> SpectrumFit:
    """Fit a signal whose noise has the variance 1, from about this shift."""
    spline, rows, count = design.spline, len(design.bins), len(design.names)
    first, *choices = spline.shares((_FIRST_FREEDOM_PER_PPM, *_FREEDOMS_PER_PPM))
    problem = _Problem(design, np.ascontiguousarray(signal, complex), first, np.empty((0, count)))
    point = problem.start(float(shift_hz))
    problem.reweigh(point)
    point = problem.descend(problem.again(point), 3)
    problem.reweigh(point)

    def criterion(shares: Array) -> float:
        cost = attrs.evolve(problem, shares=shares).again(point).cost
        return float(rows * np.log(cost + 1e-30) + 2 * _PENALTY * shares.sum())

    problem.shares = min(choices, key=criterion)
    point = problem.descend(problem.again(point), 0.3)

    spectra, amplitudes = point.columns.spectra, point.amplitudes
    changes = np.concatenate([spectra, problem.derivatives(point)])
    jacobian = projection.whitened(changes, spline.curves, problem.shares)
    information = jacobian @ jacobian.T / problem.noise
    information[:count, :count] += problem.constraints.T @ problem.constraints / problem.noise
    information += np.diag(1e-9 * information.diagonal() + 1e-12)
    information[count:, count:] += np.diag(_PRECISION)
    covariance = np.linalg.inv(information)[:count, :count]
    measured, fitted = point.data[0].real, amplitudes @ spectra
    baseline, narrow = spline.smoothed(measured - fitted, problem.shares), ~design.broad
    explained, others = (amplitudes * narrow) @ jacobian[:count], jacobian[:count][design.broad].T
    explained -= others @ np.linalg.lstsq(others, explained)[0]
    evidence = explained @ explained / problem.noise - np.count_nonzero(amplitudes[narrow])
    curves = Curves(design.ppm, measured, fitted + baseline, baseline)
    metabolites = (amplitudes * narrow) @ spectra
    noise = float(np.mean((measured - curves.fitted) ** 2))
    hidden = _hides_a_peak(design.ppm, measured - fitted, metabolites)
    return SpectrumFit(
        point.shape, amplitudes, covariance, curves, metabolites, evidence, noise, hidden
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
