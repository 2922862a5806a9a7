"""The main job on real spectra, and what the tumor map counts."""

import attrs
import numpy as np
import pytest

import claret
import claret_mrsi as mrsi
from tests.claret_mrsi.real_grid import SINGLE_VOXELS, RealGrid, called_tumor, features


@pytest.fixture(scope="module")
def grid(real_data):
    return RealGrid.read(real_data)


@pytest.fixture(scope="module")
def study(grid, tmp_path_factory):
    cohort = grid.cohort(tmp_path_factory.mktemp("real"), half=0, patients=6)
    return claret.load_suite("brain").only(["ridge"]).run(cohort)


@pytest.mark.parametrize("ringing", [0, 300])
def test_lesions_are_found_in_the_other_half_of_a_real_grid(study, grid, tmp_path, ringing):
    lesion, healthy, _ = called_tumor(study, grid, 1, tmp_path, ringing, seeds=[100, 101])
    assert lesion >= 0.9
    assert healthy <= 0.05


def test_another_echo_time_is_noticed_though_no_header_states_it(study, grid, tmp_path):
    mrsi.write_scan(grid.long_echo(), path := tmp_path / "a.nii")
    with pytest.raises(claret.InputError, match="longer echo time"):
        mrsi.predict_scan(study, path)
    assert (mrsi.predict_scan(study, path, allow_mismatch=True).decisions == "unfamiliar").all()


def test_other_peoples_healthy_voxels_are_alike_and_healthy(real_data, study, grid):
    usual = np.median(features(grid.scan).values, axis=0)
    for name in SINGLE_VOXELS[:3]:
        assert np.corrcoef(features(mrsi.read_scan(real_data / name)).values[0], usual)[0, 1] > 0.93
        assert mrsi.predict_scan(study, real_data / name).tumor.item() < 0.5


@pytest.mark.parametrize("mhz", [63.9, 123.2, 297.2])
def test_alignment_holds_without_naa_at_any_field(mhz):
    time, shifts = np.arange(1024) * 0.12 / mhz, np.linspace(-0.25, 0.25, 11)
    ppm, sizes = np.array([[3.21, 3.03, 3.92, 3.55, 1.3], [1, 0.3, 0.2, 0.2, 0.5]])
    fid = sizes @ np.exp(np.outer(2j * np.pi * (4.65 - ppm) * mhz - np.pi * 0.06 * mhz, time))
    noise = np.random.default_rng(0).normal(0, 0.03, 2048).view(complex)
    for shift in shifts:
        moved = mrsi.shift_spectra(fid, shift, time[1], mhz) + noise
        block = mrsi.WaterRemoval().transform(
            mrsi.Scan(moved[None, None, None], time[1], mhz).block()
        )
        assert mrsi.estimate_shifts(block.values[0], time[1], mhz) == pytest.approx(shift, abs=0.02)


@pytest.mark.parametrize(
    ("names", "role"),
    [
        (["Tumour", "Glioblastoma", "non-enhancing tumor", "metastasis", "Gleason 7"], True),
        (["normal brain", "Oedema", "peritumoral edema", "non-tumor", "no_tumour"], False),
        (["necrosis", "hematoma", "tumor and edema", "tumor?", "class A", "abnormal"], None),
    ],
)
def test_a_classs_role_is_read_from_its_name(names, role):
    assert [mrsi.is_tumor(name) for name in names] == [role] * len(names)


def test_training_asks_about_an_unclear_class_and_the_map_counts_only_tumor(cli, tmp_path):
    cohort = mrsi.simulate_cohort(tmp_path / "c", patients=6, grid=(10, 10, 1), points=128)
    for file in sorted(cohort.glob("*.labels.csv"))[:3]:
        file.write_text(file.read_text().replace("healthy", "rest"))
    words = "train", cohort, "-o", tmp_path / "s.h5", "--classifier", "ridge", "--no-report"
    assert '--not-tumor "rest"' in cli.error(*words)
    cli(*words, "--not-tumor", "Rest")
    maps = mrsi.predict_scan(claret.Study.load(tmp_path / "s.h5"), cohort / "sub-01_mrsi.nii.gz")
    np.testing.assert_allclose(maps.tumor, maps.classes["tumor"])
    hidden = attrs.evolve(maps, unfamiliar=~maps.empty)
    assert ((hidden.trust >= 0.5) == (maps.tumor >= 0.5)).all()


@pytest.mark.parametrize("name", ["sub-1_labels.csv", "sub-1.labels.csv.txt", "sub-1.csv"])
def test_a_misnamed_label_file_is_named(cli, tmp_path, name):
    mrsi.write_scan(mrsi.Scan(np.ones((1, 1, 1, 32), complex), 1e-3, 123), tmp_path / "c/sub-1.nii")
    (tmp_path / "c" / name).write_text("x,y,z,class\n0,0,0,tumor\n")
    assert name in cli.error("train", tmp_path / "c", "-o", tmp_path / "s.h5")
