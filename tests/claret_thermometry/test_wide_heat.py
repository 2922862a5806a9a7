import attrs
import nibabel
import numpy as np
import pytest

import claret_thermometry as thermo
from tests.claret_thermometry.solver import errors, heated_slice


@pytest.mark.parametrize("seconds", [10, 120, 1800])
@pytest.mark.parametrize("width_mm", [1, 3, 10, 25])
@pytest.mark.parametrize(
    ("rise_c", "perfusion", "preset"), [(8, 0.0007, "liver"), (25, 0.012, "gel")]
)
def test_rise_and_dose_whatever_the_source_and_the_preset(
    width_mm, seconds, rise_c, perfusion, preset
):
    scene = heated_slice(width_mm, seconds, rise_c, perfusion, seed=width_mm + seconds, noise=0.3)
    rise, dose, spots = errors(*scene, tissue=thermo.TISSUES[preset])
    assert abs(rise) < 0.1 and abs(dose) < 0.25 and spots == 1


@pytest.mark.parametrize("shape", ["flat", "cusp"])
@pytest.mark.parametrize("width_mm", [3, 25])
def test_a_source_that_is_no_gaussian(shape, width_mm):
    assert abs(errors(*heated_slice(width_mm, 300, 20, shape=shape))[0]) < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_slow_wide_heat_in_a_head_with_artifacts(seed):
    scene = thermo.simulate_scene(seed, spots=1, size=200, frame_s=240, widths_mm=(15, 25))
    found = thermo.analyze(scene.series, scene.heating)
    x, y, peak, _ = scene.spots[0]
    assert found.classes[round(x), round(y), 0] == thermo.Verdict.HEAT
    assert found.spots[0].rise_c > 0.9 * peak - 0.3


def test_drift_alone_is_no_heat():
    series, heating, _ = heated_slice(25, 1800, 1e-9)
    assert not thermo.analyze(series, heating).spots


def test_a_reference_region_shows_heat_that_drift_could_mimic():
    series, heating, truth = heated_slice(25, 1800, 1e-9, size=24)
    course = np.interp(series.times_s, [heating.start_s, heating.end_s, 3000], [0, 6, 3])
    reference = np.zeros(truth.shape[:3], bool)
    reference[:4] = True
    celsius = series.celsius + ~reference[..., None] * course
    found = thermo.analyze(attrs.evolve(series, celsius=celsius), heating, reference=reference)
    assert found.celsius[4:8].mean(axis=(0, 1, 2)).max() == pytest.approx(43, abs=0.7)


def test_the_corrected_series_and_the_ablated_volume(cli, tmp_path):
    series, heating, truth = heated_slice(8, 600, 40)
    image = nibabel.Nifti1Image(series.celsius, series.affine)
    image.header["pixdim"][4] = series.times_s[1]
    nibabel.save(image, tmp_path / "s.nii")
    words = "--heating", heating.start_s, heating.end_s, "--no-report"
    found = cli.json("thermal", tmp_path / "s.nii", "-o", tmp_path / "out", *words)
    ablated = np.sum(thermo.cem43(truth, series.times_s) >= 240) * 2 * 2 * 5 / 1000
    assert found["volume_above_240_cem43_ml"] == pytest.approx(ablated, rel=0.05)
    corrected = nibabel.load(tmp_path / "out" / "temperature.nii.gz")
    assert np.std(corrected.get_fdata() - truth) < 0.55
    assert corrected.header["pixdim"][4] == pytest.approx(series.times_s[1])
