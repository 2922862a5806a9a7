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
    pull, gram, in_gram = np.zeros(size), np.zeros((size, size)), np.zeros(rows, np.int8)
    raw, clipped, free = np.empty(rows), np.zeros(rows), np.zeros(rows, np.int8)
    for _ in range(200):
        count = 0
        for i in range(rows):
            raw[i] = multipliers[i] + stiffness * (1 - margins[i])
            free[i] = 0 < raw[i] < costs[i]
            count += free[i]
            change = min(max(raw[i], 0.0), costs[i]) - clipped[i]
            if change != 0:
                clipped[i] += change
                for j in range(size):
                    pull[j] += change * signed[i, j]
        descent = np.empty(size)
        for j in range(size):
            descent[j] = pull[j] - solution[j] * (j < size - 1)
        if 0 < count < 0.8 * size:
            step = _step_by_rows(_chosen(signed, free, 1), stiffness, descent)
        else:
            step = _step_by_channels(signed, free, gram, in_gram, stiffness, descent)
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
def _chosen(signed: Array, marks: Array, mark: int) -> Array:
    """The rows with this mark."""
    count = 0
    for i in range(len(marks)):
        count += marks[i] == mark
    chosen, count = np.empty((count, signed.shape[1])), 0
    for i in range(len(marks)):
        if marks[i] == mark:
            for j in range(signed.shape[1]):
                chosen[count, j] = signed[i, j]
            count += 1
    return chosen


@kernel
def _step_by_channels(
    signed: Array, free: Array, gram: Array, in_gram: Array, stiffness: float, descent: Array
) -> Array:
    """Newton's step. `gram` is A_JᵀA_J for the rows `in_gram`, and then for the `free` ones."""
    size, changes, hessian = len(gram), np.empty_like(free), np.empty_like(gram)
    for i in range(len(free)):
        changes[i], in_gram[i] = free[i] - in_gram[i], free[i]
    entering, leaving = _chosen(signed, changes, 1), _chosen(signed, changes, -1)
    gained, lost = entering.T @ entering, leaving.T @ leaving
    for j in range(size):
        for k in range(size):
            gram[j, k] += gained[j, k] - lost[j, k]
            hessian[j, k] = stiffness * gram[j, k]
        hessian[j, j] += (j < size - 1) + 1e-9 * (hessian[j, j] + stiffness)
    return _solve(np.linalg.cholesky(hessian), descent)


@kernel
def _step_by_rows(chosen: Array, stiffness: float, descent: Array) -> Array:
    """The same step by Woodbury's identity, for fewer free rows than channels.

    That inverts I + σ A_JᵀA_J. Sherman and Morrison's formula then takes the 1 off the offset.
    """
    products, sides = chosen @ chosen.T, np.empty(len(chosen))
    for n in range(len(chosen)):
        products[n, n] += 1 / stiffness + 1e-12 * products[n, n]
        sides[n] = chosen[n, -1]
    lower = np.linalg.cholesky(products)
    step, lost = chosen.T @ _solve(lower, chosen @ descent), chosen.T @ _solve(lower, sides)
    share = (descent[-1] - step[-1]) / lost[-1]
    for j in range(len(step)):
        step[j] = descent[j] - step[j] - share * lost[j]
    step[-1] += share
    return step


@kernel(fastmath=True)
def _solve(lower: Array, target: Array) -> Array:
    """x with L Lᵀ x = target."""
    x = target.copy()
    for j in range(len(x)):
        known = 0.0
        for k in range(j):
            known += lower[j, k] * x[k]
        x[j] = (x[j] - known) / lower[j, j]
    for j in range(len(x) - 1, -1, -1):
        x[j] = own = x[j] / lower[j, j]
        for k in range(j):
            x[k] -= lower[j, k] * own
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
