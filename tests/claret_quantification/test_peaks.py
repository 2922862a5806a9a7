import itertools

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

import claret
from claret_mrsi import Scan
from claret_quantification import (
    METHODS,
    Flag,
    Ggmrf,
    Peak,
    PeakModel,
    convex_labeling,
    fit_peaks,
    neighbor_pairs,
    simulate_grid,
)

TIME = np.arange(512) * 1e-3


def line(ppm, width_hz=6, mhz=123.2):
    return np.exp((2j * np.pi * (4.65 - ppm) * mhz - np.pi * width_hz) * TIME)


def noisy(fid, noise, grid=(1, 1, 1), **settings):
    draws = np.random.default_rng(0).normal(0, noise, (*grid, 2 * len(TIME))).view(complex)
    return Scan(fid + draws, 1e-3, 123.2, **settings)


def errors(grid, found):
    return found.amplitudes[..., :3] - grid.amplitudes


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@given(
    st.integers(0, 999), st.sampled_from([(2, 3), (2, 2, 1), (5,)]), st.sampled_from([1, 1.5, 2])
)
def test_the_graph_cut_equals_brute_force(seed, shape, power):
    rng = np.random.default_rng(seed)
    first, second = neighbor_pairs(np.ones(shape, bool))
    sites, weight = np.prod(shape), rng.uniform(0.05, 1)
    costs = rng.normal(size=(sites, 4))

    def energy(labels):
        gaps = np.abs(labels[..., first] - labels[..., second]) ** power
        return costs[np.arange(sites), labels].sum(axis=-1) + weight * gaps.sum(axis=-1)

    least = energy(np.array(list(itertools.product(range(4), repeat=sites)))).min()
    assert energy(convex_labeling(costs, first, second, weight, power)) == pytest.approx(least)


def test_a_voigt_fit_and_its_bound_equal_scipys():
    def model(p):
        bell = np.exp(-((np.pi * TIME) ** 2) * p[4] / (4 * np.log(2)))
        return p[0] * np.exp(1j * p[1]) * line(p[2], p[3]) * bell

    scan = noisy(model([2, 1, 2.1, 5, 25]), 0.02)
    peer = least_squares(lambda p: (model(p) - scan.fids.ravel()).view(float), [2, 1, 2.1, 5, 25])
    bound = np.sqrt(np.linalg.inv(peer.jac.T @ peer.jac)[0, 0] * 2 * peer.cost / (1024 - 5))
    found = fit_peaks(scan, PeakModel({"A": Peak(2.01)}, skip_ms=0), remove_water=False)
    assert found.amplitude("A").item() == pytest.approx(peer.x[0], abs=0.1 * bound)
    assert found.sd("A").item() == pytest.approx(bound, rel=0.02)
    assert found.shift_ppm.item() == pytest.approx(0.09, abs=1e-3)
    assert found.phase_deg.item() == pytest.approx(57.3, abs=1)
    spectrum = np.fft.fft(model([2, 0, 4.65, 5, 25]), 10_000).real - 1
    width = np.sum(spectrum > spectrum.max() / 2) / 10
    assert found.linewidth_hz.item() == pytest.approx(width, rel=0.04)
    assert found.snr.item() == pytest.approx(spectrum.max() / (0.02 * 512**0.5), rel=0.15)


def test_multiplets_ties_and_free_phases():
    half = 3.5 / 123.2
    fid = line(2) + 0.5 * line(3) - line(1.3 - half) - line(1.3 + half) + 0.7j * line(3.6)
    peaks = {
        "A": Peak(2),
        "B": Peak(3, tied_to="A", ratio=0.5),
        "C": Peak(1.3, multiplet="doublet", j_hz=7),
        "D": Peak(3.6, phase="free"),
    }
    found = fit_peaks(noisy(fid, 1e-3, echo_time_ms=1e3 / 7), PeakModel(peaks))
    assert found.names == ("A", "C", "D")
    assert found.amplitudes.ravel() == pytest.approx([1, 2, 0.7], rel=0.01)


@pytest.mark.parametrize("mhz", [63.9, 123.2])
def test_the_default_nears_the_oracle_and_its_intervals_cover(mhz):
    for seed in range(3):
        grid = simulate_grid(snr=5, seed=seed, frequency_mhz=mhz, artifacts=mhz > 100)
        found = fit_peaks(grid.scan)
        assert rms(errors(grid, found)) < 1.15 * rms(grid.oracle - grid.amplitudes)
        sds = np.stack([found.sd(name) for name in ("Cho", "Cr", "NAA")], axis=-1)
        assert 0.9 < np.mean(np.abs(errors(grid, found)) < 1.96 * sds) < 0.98


