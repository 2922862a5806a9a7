import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claret.imaging import dice
from claret_fusion import SCENARIOS, Panel, Votes, assess_raters, fuse, simulate
from claret_fusion.io import read_truth, read_votes
from claret_fusion.simulation import HARD_SCENARIOS
from tests.benchmarks.bench_fusion_search_accuracy import gains

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_it_keeps_up_with_the_vote_and_beats_it_where_raters_are_bad(scenario):
    cases = [simulate(scenario, seed=seed, modalities=0) for seed in range(100, 120)]
    gains = [dice(fuse(c.masks).labels, c.truth) - dice(c.masks.sum(0) > 2, c.truth) for c in cases]
    assert np.mean(gains) > (0.02 if scenario in ("careless", "speckled") else -0.005)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_surrounding_background_changes_nothing(scenario):
    masks = simulate(scenario, modalities=0).masks
    padded = fuse(np.pad(masks, [(0, 0), (200, 3), (50, 90)])).probability()
    assert np.array_equal(padded[200:-3, 50:-90], fuse(masks).probability())


def test_thin_and_small_structures_beside_a_large_one_survive():
    masks = simulate("speckled", modalities=0).masks
    masks[:, 3:8, 10:100] = masks[:, 115:123, 5:13] = 0
    masks[:4, 5, 10:100] = masks[1:, 118:120, 8:10] = 1
    fusion = fuse(masks)
    assert fusion.details["smoothing"] > 0.5
    assert fusion.labels[5, 10:100].all() and fusion.labels[118:120, 8:10].all()


@pytest.mark.parametrize("spoil", [lambda m: 0 * m[0], lambda m: 1 - m[0], lambda m: m[0]])
def test_an_empty_inverted_or_copied_mask_does_no_more_harm_than_to_the_vote(spoil):
    gains = []
    for case in (simulate(seed=seed, modalities=0) for seed in range(8)):
        masks = [*case.masks[:4], spoil(case.masks)]
        gains.append(
            np.subtract(*(dice(fuse(masks, m).labels, case.truth) for m in ("auto", "vote")))
        )
    assert np.mean(gains) > -0.005


def test_three_hundred_raters():
    case = simulate(raters=300, shape=(48, 48), radius=14, modalities=0)
    for method in ("auto", "vote", "staple", "glad"):
        assert dice(fuse(case.masks, method).labels, case.truth) > 0.85


def test_a_tie_goes_to_the_neighbors():
    masks = np.zeros((2, 20, 20), np.uint8)
    masks[:, 5:15, 5:15] = 1
    masks[0, 10, 10], masks[0, 1, 1] = 0, 1
    assert np.array_equal(fuse(masks).labels, masks[1])


@given(seeds, st.integers(1, 40), st.integers(2, 5))
def test_the_vote_on_patterns_equals_counting_each_voxel(seed, raters, classes):
    masks = np.random.default_rng(seed).integers(classes + 1, size=(raters, 7, 9))
    masks[0] %= classes
    counts = np.array([(masks == label).sum(axis=0) for label in range(classes)])
    panel = Panel.of(masks, unrated=classes)
    assert np.array_equal(fuse(panel, "vote").labels, counts.argmax(axis=0))
    np.testing.assert_allclose(panel.disagreement(), 1 - counts.max(0) / counts.sum(0), atol=1e-6)


@given(seeds, st.integers(1, 6), st.integers(2, 4))
def test_unanimous_voxels_stand_and_probabilities_sum_to_one(seed, raters, classes):
    masks = np.random.default_rng(seed).integers(classes, size=(raters, 5, 6, 4)) * 7
    fusion, same = fuse(masks), np.ptp(masks, axis=0) == 0
    assert np.array_equal(fusion.labels[same], masks[0][same])
    np.testing.assert_allclose(sum(map(fusion.probability, fusion.classes)), 1, atol=1e-5)


def test_slices_that_no_one_rated_follow_their_neighbors():
    case = simulate(shape=(40, 40, 40), radius=13, modalities=0)
    masks = case.masks.astype(float)
    masks[:, ::2] = np.nan
    assert dice(fuse(masks).labels, case.truth) > 0.8


def test_workers_with_few_votes_are_not_overfitted():
    rng = np.random.default_rng(0)
    truth, items = rng.integers(2, size=2000), np.repeat(np.arange(2000), 3)
    votes = Votes.of(items, rng.integers(2000, size=6000), truth[items] ^ (rng.random(6000) < 0.2))
    default, vote = ((fuse(votes, m).labels == truth).mean() for m in ("auto", "vote"))
    assert default > vote - 0.005


def test_bias_is_the_offset_of_the_outline_in_millimeters():
    spacing = np.array([0.5, 0.5, 1.0])
    radius = np.linalg.norm((np.indices((80, 80, 40)).T - [40, 40, 20]) * spacing, axis=-1).T
    panel = Panel.of([radius < 15 + offset for offset in (-1, 0, 1)], spacing)
    biases = [each.bias.value for each in assess_raters(panel, fuse(panel, "vote"))]
    shells = [((15 + offset) ** 3 - 15**3) / (3 * 15**2) for offset in (-1, 0, 1)]
    assert biases == pytest.approx(shells, abs=0.05)


def test_intervals_cover_the_raters_long_run_values():
    panels = [Panel.of(simulate(seed=seed, modalities=0).masks) for seed in range(40)]
    raters = [each for panel in panels for each in assess_raters(panel, fuse(panel, "vote"))]
    for name in ("sensitivity", "specificity", "bias"):
        found = [getattr(each, name) for each in raters]
        mean = np.mean([each.value for each in found])
        assert 0.85 < np.mean([each.low <= mean <= each.high for each in found]) < 1


@pytest.mark.parametrize("scenario", [*SCENARIOS, *HARD_SCENARIOS])
def test_no_panel_does_much_worse_than_the_vote(scenario):
    found = list(gains(scenario, range(500, 525)))
    assert min(found) > -0.05 and np.mean(found) > -0.002


def test_four_raters_who_agree_closely_are_no_copies():
    y, x = np.indices((120, 120))
    small = [np.hypot(y - 60 + n % 2, x - 60 + n // 2) < 9 for n in range(4)]
    large = simulate(shape=(120, 120), raters=3, radius=45, modalities=0).masks
    assert dice(fuse([*small, *large]).labels, small[0]) > 0.85


@pytest.mark.parametrize("name", ["bluebird", "dog", "rte", "zencrowd"])
def test_real_votes_do_as_well_as_the_better_of_the_vote_and_dawid_skene(real_data, name):
    votes = read_votes(real_data / f"raters/crowd/{name}_label.csv")
    truth = read_truth(real_data / f"raters/crowd/{name}_truth.csv", votes)
    ours, *peers = (
        np.mean(fuse(votes, m).labels == truth) for m in ("auto", "vote", "dawid-skene")
    )
    assert ours >= max(peers) - 0.01
