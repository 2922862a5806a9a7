import shutil
from pathlib import Path

import attrs
import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import claret
import claret_mrsi as mrsi
from claret.report import new_figure

SMALL = {"grid": (10, 10, 1), "points": 256}
QUICK = ("--classifier", "ridge", "--no-report")


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return mrsi.simulate_cohort(
        tmp_path_factory.mktemp("secret-place") / "cohort", patients=8, **SMALL
    )


@pytest.fixture(scope="module")
def study(cli, cohort):
    cli("train", cohort, "-o", cohort.parent / "study.h5", *QUICK)
    return cohort.parent / "study.h5"


@pytest.fixture(scope="module")
def patient():
    return mrsi.simulate_patient(seed=77, **SMALL)


def oblique(degrees, steps, shape):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() @ steps
    affine[:3, 3] = -affine[:3, :3] @ (np.subtract(shape, 1) / 2)
    return affine


def test_the_class_is_learned_from_good_voxels_and_is_not_trivial(cohort, study):
    task = claret.Study.load(study).summary()["tasks"]["class"]
    labels = pd.concat(map(pd.read_csv, cohort.glob("*.labels.csv")))
    assert task["rows"] == ((labels.quality == "good") & (labels["class"] != "undecided")).sum()
    assert task["classes"] == ["healthy", "tumor"]
    assert 0.8 < task["classifiers"]["ridge"]["auc"] < 0.999
    assert task["set_aside"]["auc"] > 0.5
    assert b"secret-place" not in study.read_bytes()


def test_maps_have_the_scans_geometry(cli, study, patient, tmp_path):
    scan = mrsi.write_patient(patient, tmp_path, "sub-new", labeled=False)
    assert not cli.json("predict", study, scan, "-o", tmp_path / "out")["in_training_data"]
    table = pd.read_csv(tmp_path / "out/voxels.csv")
    for name in ("tumor", "quality", "p_healthy"):
        image = nibabel.load(tmp_path / f"out/{name}.nii.gz")
        np.testing.assert_allclose(image.affine, patient.scan.affine, atol=1e-4)
        np.testing.assert_allclose(
            image.get_fdata()[table.x, table.y, table.z], table[name], atol=1e-6
        )
    excited = patient.scan.excited
    assert np.corrcoef(table.tumor[excited.ravel()], patient.tumor_share[excited])[0, 1] > 0.5
    assert "not a medical device" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("steps", [np.diag([-9, 9, 12]), [[0, 9, 0], [-9, 0, 0], [0, 0, -12]]])
def test_a_lesion_at_the_front_right_is_drawn_at_the_top_left(study, tmp_path, steps):
    affine = oblique([12, -9, 25], np.array(steps), (13, 13, 1))
    lesion = affine[:3, :3] @ (np.linalg.solve(affine[:3, :3], [26, 30, 0]) * [1, 1, 0])
    anatomy = oblique(
        [-8, 14, -30], np.array([[0, -2.2, 0], [-2.2, 0, 0], [0, 0, 4]]), (96, 96, 40)
    )
    made = mrsi.simulate_patient(
        seed=3,
        grid=(13, 13, 1),
        points=256,
        affine=affine,
        anatomy_affine=anatomy,
        lesion_mm=lesion,
    )
    maps = mrsi.predict_scan(claret.Study.load(study), mrsi.write_patient(made, tmp_path, "sub-a"))
    with new_figure() as figure:
        axes, bare = figure.subplots(2)
        view = mrsi.draw_slice(axes, maps, 0)
        mrsi.draw_slice(bare, attrs.evolve(maps, empty=np.ones_like(maps.empty)), 0)
    colors, gray = (np.asarray(each.images[0].get_array(), int) for each in (axes, bare))
    gray = np.interp(
        gray[..., 0], [0, 255], np.nanpercentile(view.resample(maps.anatomy), [0.5, 99.5])
    )
    assert {text.get_text(): text.get_position()[0] < 0.1 for text in axes.texts}["R"]
    red = colors[..., 0] - colors[..., 1] > 50
    for mask in (red, (gray > 600) & view.paint(made.tumor_share[..., 0] > -1)):
        parts = ndimage.label(mask)[0]
        row, column = ndimage.center_of_mass(parts == np.bincount(parts[mask]).argmax())
        assert row < view.shape[0] / 2
        assert column < view.shape[1] / 2
        assert np.linalg.norm((view.to_world @ [column, row, 0, 1])[:3] - lesion) < 8