def test_the_errors_of_ratios_match_their_scatter():
    found = fit_peaks(noisy(line(3.21) + line(3.03) + 2 * line(2.01), 0.15, (20, 20, 1)))
    ratio, sd = found.ratio("NAA", "Cr")
    assert ratio.mean() == pytest.approx(2, rel=0.02)
    assert ratio.std() == pytest.approx(sd.mean(), rel=0.15)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_most_voxels_in_3d(method):
    grid = simulate_grid((5, 4, 4), snr=20, seed=3, artifacts=False)
    assert np.median(np.abs(errors(grid, fit_peaks(grid.scan, method=method)))) < 0.03


def test_the_graph_cut_overrules_an_artifact():
    scan = noisy(line(3.21) + line(3.03) + line(2.01), 0.05, (3, 3, 1))
    scan.fids[1, 1, 0] += 3 * line(2.26)
    shifts = {
        m: fit_peaks(scan, method=m).shift_ppm[1, 1, 0] for m in ("single-voxel", "graph-cut")
    }
    assert shifts["single-voxel"] > 0.1 > abs(shifts["graph-cut"])


@pytest.mark.parametrize("power", [1.5, 2])
def test_the_ggmrf_smooths_the_shifts_but_no_amplitude(power):
    amplitudes = 1 + np.indices((6, 6, 1, 1)).sum(axis=0) % 2
    scan = noisy(amplitudes * (line(3.21) + line(3.03) + line(2.01)), 0.3, (6, 6, 1))
    plain, smooth = (fit_peaks(scan, method=m, ggmrf=Ggmrf(power=power)) for m in ("none", "ggmrf"))
    assert smooth.shift_ppm.std() < 0.7 * plain.shift_ppm.std()
    assert rms(smooth.amplitudes[..., :3] - amplitudes) < rms(
        plain.amplitudes[..., :3] - amplitudes
    )


def test_bad_voxels_are_flagged_and_leave_their_neighbors_alone():
    grid = simulate_grid((12, 12, 1), snr=8, artifacts=False)
    fids = grid.scan.fids.copy()
    fids[2, 2], fids[4, 4, 0, 9] = 0, np.nan
    fids[8] = noisy(0, 1e3, (12, 1)).fids
    before, after = fit_peaks(grid.scan), fit_peaks(attrs.evolve(grid.scan, fids=fids))
    assert after.flags[2, 2] == after.flags[4, 4] == Flag.EMPTY
    assert (after.flags[8] == Flag.NOISE).all() and after.ok.sum() == 130
    change = (after.amplitude("NAA") - before.amplitude("NAA")) / before.sd("NAA")
    assert rms(change[after.ok]) < 0.2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("noise", "flag"), [(0, Flag.EMPTY), (1, Flag.NOISE)])
def test_a_scan_of_nothing_has_no_usable_voxel(method, noise, flag):
    assert (fit_peaks(noisy(0, noise, (4, 4, 1)), method=method).flags == flag).all()


@pytest.mark.parametrize("echo_time_ms", [30, None])
def test_broad_signals_are_left_out_and_named(echo_time_ms):
    broad = sum(3 * line(ppm, 70) for ppm in (0.9, 1.4, 1.7, 2.05, 2.3, 3.0, 3.2, 3.8))
    fid = line(3.21) + line(3.03) + line(2.01) + broad
    found = fit_peaks(noisy(fid, 0.02, (4, 4, 1), echo_time_ms=echo_time_ms))
    assert found.amplitudes[..., :3].mean(axis=(0, 1, 2)) == pytest.approx(1, abs=0.08)
    assert "--basis" in found.notes[0]


def test_results_depend_on_neither_jobs_nor_scale():
    scan = simulate_grid((20, 16, 1), points=256).scan
    with claret.using(jobs=1):
        alone = fit_peaks(scan).amplitudes
    with claret.using(jobs=2):
        tiny = fit_peaks(attrs.evolve(scan, fids=scan.fids * np.float32(2.0**-60))).amplitudes
    assert np.array_equal(alone, tiny * 2.0**60)
