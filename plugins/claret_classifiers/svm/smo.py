"""The kernel SVM's solutions for a rising C, by sequential minimal optimization.

LIBSVM cannot start from a neighboring solution, so tuning uses this solver of the same problem.
With the coefficients β = yα it maximizes y·β − ½ βᵀKβ, where Σβ = 0. Each step moves the pair of
rows that gains most to second order (Fan, Chen and Lin 2005).
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from claret import Array
from claret.runtime import check_abort, kernel

TOLERANCE = 2e-3
"""On the margins."""

_STEPS_AT_A_TIME = 100_000
_BARRED = np.float32(-1e15)


def penalty_path(
    matrix: Array, sides: Array, weights: Array, penalties: Sequence[float]
) -> Iterator[tuple[Array, float]]:
    """The coefficients and the offset for each of the rising `penalties`.

    Args:
        matrix: The (rows, rows) kernel in single precision, with ones on its diagonal.
        sides: ±1 for each row.
        weights: Each row's factor on C.
        penalties: The values of C.
    """
    coefficients, gradient, previous = np.zeros(len(sides)), sides.astype(np.float32), np.inf
    for penalty in penalties:
        if coefficients.any():  # the best multiple of the last solution is the start
            best = sides @ coefficients / max(float((sides - gradient) @ coefficients), 1e-300)
            coefficients = coefficients * min(float(best), penalty / previous)
            gradient = (sides - matrix @ coefficients.astype(np.float32)).astype(np.float32)
        bounds = penalty * weights * sides
        low, high, previous = np.minimum(bounds, 0), np.maximum(bounds, 0), penalty
        for _ in range(100):
            check_abort()
            offset, is_optimal = _climb(matrix, low, high, coefficients, gradient)
            if is_optimal:
                break
        yield coefficients, offset


@kernel(inline="always")
def _ordered(value: Any) -> Any:
    """An integer that sorts as the number does. The maximum of integers needs no branch."""
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel(fastmath=True)
def _climb(
    matrix: Array, low: Array, high: Array, coefficients: Array, gradient: Array
) -> tuple[float, bool]:
    """Improve the last two in place. Returns the offset, and whether the optimum is reached.

    A key holds a value with its row's number in the lowest bits, so one maximum finds both.
    """
    rows, none = len(gradient), np.int32(-(2**31))
    mask = np.int32(2 ** int(np.log2(rows) + 1) - 1)
    can_rise = np.where(coefficients < high, np.float32(0), _BARRED)
    can_fall = np.where(coefficients > low, np.float32(0), _BARRED)
    i = j = np.int32(0)
    move = offset = np.float32(0)
    for _ in range(_STEPS_AT_A_TIME):
        key, first, second = none, matrix[i], matrix[j]
        for n in range(rows):
            gradient[n] -= move * (first[n] - second[n])
            key = max(key, np.int32(_ordered(gradient[n] - offset + can_rise[n]) & ~mask | n))
        i = key & mask
        key, widest, first, top = none, none, matrix[i], gradient[i]
        for n in range(rows):
            gap = top - gradient[n] + can_fall[n]
            gain = gap * abs(gap) / max(np.float32(1) - first[n], np.float32(1e-6))
            key = max(key, np.int32(_ordered(gain) & ~mask | n))
            widest = max(widest, np.int32(_ordered(gap) & ~mask | n))
        j, offset = key & mask, (top + gradient[widest & mask]) / np.float32(2)
        if widest < _ordered(TOLERANCE):
            return float(offset), True
        room_i, room_j = high[i] - coefficients[i], coefficients[j] - low[j]
        step = min((top - gradient[j]) / max(2 - 2 * first[j], 2e-6), room_i, room_j)
        coefficients[i] = high[i] if step == room_i else coefficients[i] + step
        coefficients[j] = low[j] if step == room_j else coefficients[j] - step
        move = np.float32(step)
        for moved in (i, j):
            can_rise[moved] = 0 if coefficients[moved] < high[moved] else _BARRED
            can_fall[moved] = 0 if coefficients[moved] > low[moved] else _BARRED
    gradient -= move * (matrix[i] - matrix[j])
    return float(offset), False
