"""The soft-margin SVM, min ½|w|² + Σ Cᵢ max(0, 1 − yᵢ(w·xᵢ + b)), by an augmented Lagrangian.

For multipliers α and a stiffness σ, let α⁺ = clip(α + σ(1 − margins), 0, C). The Lagrangian is then
piecewise quadratic in v = (w, b), with the gradient (w, 0) − Aᵀα⁺ and the Hessian I + σ A_JᵀA_J,
where A has the rows yᵢ(xᵢ, 1) and J is the few rows with 0 < α⁺ < C. Newton's method minimizes it,
α becomes α⁺, and σ grows until no margin violates the optimality conditions.
"""

import numpy as np

from claret import Array
from claret.runtime import kernel

TOLERANCE = 1e-3
"""On the margins, as LIBSVM's."""


@kernel
def minimize_hinge(signed: Array, costs: Array, solution: Array, multipliers: Array) -> None:
    """Improve `solution` (w, b) and `multipliers` in place. `signed` is the matrix A."""
    margins = signed @ solution
    stiffness = costs.mean()
    for _ in range(40):
        _newton(signed, costs, solution, multipliers, margins, stiffness)
        violation = 0.0
        for i in range(len(margins)):
            updated = min(max(multipliers[i] + stiffness * (1 - margins[i]), 0.0), costs[i])
            violation = max(violation, abs(updated - multipliers[i]) / stiffness)
            multipliers[i] = updated
        if violation < TOLERANCE:
            break
        stiffness *= 5


@kernel
def _newton(
    signed: Array,
    costs: Array,
    solution: Array,
    multipliers: Array,
    margins: Array,
    stiffness: float,
) -> None:
    """Aᵀα⁺ and A_JᵀA_J are updated by the rows that changed, which soon are few."""
    rows, size = signed.shape
    pull, gram, hessian = np.zeros(size), np.zeros((size, size)), np.empty((size, size))
    raw, clipped, free = np.empty(rows), np.zeros(rows), np.zeros(rows, np.bool_)
    entering, leaving = np.empty(rows, np.int64), np.empty(rows, np.int64)
    for _ in range(200):
        entered = left = 0
        for i in range(rows):
            raw[i] = multipliers[i] + stiffness * (1 - margins[i])
            change = min(max(raw[i], 0.0), costs[i]) - clipped[i]
            if change != 0:
                clipped[i] += change
                for j in range(size):
                    pull[j] += change * signed[i, j]
            if free[i] != (0 < raw[i] < costs[i]):
                free[i] = not free[i]
                entering[entered], leaving[left] = i, i
                entered, left = entered + free[i], left + (not free[i])
        _add_outer_products(gram, signed, entering[:entered], 1.0)
        _add_outer_products(gram, signed, leaving[:left], -1.0)

        descent = np.empty(size)
        for j in range(size):
            is_weight = j < size - 1
            descent[j] = pull[j] - solution[j] * is_weight
            for k in range(size):
                hessian[j, k] = stiffness * gram[j, k]
            hessian[j, j] += is_weight + 1e-9 * (hessian[j, j] + stiffness)
        step = _solve(np.linalg.cholesky(hessian), descent)
        moves = signed @ step
        along, square = float(solution[:-1] @ step[:-1]), float(step[:-1] @ step[:-1])
        length = _line_search(raw, moves, costs, stiffness, along, square)
        largest = 0.0
        for i in range(rows):
            margins[i] += length * moves[i]
            largest = max(largest, abs(moves[i]))
        for j in range(size):
            solution[j] += length * step[j]
        if largest < max(0.1 * costs[0] / stiffness, TOLERANCE / 4) and largest < 0.03:
            break


@kernel
def _add_outer_products(gram: Array, signed: Array, rows: Array, sign: float) -> None:
    if len(rows):
        chosen = np.empty((len(rows), len(gram)))
        for n in range(len(rows)):
            for j in range(len(gram)):
                chosen[n, j] = signed[rows[n], j]
        products = chosen.T @ chosen
        for j in range(len(gram)):
            for k in range(len(gram)):
                gram[j, k] += sign * products[j, k]


@kernel
def _solve(lower: Array, target: Array) -> Array:
    """x with L Lᵀ x = target."""
    x = target.copy()
    for j in range(len(x)):
        for k in range(j):
            x[j] -= lower[j, k] * x[k]
        x[j] /= lower[j, j]
    for j in range(len(x) - 1, -1, -1):
        for k in range(j + 1, len(x)):
            x[j] -= lower[k, j] * x[k]
        x[j] /= lower[j, j]
    return x


@kernel(fastmath={"reassoc", "nsz", "nnan"})
def _line_search(
    raw: Array, moves: Array, costs: Array, stiffness: float, along: float, square: float
) -> float:
    """The zero of the piecewise linear derivative along the step, by bracketed Newton steps."""
    low, high, length = 0.0, 1e9, 1.0
    for _ in range(60):
        slope, curvature = along + length * square, square
        for i in range(len(raw)):
            moved = raw[i] - length * stiffness * moves[i]
            slope -= moves[i] * min(max(moved, 0.0), costs[i])
            curvature += stiffness * moves[i] ** 2 * ((moved > 0) & (moved < costs[i]))
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / max(curvature, 1e-300)
        if abs(guess - length) < 1e-3 * length:
            return float(guess)
        length = guess if low < guess < high else min((low + high) / 2, 4 * length)
    return length
