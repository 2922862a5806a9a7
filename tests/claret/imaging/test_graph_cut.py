from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claret.imaging import min_cut


@pytest.mark.parametrize("unit", [2.0**-40, 1, 2.0**40])
@pytest.mark.parametrize("hard", [False, True])
@given(seed=st.integers(0, 10**6))
def test_the_cut_has_the_least_energy_of_all_labelings(seed, unit, hard):
    rng = np.random.default_rng(seed)
    nodes, edges = rng.integers(1, 8), rng.integers(0, 14)
    unary, (first, second) = unit * rng.normal(size=nodes), rng.integers(nodes, size=(2, edges))
    forward, backward = unit * rng.random((2, edges))
    if hard:
        forward[:2], unary[0] = np.inf, np.inf

    def energy(x):
        return (
            unary[x].sum()
            + forward[x[first] & ~x[second]].sum()
            + backward[~x[first] & x[second]].sum()
        )

    least = min(energy(np.array(x)) for x in product([False, True], repeat=nodes))
    assert energy(min_cut(unary, first, second, forward, backward)) <= least + 1e-6 * unit


def test_of_equal_minima_the_smallest_is_returned():
    one = np.ones(1)
    cut = min_cut(np.array([-1.0, 1, 0, -1]), np.array([0]), np.array([1]), 2 * one, 2 * one)
    assert cut.tolist() == [False, False, False, True]
