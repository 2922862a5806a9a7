import attrs
import numpy as np
import pytest

import claret_thermometry as thermo
from claret_thermometry import Verdict
from claret_thermometry.bioheat import temperature
from tests.claret_thermometry.reference import judge

HEATING = thermo.Heating(3.5, 21)


def one_spot(peak, width, pixel=1.0, size=64, delay=0, noise=0.7):
    x, y = (np.mgrid[:size, :size] - size // 2) * pixel
    times = np.arange(10) * 3.5
    rise = temperature(
        np.hypot(x, y), times, HEATING.delayed(delay), thermo.TISSUES["muscle"], width
    )
    maps = 37 + rise * peak / rise.max() + noise * np.random.default_rng(0).normal(size=rise.shape)
    return thermo.Series(maps.transpose(1, 2, 0)[:, :, None], times, np.diag([pixel, pixel, 3, 1]))


def test_scenes_with_artifacts_lose_no_spot_and_gain_little():
    spots, false, undecided = zip(
        *(judge(thermo.simulate_scene(seed)) for seed in range(500, 512)), strict=True
    )
    assert Verdict.NOT_HEAT not in np.ravel(spots) and np.mean(np.equal(spots, Verdict.HEAT)) > 0.9
    assert np.mean(false) <= 30 and np.mean(undecided) <= 0.08


@pytest.mark.parametrize(("pixel", "size"), [(0.5, 128), (1, 33), (2, 64)])
@pytest.mark.parametrize(
    ("peak", "width", "delay"), [(4, 1.5, 0), (30, 5, 0), (12, 2, 6), (12, 2, -3)]
)
def test_a_spot_is_found_whatever_its_height_width_and_delay(pixel, size, peak, width, delay):
    (spot,) = thermo.analyze(
        one_spot(peak, width, pixel, size, delay), HEATING, target=(0, size // 2, 0)
    ).spots
    assert spot.distance_mm == pytest.approx(size // 2 * pixel, abs=1.1)
    assert spot.rise_c == pytest.approx(peak, abs=1.3 + 0.08 * peak)


def test_the_published_method_finds_the_planned_spot_and_hides_overheating():
    def center(peak):
        return thermo.analyze(one_spot(peak, 1.5), HEATING, paper=thermo.PaperMethod(10)).classes[
            32, 32, 0
        ]

    assert (center(10), center(35)) == (Verdict.HEAT, Verdict.NOT_HEAT)


def test_frames_one_at_a_time_show_heat_before_it_cools_and_end_like_the_whole():
    series, live = one_spot(12, 2), thermo.Sonication(HEATING, (1, 1, 3))
    seen = [live.add(series.celsius[..., n], time).classes for n, time in enumerate(series.times_s)]
    assert [classes[32, 32, 0] for classes in seen] == [Verdict.TOO_NOISY] * 3 + [Verdict.HEAT] * 7
    assert (seen[-1] == thermo.analyze(series, HEATING).classes).all()


def test_blank_noiseless_and_missing_pixels():
    assert not thermo.analyze(one_spot(0, 2, noise=0), HEATING).classes.any()
    series = one_spot(5, 2, noise=0)
    series.celsius[:10] = np.nan
    found = thermo.analyze(series, HEATING)
    assert len(found.spots) == 1 and (found.classes[:9] == Verdict.TOO_NOISY).all()


@pytest.mark.parametrize("scale", [0.3, 0.5])
def test_real_focus_edge_artifact_and_pasted_copy(real_data, scale):
    series = thermo.read_series(real_data / "thermometry/hifu_200w.nii.gz")
    pasted = series.celsius.copy()
    pasted[140:171, 100:131] += scale * (pasted[102:133, 120:151] - pasted[102:133, 120:151, :, :1])
    found = thermo.analyze(attrs.evolve(series, celsius=pasted), thermo.Heating(5, 65))
    assert np.array([(spot.x, spot.y) for spot in found.spots]) == pytest.approx(
        np.array([(117, 135), (155, 115)]), abs=1
    )
    assert Verdict.HEAT not in found.classes[190:215]
