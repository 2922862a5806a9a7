"""The basis fit's own linear algebra, against SciPy's."""

import numpy as np
import pytest
from scipy.optimize import nnls

from claret_quantification.basis.projection import nonnegative_solution


@pytest.mark.parametrize("seed", range(20))
def test_nonnegative_least_squares_equals_scipys(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 40)
    shared = rng.normal(size=(80, 1)) * rng.choice([0, 30])  # signals that overlap strongly
    matrix = (rng.normal(size=(80, count)) + shared) * 10 ** rng.uniform(-3, 3, count)
    data = rng.normal(size=80) + matrix @ (rng.normal(size=count) / np.abs(matrix).mean(axis=0))
    ours = nonnegative_solution(matrix.T @ matrix, matrix.T @ data)
    assert ours.min() >= 0
    np.testing.assert_allclose(matrix @ ours, matrix @ nnls(matrix, data)[0], atol=1e-6)
