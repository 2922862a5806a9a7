"""The linear algebra of one spectrum's fit, as kernels so that voxels run side by side.

Spectra are rows. `curves` are the baseline's as (curves, bins), of which it takes the `shares`;
`along` is the basis spectra's products with them.
"""

import numpy as np

from claret import Array
from claret.runtime import kernel

_RIDGE = 1e-11
"""Keeps the normal equations solvable where two signals are the same, or the baseline takes one."""


@kernel
def products(spectra: Array, curves: Array) -> tuple[Array, Array]:
    """The spectra's products with each other, and `along`."""
    return spectra @ spectra.T, spectra @ curves.T


@kernel
def whitened(rows: Array, curves: Array, shares: Array) -> Array:
    """Rows whose plain least squares is that with the best penalized baseline."""
    along = rows @ curves.T
    for n in range(len(along)):
        for k in range(len(shares)):
            along[n, k] *= 1 - np.sqrt(1 - shares[k])
    return np.asarray(rows - along @ curves)


@kernel(fastmath=True)
def best_amplitudes(
    data: Array,
    spectra: Array,
    plain_gram: Array,
    along: Array,
    curves: Array,
    shares: Array,
    constraints: Array,
) -> tuple[Array, Array, Array, float]:
    """By the normal equations, from which the best baseline is eliminated.

    Returns their matrix, the amplitudes, the whitened residual, and the cost with the constraints'.
    """
    count, rest = len(spectra), np.empty((1, len(data)))
    for k in range(len(data)):
        rest[0, k] = data[k].real
    gram, moments, of_curves = plain_gram.copy(), spectra @ rest[0], curves @ rest[0]
    for n in range(count):
        for k in range(len(shares)):
            taken = along[n, k] * shares[k]
            moments[n] -= taken * of_curves[k]
            for m in range(count):
                gram[n, m] -= taken * along[m, k]
        for constraint in constraints:
            for m in range(count if constraint[n] else 0):
                gram[n, m] += constraint[n] * constraint[m]
        gram[n, n] += _RIDGE * (gram[n, n] + plain_gram[n, n]) + 1e-100
    amplitudes = nonnegative_solution(gram, moments)
    for n in range(count):
        for k in range(len(data) if amplitudes[n] else 0):
            rest[0, k] -= amplitudes[n] * spectra[n, k]
    residual = whitened(rest, curves, shares)[0]
    cost = residual @ residual
    for number in range(len(constraints)):
        cost += (constraints[number] @ amplitudes) ** 2
    return gram, amplitudes, residual, cost


@kernel
def shape_step(
    derivatives: Array,
    spectra: Array,
    curves: Array,
    shares: Array,
    gram: Array,
    amplitudes: Array,
    residual: Array,
    shape: Array,
    prior: Array,
    low: Array,
) -> tuple[Array, float]:
    """The Gauss–Newton step with the used amplitudes following, and the gain that it promises."""
    jacobian, size = whitened(derivatives, curves, shares), len(shape)
    hessian, pull = jacobian @ jacobian.T, jacobian @ residual
    crossed = whitened(jacobian, curves, shares) @ spectra.T
    factor = _factor(gram, amplitudes > 0)
    for p in range(size):
        following = _solve(factor, crossed[p])
        for q in range(size):
            hessian[p, q] -= following @ crossed[q]
        pull[p] -= prior[p] * shape[p]
        hessian[p, p] += prior[p] + 1e-9 + 1e30 * (shape[p] <= low[p] and pull[p] < 0)
    everything, wanted = np.ones(size, np.bool_), pull.copy()
    step = _solve(_factor(hessian, everything), pull)
    for p in range(size):
        if shape[p] + step[p] < low[p]:  # go to the bound, and adapt the others
            wanted[p] += 1e6 * hessian[p, p] * (low[p] - shape[p])
            hessian[p, p] *= 1 + 1e6
    step = _solve(_factor(hessian, everything), wanted)
    return step, float(step @ pull)


@kernel
def nonnegative_solution(gram: Array, moments: Array) -> Array:
    """The x ≥ 0 that minimizes ½ xᵀ gram x − moments·x, by Lawson and Hanson's active set.

    It starts with all free, since most signals are present.
    """
    count = len(moments)
    x, free, is_feasible = np.zeros(count), np.ones(count, np.bool_), False
    for _ in range(10 * count):
        trial, length, blocker = _solve(_factor(gram, free), moments), 1.0, -1
        for n in range(count):
            if free[n] and trial[n] <= 0:
                free[n], share = is_feasible, x[n] / (x[n] - trial[n] + 1e-300)
                if share <= length:
                    length, blocker = share, n
        for n in range(count):
            x[n] += length * (trial[n] - x[n])
        if blocker >= 0:
            x[blocker], free[blocker] = 0, False
            continue
        is_feasible, entering, steepest = True, -1, 1e-20 * (x @ moments)
        for n in range(count):
            slope = 0.0 if free[n] else moments[n] - gram[n] @ x
            if slope > 0 and slope**2 / gram[n, n] > steepest:
                entering, steepest = n, slope**2 / gram[n, n]
        if entering < 0:
            break
        free[entering] = True
    return x


@kernel(fastmath=True)
def _factor(matrix: Array, chosen: Array) -> tuple[Array, Array]:
    """The Cholesky factor of the chosen rows and columns, and their numbers."""
    used = np.flatnonzero(chosen)
    lower = np.empty((len(used), len(used)))
    for i in range(len(used)):
        for j in range(i + 1):
            rest = matrix[used[i], used[j]]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            least = 1e-15 * abs(matrix[used[i], used[i]]) + 1e-200
            lower[i, j] = np.sqrt(max(rest, least)) if i == j else rest / lower[j, j]
    return lower, used


@kernel(fastmath=True)
def _solve(factor: tuple[Array, Array], target: Array) -> Array:
    """Zero in the rows that were not chosen."""
    lower, used = factor
    part, x = np.empty(len(used)), np.zeros(len(target))
    for i in range(len(used)):
        rest = target[used[i]]
        for k in range(i):
            rest -= lower[i, k] * part[k]
        part[i] = rest / lower[i, i]
    for i in range(len(used) - 1, -1, -1):
        x[used[i]] = own = part[i] / lower[i, i]
        for k in range(i):
            part[k] -= lower[i, k] * own
    return x
