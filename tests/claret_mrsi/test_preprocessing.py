import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claret
import claret_mrsi as mrsi
from tests.claret_mrsi.peers import peer_water_removal

BRAIN = {3.21: 0.5, 3.03: 0.6, 2.01: 1.0}


def signal(lines, points=512, dwell_s=1e-3, shift=0.0):
    time = np.arange(points) * dwell_s
    rates = 2j * np.pi * (4.65 - np.array(list(lines)) - shift) * 123.2 - 20
    return np.array(list(lines.values())) @ np.exp(np.outer(rates, time))


def features(fids, dwell_s=1e-3):
    block = mrsi.Scan(np.array(fids)[:, None, None], dwell_s, 123.2).block()
    for step in claret.load_suite("brain").preprocessors:
        block = step.transform(block)
    return block.values


@pytest.mark.parametrize("points", [301, 512])
def test_water_removal_agrees_with_hlsvdpropy(points):
    fids = mrsi.simulate_patient(grid=(4, 3, 1), points=points).scan.fids.reshape(-1, points)
    peer = np.array([peer_water_removal(fid, 1e-3, 123.2) for fid in fids])
    errors = np.linalg.norm(mrsi.remove_water(fids, 1e-3, 123.2) - peer, axis=1)
    assert (errors < 1e-3 * np.linalg.norm(peer, axis=1)).all()


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("water", "scale"), [(0, 1), (30, 1e-20), (1000, 1e20)])
def test_water_goes_and_lactate_stays(water, scale, exact):
    lines = BRAIN | {1.32: 0.4}
    fid = scale * signal(lines | {4.7: water, 4.58: water / 3})
    cleaned = mrsi.remove_water(fid, 1e-3, 123.2, exact=exact)
    np.testing.assert_allclose(cleaned / scale, signal(lines), atol=2e-3)


def test_the_suites_remove_water_that_lies_beside_its_band():
    clean, wet = features([signal(BRAIN), signal(BRAIN | {4.65: 40, 4.05: 30})])
    assert np.abs(wet - clean).sum() < 0.01


def test_zero_filling_leaves_the_features_as_they_are():
    fids = mrsi.simulate_patient(seed=3, grid=(8, 8, 1), points=256).scan.fids.reshape(-1, 256)
    filled = np.pad(fids, [(0, 0), (0, 768)])
    assert np.abs(features(filled) - features(fids)).sum(axis=1).max() < 1e-3


def test_a_start_that_wraps_around_leaves_the_features_as_they_are(real_data):
    scan = mrsi.read_scan(real_data / "mrs/vendor/siemens_te30.IMA")
    whole, sound = (features(scan.fids[0, 0, :, :end], scan.dwell_s) for end in (None, 800))
    assert np.abs(whole - sound).sum() < 0.05


def test_leaving_out_the_noise_components_removes_water_as_well():
    rng = np.random.default_rng(0)
    truth = signal(BRAIN) + rng.normal(0, 0.1, (40, 1024)).view(complex)
    fids = truth + 10 ** rng.uniform(0, 3, (40, 1)) * signal({4.66: 1, 4.6: 0.3})
    exact, quick = (
        np.linalg.norm(mrsi.remove_water(fids, 1e-3, 123.2, exact=exact) - truth, axis=1)
        for exact in (True, False)
    )
    assert np.mean(quick) < 1.1 * np.mean(exact)
    assert max(quick) < 0.3 * np.linalg.norm(signal(BRAIN))


def test_water_removal_does_not_depend_on_the_jobs():
    fids = mrsi.simulate_patient(grid=(10, 8, 1)).scan.fids
    with claret.using(jobs=1):
        serial = mrsi.remove_water(fids, 1e-3, 123.2, exact=False)
    np.testing.assert_array_equal(serial, mrsi.remove_water(fids, 1e-3, 123.2, exact=False))


@given(st.floats(-0.2, 0.2), st.floats(0, 1), st.floats(0.3, 2))
def test_alignment_finds_the_shift_with_or_without_naa(shift, naa, choline):
    fid = signal({3.21: choline, 3.03: 0.4, 2.01: naa}, shift=shift)
    assert mrsi.estimate_shifts(fid, 1e-3, 123.2) == pytest.approx(shift, abs=0.01)
    assert mrsi.estimate_shifts(mrsi.align(fid, 1e-3, 123.2), 1e-3, 123.2) == pytest.approx(
        0, abs=0.01
    )


def test_neighbors_tell_a_lone_choline_peak_from_creatine():
    fids = np.array([signal(lines, shift=-0.15) for lines in (BRAIN, {3.21: 1}, BRAIN)])
    np.testing.assert_allclose(mrsi.estimate_shifts(fids, 1e-3, 123.2), -0.15, atol=0.01)


def test_alignment_leaves_the_challenge_tumors_in_place(real_data):
    for number in range(24, 29):
        scan = mrsi.read_scan(real_data / f"mrs/challenge2016/dataset{number}.RAW", 250e-6, 123.22)
        cleaned = mrsi.remove_water(scan.fids, 250e-6, 123.22)
        assert abs(mrsi.estimate_shifts(cleaned, 250e-6, 123.22).item()) < 0.02


@pytest.mark.parametrize(("points", "dwell_s"), [(1024, 5e-4), (2048, 2.5e-4), (400, 833e-6)])
def test_other_dwell_times_and_lengths_land_on_the_same_features(points, dwell_s):
    lines = BRAIN | {4.65: 40}
    other = features([7j * signal(lines, points, dwell_s, shift=0.1)], dwell_s)
    assert np.abs(other - features([signal(lines)])).sum() < 0.04


def test_empty_and_degenerate_voxels_give_finite_features():
    fids = [np.zeros(512), np.full(512, np.nan), np.ones(512), np.eye(512)[0], np.eye(512)[-1]]
    found = features([*fids, signal(BRAIN)])
    assert np.isfinite(found).all()
    assert not found[:2].any()
    assert found[-1].sum() == pytest.approx(1)


def test_rebinning_reproduces_a_straight_line():
    axis = np.linspace(0, 5, 777)
    block = attrs.evolve(claret.Block(2 + axis[None]), axis=axis, axis_unit="ppm")
    binned = mrsi.Rebinning().transform(block)
    np.testing.assert_allclose(binned.values[0], 2 + binned.axis, atol=1e-4)


@pytest.mark.parametrize("step", claret.load_suite("brain").preprocessors, ids=repr)
def test_each_step_keeps_the_contract(cli, step):
    assert step.registered_name() in cli("plugins", "check", step.registered_name()).output
