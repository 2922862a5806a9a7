"""The tumor map that needs no training."""

import attrs
import numpy as np
import pandas as pd
import pytest

import claret_mrsi as mrsi
from claret_quantification import (
    Flag,
    fit_peaks,
    fit_scan,
    index_overlay,
    leading_overlay,
    quantification_page,
    ratio_overlay,
    tumor_index,
)
from tests.claret_mrsi.real_grid import RealGrid, with_lesion
from tests.claret_quantification.test_real_faults import BRAIN, lines, scan_of

TUMOR, FAT = lines({3.21: 1.8, 3.03: 0.7, 2.01: 0.5}), 6 * lines({1.3: 1, 0.9: 0.2}, 20)


@pytest.fixture(scope="module")
def real_grid(real_data):
    return RealGrid.read(real_data)


@pytest.mark.parametrize("share", [0, 0.15, 0.4])
def test_planted_lesions_stand_out_of_a_real_grid(real_grid, share):
    scan, lesion = with_lesion(real_grid, share, seed=2)
    index = tumor_index(fit_scan(scan))
    assert (index.values[~lesion & np.isfinite(index.values)] > 2).mean() <= 0.06
    assert (index.values[lesion] > 2).sum() >= 0.95 * lesion.sum()
    assert not index.necrosis.any()


def test_a_large_lesion_with_a_soft_margin_does_not_pass_for_normal():
    rng, grade = (
        np.random.default_rng(0),
        np.linspace(-1, 1, 12).clip(0)[:, None, None, None] ** 0.5,
    )
    healthy = sum(rng.lognormal(0, 0.15, (12, 8, 1, 1)) * lines({p: a}) for p, a in BRAIN.items())
    index = tumor_index(fit_peaks(scan_of((1 - grade) * healthy + grade * TUMOR, (12, 8, 1))))
    assert (index.values[8:] > 2).all() and (index.values[:6] > 2).mean() < 0.1


def test_necrosis_is_part_of_the_lesion_and_the_scalp_is_not():
    fids = np.tile(FAT, (10, 10, 1, 1))
    fids[1:9, 1:9], fids[2:6, 2:6], fids[3:5, 3:5] = lines(BRAIN), TUMOR, FAT
    found = fit_peaks(scan_of(fids, (10, 10, 1)))
    overlay = index_overlay(found)
    assert np.argwhere(overlay.necrosis)[:, :2].tolist() == [[3, 3], [3, 4], [4, 3], [4, 4]]
    (lesion,) = overlay.lesions()
    assert (lesion.voxels, lesion.necrotic_voxels) == (16, 4)
    assert lesion.volume_ml == pytest.approx(16 * 1.5)
    assert overlay.colors[3, 3, 0].tolist() == list(mrsi.NECROSIS_COLOR)
    assert ratio_overlay(found, "Cho/NAA").values[2, 2, 0] == pytest.approx(3.6, rel=0.05)


def test_a_grid_that_is_nearly_all_tumor_says_so_and_shows_the_ratio():
    fids = np.tile(TUMOR, (6, 6, 1, 1))
    fids[0] = lines(BRAIN)
    found = fit_peaks(scan_of(fids, (6, 6, 1)))
    assert np.isnan(tumor_index(found).values).all()
    assert leading_overlay(found).title == "Cho/NAA"
    assert "too little normal tissue" in quantification_page(found).html()


def test_a_prostate_is_recognized_and_gets_its_own_ratio(cli, tmp_path):
    patient = mrsi.simulate_patient("prostate", 1, (10, 10, 1))
    mrsi.write_scan(patient.scan, tmp_path / "a.nii")
    cli("quantify", tmp_path / "a.nii", "-o", tmp_path / "out", "--no-report")
    table = pd.read_csv(tmp_path / "out/voxels.csv")
    sound = table[(table.flag == "ok") & (table.Cit > 3 * table.Cit_sd)]
    expected = (sound.Cho + sound.PA + sound.Cr) / sound.Cit
    assert len(sound) > 30 and sound["(Cho+Cr)/Cit"].tolist() == pytest.approx(expected, rel=1e-4)
    assert (tmp_path / "out/Cho+Cr_over_Cit.nii.gz").exists()


def test_spectra_for_display_are_aligned_and_phased():
    scan = scan_of(lines(BRAIN), (3, 1, 1))
    turned = (scan.fids + 30 * lines({4.65: 1})) * np.exp(1j * np.arange(1, 4)).reshape(3, 1, 1, 1)
    moved = mrsi.shift_spectra(turned, 0.17, scan.dwell_s, scan.frequency_mhz)
    spectra = mrsi.phased_spectra(attrs.evolve(scan, fids=moved))
    assert spectra.ppm[spectra.values.argmax(axis=-1)] == pytest.approx(2.01, abs=0.01)
    assert spectra.values.min() > -0.05 * spectra.values.max()


def test_noise_is_no_prostate():
    noise = np.random.default_rng(0).normal(size=(20, 1, 1, 1, 1024)).view(complex)
    assert {mrsi.organ_of(mrsi.Scan(fids, 1e-3, 123.2)) for fids in noise} == {"brain"}


def test_the_default_basis_fits_only_the_excited_box():
    patient = mrsi.simulate_patient(seed=1, grid=(8, 8, 1), points=256, echo_time_ms=30)
    found, excited = fit_scan(patient.scan), patient.scan.excited
    assert found.method == "basis" and (found.flags[~excited] == Flag.OUTSIDE).all()
    assert (np.isfinite(found.amplitude("NAA")) == excited).all()
    assert "Choline–NAA index" in quantification_page(found).html()
