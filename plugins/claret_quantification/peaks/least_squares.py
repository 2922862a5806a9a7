"""Bounded Levenberg–Marquardt for sums of Voigt lines, with a Gaussian prior on each parameter.

Peak m is (a + ib) sₘ(t) exp(iφ + 2πi f t − π w t − c g t²), where sₘ is its fixed multiplet. Each
of a, b, φ, f, w and g is a sum of parameters, as listed in `terms`: (parameter, peak, kind). Every
derivative is a multiple of tᵏ times a peak, so the normal equations need only the moments
Σ tᵏ conj(peak) peak′, and no Jacobian. Signals are (2, time): real and imaginary parts, in single
precision, which the processor takes eight at a time.
"""

import math

import numpy as np

from claret import Array
from claret.runtime import kernel

REAL, IMAGINARY, PHASE, SHIFT, WIDTH, GAUSS = range(6)
GAUSS_RATE = math.pi**2 / (4 * math.log(2))
"""c, with which g is the square of the Gaussian's full width at half height."""
_GONE = 12.0
"""A peak ends where it has decayed by exp(−12)."""
_fast = kernel(fastmath={"reassoc", "contract"})


@_fast
def _subtract_peak(
    peak: Array,
    rest: Array,
    shape: Array,
    bell: Array,
    end: int,
    first: complex,
    pole: complex,
    amplitude: complex,
) -> None:
    """Fill `peak` with first · poleⁿ · shape · bell, by doubling, and take it from `rest`."""
    peak[0, 0], peak[1, 0] = first.real, first.imag
    done = 1
    while done < end:
        c, s = np.float32(pole.real), np.float32(pole.imag)
        new_real, new_imaginary = peak[0, done:], peak[1, done:]
        for n in range(min(done, end - done)):
            x, y = peak[0, n], peak[1, n]
            new_real[n], new_imaginary[n] = x * c - y * s, x * s + y * c
        pole *= pole
        done *= 2
    for n in range(end):
        x, y = peak[0, n] * bell[n], peak[1, n] * bell[n]
        peak[0, n], peak[1, n] = (
            x * shape[0, n] - y * shape[1, n],
            x * shape[1, n] + y * shape[0, n],
        )
    a, b = np.float32(amplitude.real), np.float32(amplitude.imag)
    for n in range(end):
        x, y = peak[0, n], peak[1, n]
        rest[0, n] -= a * x - b * y
        rest[1, n] -= a * y + b * x


@_fast
def _moments(one: Array, other: Array, time: Array, end: int, out: Array) -> None:
    """Σ tᵏ conj(one) other for k from 0 to 4."""
    x0 = x1 = x2 = x3 = x4 = y0 = y1 = y2 = y3 = y4 = np.float32(0)
    for n in range(end):
        x = one[0, n] * other[0, n] + one[1, n] * other[1, n]
        y = one[0, n] * other[1, n] - one[1, n] * other[0, n]
        t = time[n]
        tt = t * t
        x0, x1, x2, x3, x4 = x0 + x, x1 + x * t, x2 + x * tt, x3 + x * tt * t, x4 + x * tt * tt
        y0, y1, y2, y3, y4 = y0 + y, y1 + y * t, y2 + y * tt, y3 + y * tt * t, y4 + y * tt * tt
    out[0], out[1], out[2] = complex(x0, y0), complex(x1, y1), complex(x2, y2)
    out[3], out[4] = complex(x3, y3), complex(x4, y4)


@_fast
def _residual(
    signal: Array, start: int, shapes: Array, time: Array, sums: Array, ends: Array, rows: Array
) -> None:
    """Fill `rows` with the peaks, the residual and the Gaussian, all zero before `start`."""
    count, points, dwell = len(shapes), len(time), float(time[1])
    rest, bell = rows[count], rows[count + 1, 0]
    gauss = GAUSS_RATE * sums[0, GAUSS]
    value, step, turn = 1.0, math.exp(-gauss * dwell**2), math.exp(-2 * gauss * dwell**2)
    for n in range(points):
        rest[0, n], rest[1, n] = signal[0, n], signal[1, n]
        bell[n] = value if n >= start else 0
        if value > 1e-6:
            value, step = value * step, step * turn
    for n in range(start):
        rest[0, n] = rest[1, n] = 0
    for m in range(count):
        if ends[m]:
            decay = math.pi * sums[m, WIDTH]
            per_s = max(decay + math.sqrt(decay**2 + 4 * gauss * _GONE), 1e-3) / (2 * _GONE)
            ends[m] = min(points, 32 * (1 + int(1 / (32 * per_s * dwell))))
            first = np.exp(1j * sums[m, PHASE])
            pole = np.exp(complex(-decay, 2 * math.pi * sums[m, SHIFT]) * dwell)
            amplitude = complex(sums[m, REAL], sums[m, IMAGINARY])
            _subtract_peak(rows[m], rest, shapes[m], bell, ends[m], first, pole, amplitude)


