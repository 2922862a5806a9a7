"""What real scans bring: macromolecules, absent peaks, an excited box and wrong references."""

import attrs
import numpy as np
import pandas as pd
import pytest

from claret import InputError
from claret.report import new_figure
from claret_mrsi import Scan, read_scan, write_scan
from claret_quantification import Flag, fit_basis, fit_peaks, read_basis, scale_to_water
from claret_quantification.report import _draw_maps
from tests.simulation import basis_text, metabolite

BRAIN = {3.21: 0.9, 3.03: 1.0, 2.01: 1.8}
AFFINE = np.diag([10.0, 10, 15, 1])


def lines(peaks, width_hz=5, mhz=123.2):
    time = np.arange(512) * 0.1232 / mhz
    rates = 2j * np.pi * (4.65 - np.array(list(peaks))) * mhz - np.pi * width_hz
    return np.array(list(peaks.values())) @ np.exp(np.outer(rates, time))


def scan_of(fids, grid=(1, 1, 1), mhz=123.2, echo=135, **more):
    noise = np.random.default_rng(0).normal(0, 0.02, (*grid, 1024)).view(complex)
    return Scan(fids + noise, 0.1232 / mhz, mhz, echo_time_ms=echo, affine=AFFINE, **more)


def test_a_ratio_does_not_change_with_water():
    found = fit_peaks(scan_of(lines(BRAIN)))
    scaled = scale_to_water(found, scan_of(lines({4.65: 3000})))
    assert scaled.ratio("Cho", "Cr")[0].item() == pytest.approx(0.9, abs=0.02)
    assert scaled.amplitude("Cr").item() == pytest.approx(2 * 35_880 / 3000 / 3, rel=0.02)


@pytest.mark.parametrize(
    ("peaks", "change", "cause"),
    [
        ({4.65: 3000}, {"echo_time_ms": 30}, "echo time"),
        ({4.65: 3000}, {"affine": AFFINE + 40 * np.eye(4, k=3)}, "40.0 R"),
        ({4.65: 3000}, {"affine": np.diag([20.0, 20, 20, 1])}, "20 × 20 × 20"),
        (BRAIN, {}, "holds no water"),
        (BRAIN | {4.65: 40}, {}, "must be unsuppressed"),
    ],
)
def test_a_wrong_water_reference_is_refused(peaks, change, cause):
    with pytest.raises(InputError, match=cause):
        scale_to_water(
            fit_peaks(scan_of(lines(BRAIN))), attrs.evolve(scan_of(lines(peaks)), **change)
        )


@pytest.mark.parametrize("shift", [0, -0.19, 0.25])
def test_a_tumor_at_7_t_keeps_its_choline(shift):
    tumor = {ppm + shift: size for ppm, size in {3.21: 1, 3.03: 0.3, 3.42: 0.35, 3.92: 0.2}.items()}
    found = fit_peaks(scan_of(lines(tumor, 28, 300), mhz=300, echo=20))
    assert found.ok.all()
    assert found.amplitudes.ravel()[:2] == pytest.approx([1, 0.3], abs=0.1)


def test_a_tall_peak_that_the_model_lacks_is_no_good_fit():
    found = fit_peaks(scan_of(lines(BRAIN | {2.82: 3}), echo=30))
    assert found.flags.item() == Flag.MISFIT


@pytest.mark.parametrize("lipid", [0, 10])
def test_macromolecules_are_not_lipid(lipid):
    broad = lines({0.9: 1.2, 1.22: 0.5, 1.42: 1, 1.68: 0.7, 2.05: 1.5, 2.28: 0.8}, 22)
    fat = lipid * lines({1.3: 1, 0.9: 0.2}, 20)
    found = fit_peaks(scan_of(lines(BRAIN) + broad + fat, echo=30))
    assert found.amplitude("Lip").item() == pytest.approx(lipid, abs=0.6, rel=0.25)


def test_a_real_healthy_grid_has_little_lipid_and_says_that_its_echo_is_unknown(real_data):
    found = fit_peaks(read_scan(real_data / "mrs_more/grid/brain_3t.nii.gz"))
    assert found.ok.sum() > 230
    assert np.mean(found.ratio("Lip", "Cr")[0][found.ok] < 5) >= 0.9
    assert "--echo-time" in found.notes[-1]


@pytest.mark.parametrize("stated", [True, False])
def test_voxels_outside_the_excited_box_are_not_ok_but_necrosis_is(stated):
    level = np.pad(np.ones((4, 4)), 2, constant_values=0.05)[..., None]
    box = level == 1
    level[3, 3] = 0.05
    voi = np.array([[40.0, 0, 0, 35], [0, 40, 0, 35], [0, 0, 15, 0], [0, 0, 0, 1]])
    found = fit_peaks(
        scan_of(level[..., None] * lines(BRAIN), (8, 8, 1), voi=voi if stated else None)
    )
    assert (found.flags == np.where(box, Flag.OK, Flag.OUTSIDE)).all()


def test_without_naa_the_ratio_is_a_bound_and_is_drawn_at_the_patients_side(cli, tmp_path):
    fids = np.tile(lines(BRAIN), (4, 4, 1, 1))
    fids[3, 3] = lines({3.21: 2, 3.03: 0.5})  # at the right front
    write_scan(scan := scan_of(fids, (4, 4, 1)), tmp_path / "a.nii")
    cli("quantify", tmp_path / "a.nii", "-o", tmp_path / "out", "--no-report")
    table = pd.read_csv(tmp_path / "out/voxels.csv")
    assert table["Cho/NAA_is_bound"].tolist() == [0] * 15 + [1]
    assert 20 < table["Cho/NAA"][15] < np.inf
    with new_figure() as figure:
        _draw_maps(figure, fit_peaks(scan), 0)
    choline = figure.axes[0]
    assert [text.get_text() for text in choline.texts] == list("RLAP")
    red = choline.images[0].get_array()[..., 0]
    assert red[60, 60] > 200 > red[-60, -60]


def test_a_basis_fit_follows_each_metabolites_width_and_the_sets_conc(tmp_path):
    text = basis_text().replace("METABO", "CONC = 1, METABO")
    (tmp_path / "a.BASIS").write_text(text)
    (tmp_path / "b.BASIS").write_text(text.replace("CONC = 1", "CONC = 2"))
    time, truth = np.arange(512) * 1e-3, {"Cr": (8, 0), "NAA": (12, -1.5), "PCh": (2, 3)}
    fid = sum(
        mm * metabolite(n, time) * np.exp(-np.pi * (4 + hz) * time) for n, (mm, hz) in truth.items()
    )
    one, two = (
        fit_basis(scan_of(fid / 20, echo=None), read_basis(tmp_path / f"{n}.BASIS")) for n in "ab"
    )
    assert one.ratio("NAA", "Cr")[0].item() == pytest.approx(1.5, rel=0.03)
    assert one.ratio("GPC+PCh", "Cr")[0].item() == pytest.approx(0.25, rel=0.05)
    assert two.amplitude("NAA") == pytest.approx(2 * one.amplitude("NAA"), rel=0.01)
