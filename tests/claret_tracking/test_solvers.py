import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import claret
from claret_tracking import Detections, PaperTracker
from claret_tracking.solvers.assignment import assign
from claret_tracking.solvers.belief_propagation import Events, link_odds
from claret_tracking.solvers.confidence import confidence
from tests.claret_tracking.references import milp_objective, objective, thesis_program


def test_the_paper_method_reaches_the_objective_of_milp():
    rng = np.random.default_rng(0)
    for case in range(400):
        axes = rng.integers(2, 4)
        before, after = (rng.uniform(0, 60, (rng.integers(1, 25), axes)) for _ in range(2))
        if case % 3 == 0:
            before, after = before.round(-1), after.round(-1)
        split, appearance, disappearance = rng.choice([0, 30, 100, 500, 10_000], 3).tolist()
        neighbors = 25 if case % 3 == 0 and len(after) < 10 else 6
        if case % 3 == 0 and neighbors == 6:  # ties would leave the nearest six open
            after = after + rng.normal(0, 0.01, after.shape)
        tracker = PaperTracker(neighbors, rng.uniform(5, 50), split, appearance, disappearance)
        ours = objective(before, after, tracker.link(before, after), tracker)
        assert ours == pytest.approx(milp_objective(*thesis_program(before, after, tracker)))


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 30))
def test_assignments_cost_what_the_dense_solver_finds(seed, height, width):
    rng = np.random.default_rng(seed)
    costs = rng.integers(-9, 3, (height, width)) * (rng.random((height, width)) < 0.3)
    rows, columns = np.nonzero(costs)
    found = assign(rows, columns, costs[rows, columns], costs.shape)
    taken = found[found >= 0]
    assert len(set(taken)) == len(taken)
    best = np.minimum(costs, 0)
    assert costs[found >= 0, taken].sum() == best[linear_sum_assignment(best)].sum()


def test_the_paper_method_links_nothing_across_an_empty_frame():
    cells = Detections([0, 1, 3, 4], np.zeros((4, 2)))
    assert PaperTracker().track(cells).parent.tolist() == [-1, 0, -1, 2]


def events(source, target, move, pairs=(), division=()):
    indices = (np.array(each, np.int32) for each in (source, target, pairs))
    source, target, pairs = indices
    return Events(source, target, np.float32(move), pairs.reshape(-1, 2), np.float32(division))


@given(st.integers(0, 10**6))
def test_beliefs_equal_enumeration_where_the_candidates_form_no_loop(seed):
    rng = np.random.default_rng(seed)
    graph = events([0, 0, 1, 2, 3], [2, 3, 3, 4, 5], rng.lognormal(size=5), [(0, 1)], [2.0])
    birth, death = rng.random((2, 6)) + 0.1
    total, with_link = 0, np.zeros(5)
    for on in map(np.array, itertools.product([False, True], repeat=5)):
        into, out = (np.bincount(ends[on], minlength=6) for ends in (graph.target, graph.source))
        ends = np.where(into, 1, birth) * np.where(out, 1, death) + 0.3 * (into + out == 0)
        links = 2 * graph.move[2:][on[2:]].prod() if on[:2].all() else graph.move[on].prod()
        weight = ends.prod() * links * (into.max() < 2)
        total, with_link = total + weight, with_link + weight * on
    odds = link_odds(graph, birth, death, 0.3)
    assert odds / (1 + odds) == pytest.approx(with_link / total, abs=2e-3)


def test_a_long_chain_gets_the_same_beliefs_in_parts_on_any_number_of_cores(monkeypatch):
    rng, cells = np.random.default_rng(0), np.arange(60)
    graph = events(cells[:-7], cells[7:], rng.lognormal(size=53))
    ends = rng.random((2, 60)) + 0.1
    in_one_part = link_odds(graph, *ends, 0.3)
    monkeypatch.setattr("claret_tracking.solvers.belief_propagation._FEWEST_IN_A_PART", 2)
    with claret.using(jobs=1):
        serial = link_odds(graph, *ends, 0.3)
    with claret.using(jobs=3):
        assert np.array_equal(link_odds(graph, *ends, 0.3), serial)
    assert serial / (1 + serial) == pytest.approx(in_one_part / (1 + in_one_part), abs=3e-3)


def test_the_confidence_of_two_cells_that_may_have_changed_places():
    graph = events([0, 0, 1, 1], [2, 3, 2, 3], [3, 1, 2, 2])
    sure = confidence(graph, np.array([1.0, 0, 0, 1]), np.array([-1, -1, 0, 1]))
    assert sure[2:] == pytest.approx(6 / (6 + 2))
