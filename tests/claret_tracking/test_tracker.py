import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claret
from claret_tracking import Detections, Lineage, LinkingCost, Tracker, degrade, evaluate, simulate
from claret_tracking.costs.flow import predict_steps
from claret_tracking.movie import Movie
from tests.claret_tracking.references import EMBRYOS, embryo, link_errors

LAPTRACK_ERRORS = dict(zip(EMBRYOS, [(202, 469), (151, 331), (25, 147), (26, 97)], strict=True))


@pytest.fixture(scope="module")
def truth():
    return degrade(simulate(80, 15), missed=0.03, spurious=0.02)


@pytest.fixture(scope="module")
def found(truth):
    return Tracker().track(truth.detections)


@pytest.mark.parametrize("name", EMBRYOS)
def test_embryos_have_a_fifth_of_the_errors_of_tuned_laptrack(real_data, name):
    truth = embryo(real_data, name)
    found, gappy = Tracker().track(truth.detections), degrade(truth, missed=0.05)
    assert link_errors(found, truth) <= LAPTRACK_ERRORS[name][0] / 5
    assert evaluate(found, truth).divisions.f1 >= 0.9
    assert link_errors(Tracker().track(gappy.detections), gappy) <= LAPTRACK_ERRORS[name][1] / 5


def test_gaps_are_closed_and_spurious_detections_left_out(truth, found):
    t = truth.detections.t
    late = (truth.parent >= 0) & (t - t[truth.parent] > 1)
    assert np.mean(found.parent[late] == truth.parent[late]) > 0.9
    assert found.spurious[truth.isolated].mean() > 0.8
    assert link_errors(found, truth) < 0.01 * len(t)


@pytest.mark.parametrize("unit", [2.0**-20, 2.0**20])
def test_units_and_the_order_of_rows_do_not_matter(truth, found, unit):
    order = np.random.default_rng(0).permutation(len(truth.parent))
    cells = truth.detections.take(order)
    with claret.using(jobs=1):
        again = Tracker().track(
            Detections(2.5 * cells.t + 7, unit * cells.positions, cells.features)
        )
    assert np.array_equal(np.where(again.parent >= 0, order[again.parent], -1), found.parent[order])


def test_a_jump_of_the_stage_is_followed(truth):
    cells = truth.detections
    moved = attrs.evolve(cells, positions=cells.positions + np.outer(cells.t > 6, [0, 45, -30]))
    assert link_errors(Tracker().track(moved), truth) < 0.015 * len(cells)


def test_thick_slices_need_no_spacing():
    truth = simulate(80, 15)
    slices = np.rint(truth.detections.positions / [5, 1, 1])
    assert link_errors(Tracker().track(Detections(truth.detections.t, slices)), truth) < 15


@pytest.mark.parametrize("cells", [3, 12, 40])
def test_random_steps_cannot_be_predicted(cells):
    truth = simulate(cells, 60, 2, spacing=200, flow=0, division=0, leaving=0)
    movie = Movie.of(truth.detections)
    steps = movie.positions[cells:] - movie.positions[:-cells]
    assert (steps - predict_steps(movie, truth)[:-cells]).std() > 0.95 * steps.std()


def test_an_empty_frame_is_bridged():
    truth = simulate(40, 9, division=0, leaving=0)
    kept = truth.detections.t != 4
    found = Tracker().track(truth.detections.take(kept))
    assert len(set(zip(found.tree, truth.tree[kept], strict=True))) == found.tree.max() == 40


def test_windows_join_without_a_seam(truth, monkeypatch):
    monkeypatch.setattr("claret_tracking.tracker.WINDOW", 400)
    assert link_errors(Tracker().track(truth.detections), truth) < 0.015 * len(truth.parent)


def test_wrong_links_have_low_confidence():
    truth = simulate(60, 30, 2, spacing=40, step=6)
    found = Tracker().track(truth.detections)
    wrong = found.parent != truth.parent
    assert wrong[found.confidence < 0.9].mean() > 10 * wrong[found.confidence > 0.99].mean()


@pytest.mark.parametrize("cells", [1, 2, 5])
@pytest.mark.parametrize("frames", [2, 10])
@pytest.mark.parametrize("step", [0, 1])
def test_a_few_calm_cells_are_followed(cells, frames, step):
    truth = simulate(cells, frames, 2, spacing=50, step=step, flow=0, division=0, leaving=0)
    assert link_errors(Tracker().track(truth.detections), truth) == 0


def test_cells_at_equal_positions_are_all_linked():
    found = Tracker().track(Detections([0, 0, 0, 1, 1, 1, 2, 2, 2], np.ones((9, 2))))
    assert found.children.tolist() == [1] * 6 + [0] * 3


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 4), max_size=40))
@pytest.mark.filterwarnings("error")
def test_any_detections_give_a_valid_lineage(rows):
    rows = np.reshape(rows, (-1, 4))
    found = Tracker().track(Detections(rows[:, 0], rows[:, 1:3], {"size": rows[:, 3]}))
    linked = found.parent >= 0
    assert (rows[found.parent[linked], 0] < rows[linked, 0]).all()
    assert (found.children <= 2).all()
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()


@attrs.frozen
class NoDivisions(LinkingCost):
    def fit(self, evidence):
        return self

    def moves(self, links):
        return np.zeros(len(links.source))

    def divisions(self, first, second):
        return np.full(len(first.source), np.inf)


def test_a_linking_cost_of_ones_own_takes_part(truth, found):
    assert len(found.divisions) > 10
    assert not len(Tracker(costs=("motion", NoDivisions())).track(truth.detections).divisions)


def test_events_are_counted_as_in_the_thesis():
    t, x = [0, 0, 1, 1, 1, 2, 2, 2], np.array([0, 50, -5, 5, 50, -5, 5, 50])
    truth = Lineage(Detections(t, np.c_[x, x]), [-1, -1, 0, 0, 1, 2, 3, 4])
    kept = [0, 1, 2, 3, 5, 6, 7]
    cells = Detections(t, np.c_[np.full(8, 99), x + 1, x]).take(kept)
    scores = evaluate(Lineage(cells, [-1, -1, 0, -1, 2, 3, 1]), truth)
    assert scores.matched == 7
    assert {name: attrs.astuple(score) for name, score in scores.events.items()} == {
        "moves": (4, 2, 4, 4, 2),
        "splits": (1, 1, 0, 0, 0),
        "appearances": (0, 0, 1, 1, 0),
        "disappearances": (0, 0, 0, 0, 0),
    }
    assert (scores.links.f1, scores.divisions.f1) == (8 / 9, 0)
