"""Calls LIBSVM on NumPy arrays, bypassing its row-by-row conversion in Python."""

import ctypes

import attrs
import numpy as np
from libsvm import svm

from claret import Array, Samples


@attrs.frozen(eq=False)
class Machines:
    """One machine per pair of classes: decisions = kernel[:, support] @ coefficients + offsets."""

    support: Array
    coefficients: Array
    offsets: Array
    pairs: Array
    """(machines, 2): a positive decision favors the first class."""


def nodes(rows: int, columns: int, precomputed: bool) -> Array:
    """LIBSVM's rows, with ``["value"][:, 1:-1]`` for the caller to fill."""
    table = np.zeros((rows, columns + 2), np.dtype(svm.svm_node))
    table["index"] = np.r_[np.arange(columns + 1), -1]
    if precomputed:
        table["value"][:, 0] = np.arange(1, rows + 1)
    return table


def train(table: Array, samples: Samples, penalty: float, gamma: float | None) -> Machines:
    """Train on a kernel matrix or, given `gamma`, on features. Weights count class by class."""
    labels = samples.labels.astype(float)
    starts = table.ctypes.data + np.arange(len(table), dtype=np.uintp) * table.strides[0]
    problem = svm.svm_problem([], [])
    problem.l = len(table)
    problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = starts.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    weights = np.bincount(samples.labels, samples.weights) / np.bincount(samples.labels)
    options = ["-q", "-m", 400, "-c", penalty, *(["-t", 4] if gamma is None else ["-g", gamma])]
    options += [word for k, weight in enumerate(weights) for word in (f"-w{k}", weight)]
    parameters = svm.svm_parameter([str(word) for word in options])
    svm.libsvm.svm_set_print_string_function(parameters.print_func)
    return _machines(svm.toPyModel(svm.libsvm.svm_train(problem, parameters)))


def _machines(model: svm.svm_model) -> Machines:
    k, size = model.nr_class, model.l
    ends = np.cumsum([0, *model.nSV[:k]])
    stored = np.array([model.sv_coef[row][:size] for row in range(k - 1)])
    pairs = [(i, j) for i in range(k) for j in range(i + 1, k)]
    coefficients = np.zeros((size, len(pairs)))
    for machine, (i, j) in enumerate(pairs):
        for own, row in ((i, j - 1), (j, i)):
            coefficients[ends[own] : ends[own + 1], machine] = stored[
                row, ends[own] : ends[own + 1]
            ]
    support, offsets = np.array(model.sv_indices[:size]) - 1, -np.array(model.rho[: len(pairs)])
    return Machines(support, coefficients, offsets, np.array(model.label[:k])[np.array(pairs)])
