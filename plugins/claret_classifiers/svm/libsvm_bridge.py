"""Calls LIBSVM on NumPy arrays, bypassing its row-by-row conversion in Python."""

import ctypes

import numpy as np
from libsvm import svm

from claret import Array


def nodes(rows: int, columns: int, precomputed: bool) -> Array:
    """LIBSVM's rows, with ``["value"][:, 1:-1]`` for the caller to fill."""
    table = np.empty((rows, columns + 2), np.dtype(svm.svm_node))
    table["index"] = np.r_[np.arange(columns + 1), -1]
    table["value"][:, 0] = np.arange(1, rows + 1) if precomputed else 0
    return table


def train(table: Array, sides: Array, costs: Array, gamma: float | None) -> tuple[Array, float]:
    """Each row's coefficient and the offset, from a kernel matrix or, given `gamma`, features.

    `sides` are ±1. The rows' `costs` are their C, and must be equal on each side.
    """
    labels = sides.astype(float)
    starts = table.ctypes.data + np.arange(len(table), dtype=np.uintp) * table.strides[0]
    problem = svm.svm_problem([], [])
    problem.l = len(table)
    problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = starts.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    options = ["-q", "-m", 400, *(["-t", 4] if gamma is None else ["-g", gamma])]
    options += ["-w1", costs[sides.argmax()], "-w-1", costs[sides.argmin()]]
    parameters = svm.svm_parameter([str(word) for word in options])
    svm.libsvm.svm_set_print_string_function(parameters.print_func)
    model = svm.toPyModel(svm.libsvm.svm_train(problem, parameters))
    coefficients = np.zeros(len(table))  # of the labels ±1, LIBSVM takes +1 for the first class
    coefficients[np.array(model.sv_indices[: model.l], int) - 1] = model.sv_coef[0][: model.l]
    return coefficients, -model.rho[0]