@pytest.mark.parametrize(
    ("change", "values"),
    [
        ({"echo_time_ms": 30}, ("30 ms", "135 ms")),
        ({"frequency_mhz": 63.9}, ("1.5 T", "2.9 T")),
        ({"nucleus": "31P"}, ("31P", "1H")),
    ],
)
def test_another_protocol_is_refused_unless_allowed(cli, study, patient, tmp_path, change, values):
    mrsi.write_scan(attrs.evolve(patient.scan, **change), scan := tmp_path / "a.nii")
    words = "predict", study, scan, "-o", tmp_path / "out", "--no-report"
    message = cli.error(*words)
    assert all(value in message for value in values)
    assert "may mislead" in cli(*words, "--allow-mismatch").output


def test_strange_voxels_are_colored_only_if_suspicious_and_empty_ones_never(
    study, patient, tmp_path
):
    fids = patient.scan.fids.copy()
    fids[0], fids[1, 0] = 0, np.nan
    fids[5] = np.exp((2j * np.pi * (4.65 - 2.6) * 123.2 - 20) * np.arange(256) * 1e-3)
    mrsi.write_scan(attrs.evolve(patient.scan, fids=fids), tmp_path / "a.nii")
    maps = mrsi.predict_scan(claret.Study.load(study), tmp_path / "a.nii")
    assert maps.unfamiliar[5, 1:-1].all()
    assert maps.unfamiliar.sum() <= 11
    assert (maps.decisions == "empty").sum() == 11
    assert (
        (maps.decisions == "outside") == (~patient.scan.excited & (np.abs(fids) > 0).any(-1))
    ).all()
    assert not maps.colors()[0, ..., 3].any()
    assert ((maps.colors()[5, ..., 3] > 0) == (maps.tumor[5] >= 0.5)).all()
    assert pd.DataFrame(maps.table()).notna().all(axis=None)


def test_a_renamed_training_scan_is_recognized(cohort, study, patient, tmp_path):
    loaded = claret.Study.load(study)
    shutil.copy(cohort / "sub-01_mrsi.nii.gz", tmp_path / "other.nii.gz")
    assert mrsi.predict_scan(loaded, tmp_path / "other.nii.gz").in_training
    assert mrsi.was_in_training(loaded, patient.scan, "SUB-02")
    assert not mrsi.was_in_training(loaded, patient.scan, "sub-99")


def test_anatomy_from_elsewhere_is_refused(cli, study, patient, tmp_path):
    scan = mrsi.write_patient(patient, tmp_path, "sub-new")
    far = nibabel.Nifti1Image(
        np.ones((4, 4, 4)), nibabel.affines.from_matvec(np.eye(3), [0, 0, 400])
    )
    nibabel.save(far, tmp_path / "far.nii")
    words = "predict", study, scan, "-o", tmp_path / "out", "--anatomy", tmp_path / "far.nii"
    assert "outside this image" in cli.error(*words)


@pytest.mark.parametrize("healthy", ["Healthy", "edema"])
def test_tumor_types_with_an_edited_suite_and_folds_by_site(cli, cohort, tmp_path, healthy):
    copy = shutil.copytree(cohort, tmp_path / "cohort")
    sheet = ["scan,patient,site"]
    for n, file in enumerate(sorted(copy.glob("*.labels.csv"))):
        text = file.read_text().replace("tumor", ["Glioma", "../Metastasis"][n % 2])
        file.write_text(text.replace("healthy", healthy))
        sheet.append(f"{file.name.split('.')[0]}.nii.gz,p{n},site{n // 2}")
    (copy / "cohort.csv").write_text("\n".join(sheet))
    (suite := tmp_path / "mine.toml").write_text(cli("suite", "brain").stdout.replace("101", "61"))
    cli("train", copy, "--suite", suite, "--fold-by", "site", "-o", tmp_path / "s.h5", *QUICK)
    assert set(claret.Study.load(tmp_path / "s.h5").folds("class").fold) == {
        f"site{n}" for n in range(4)
    }
    out = tmp_path / "out"
    cli(
        "predict",
        tmp_path / "s.h5",
        copy / "sub-01_mrsi.nii.gz",
        "-o",
        out,
        "--palette",
        "colorblind",
    )
    shares = [nibabel.load(file).get_fdata() for file in out.glob("p_*.nii.gz")]
    assert len(shares) == 3
    excited = mrsi.read_scan(copy / "sub-01_mrsi.nii.gz").excited
    np.testing.assert_allclose(sum(shares), excited, atol=1e-5)
    tumor, other = (
        nibabel.load(out / f"{n}.nii.gz").get_fdata() for n in ("tumor", f"p_{healthy.lower()}")
    )
    np.testing.assert_allclose(tumor, excited - other, atol=1e-5)


def test_the_prostate_demo_names_its_report(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("claret_quantification.demo._PATIENTS", 4)
    found = cli.json("demo", tmp_path / "demo", "--organ", "prostate")
    assert Path(found["report"]).exists()
    assert found["tasks"]["class"]["classifiers"]["ridge"]["auc"] > 0.7