@_fast
def _normal_equations(
    rows: Array, ends: Array, time: Array, sums: Array, terms: Array, hessian: Array, slope: Array
) -> None:
    """JᵀJ and Jᵀr."""
    count = len(sums)
    moments = np.empty((count, count + 1, 5), np.complex128)
    for m in range(count):
        for k in range(m, count + 1):
            _moments(rows[m], rows[k], time, min(ends[m], ends[k]), moments[m, k])
    factors, powers = np.empty(len(terms), np.complex128), (0, 0, 0, 1, 1, 2)
    by_kind = (1 + 0j, 1j, 1j, 2j * math.pi, -math.pi + 0j, -GAUSS_RATE + 0j)
    for p in range(len(slope)):
        slope[p] = 0
        for q in range(len(slope)):
            hessian[p, q] = 0
    for i in range(len(terms)):
        p, m, kind = terms[i, 0], terms[i, 1], terms[i, 2]
        if not ends[m]:
            continue
        factors[i] = by_kind[kind]
        if kind >= PHASE:
            factors[i] *= complex(sums[m, REAL], sums[m, IMAGINARY])
        slope[p] += (factors[i].conjugate() * moments[m, count, powers[kind]]).real
        for j in range(i + 1):  # the terms are sorted by peak
            q, k = terms[j, 0], terms[j, 1]
            if ends[k]:
                moment = moments[k, m, powers[kind] + powers[terms[j, 2]]]
                product = (factors[j].conjugate() * factors[i] * moment).real
                hessian[p, q] += product
                hessian[q, p] += product if j < i else 0


@_fast
def _solve(matrix: Array, vector: Array, size: int) -> None:
    """Cholesky's method in place, on the lower triangle."""
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest * matrix[j, j] if j < i else 1 / math.sqrt(max(rest, 1e-30))
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] *= matrix[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] *= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]


@_fast
def _step(
    hessian: Array, slope: Array, state: Array, bounds: Array, damping: float, trial: Array
) -> float:
    """Put the next point into `trial`, and return the gain that it promises."""
    values, mean, precision, free = state[0], state[1], state[2], state[3]
    total = len(values)
    moving, matrix, step = np.empty(total, np.int64), np.empty((total, total)), np.empty((2, total))
    size = 0
    for p in range(total):
        trial[p] = values[p]
        pull = slope[p] - precision[p] * (values[p] - mean[p])
        blocked = values[p] <= bounds[0, p] if pull < 0 else values[p] >= bounds[1, p]
        if free[p] and not blocked:
            moving[size], step[0, size], step[1, size] = p, pull, pull
            for j in range(size):
                matrix[size, j] = hessian[p, moving[j]]
            matrix[size, size] = hessian[p, p] * (1 + damping) + precision[p] + 1e-12
            size += 1
    _solve(matrix, step[0], size)
    gain = 0.0
    for i in range(size):
        p = moving[i]
        trial[p] = min(max(values[p] + step[0, i], bounds[0, p]), bounds[1, p])
        gain += step[0, i] * step[1, i]
    return gain


@_fast
def minimize(
    signals: Array,
    starts: Array,
    present: Array,
    states: Array,
    shapes: Array,
    time: Array,
    terms: Array,
    bounds: Array,
    tolerance: float,
    hessians: Array,
    slopes: Array,
    squares: Array,
    early: Array,
) -> None:
    """Minimize |r|² + Σ precision (value − mean)² in each voxel, until `tolerance` is left to gain.

    `states` is (voxel, 4, parameter): values, which are updated, means, precisions, and whether
    each is free. The last four arguments get JᵀJ, Jᵀr, |r|² and the first points' |r|².
    """
    count, points, total = len(shapes), len(time), states.shape[2]
    rows, ends = np.empty((count + 2, 2, points), np.float32), np.empty(count + 1, np.int64)
    sums, trial, energy = np.empty((count, 6)), np.empty(total), np.empty(5, np.complex128)
    for v in range(len(signals)):
        state, best, damping, gain = states[v], np.inf, 1e-4, 0.0
        for p in range(total):
            trial[p] = state[0, p]
        for _ in range(60):
            ends[count] = points
            for m in range(count):
                ends[m] = present[v, m]
                for kind in range(6):
                    sums[m, kind] = 0
            for i in range(len(terms)):
                sums[terms[i, 1], terms[i, 2]] += trial[terms[i, 0]]
            _residual(signals[v], starts[v], shapes, time, sums, ends, rows)
            _moments(rows[count], rows[count], time, points, energy)
            cost = energy[0].real
            for p in range(total):
                cost += state[2, p] * (trial[p] - state[1, p]) ** 2
            if cost < best:
                damping *= 0.25 if best - cost > 0.25 * gain else 2
                best, squares[v] = cost, energy[0].real
                for p in range(total):
                    state[0, p] = trial[p]
                for n in range(early.shape[1]):
                    early[v, n] = rows[count, 0, n] ** 2 + rows[count, 1, n] ** 2
                _normal_equations(rows, ends, time, sums, terms, hessians[v], slopes[v])
            else:
                damping = max(8 * damping, 0.02)
            gain = _step(hessians[v], slopes[v], state, bounds, damping, trial)
            if not gain > tolerance * max(best / (2 * points), 1e-3):
                break
