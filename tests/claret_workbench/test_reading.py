"""What is shown is true."""

import io
import shutil

import attrs
import nibabel
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy.spatial.transform import Rotation

import claret
import claret_mrsi as mrsi
import claret_quantification as quantification
from tests.claret_workbench.server import SMALL, click, saved_file, says, shown, tap

HERE = (5, 6, 1)


def pixels(page, canvas):
    return np.array(Image.open(io.BytesIO(page.locator(canvas).screenshot())).convert("RGB"), int)


@pytest.fixture(scope="module")
def studies(tmp_path_factory, patients):
    """Of two classes; and of three, with half of the tumor called metastasis."""
    folder = tmp_path_factory.mktemp("cohort")
    suite = claret.io.read_toml(claret.suite_path("brain")) | {"classifiers": ["ridge"]}
    for name, other in (("two", "tumor"), ("three", "metastasis")):
        for number, patient in enumerate(patients[:4]):
            mrsi.write_scan(patient.scan, folder / f"sub-{number}.nii")
            labels = {
                voxel: attrs.evolve(label, class_name=other)
                if label.class_name == "tumor" and voxel[0] % 2
                else label
                for voxel, label in patient.labels.items()
            }
            mrsi.write_labels(labels, folder / f"sub-{number}.labels.csv")
        claret.suite_from(suite).run(claret.open_data(folder)).save(folder / f"{name}.h5")
    return folder


def test_the_peaks_of_a_shifted_and_turned_scan_stand_under_their_names(bench, folder):
    time = np.arange(512) * 1e-3
    lines = {3.21: 0.5, 3.03: 0.7, 2.01: 1}
    fid = sum(
        size * np.exp((2j * np.pi * (mrsi.WATER_PPM - ppm - 0.17) * 123.2 - 12) * time)
        for ppm, size in lines.items()
    )
    fids = np.zeros((48, 48, 1, 512), np.complex64)
    fids[10:40, 10:40] = fid * np.exp(2.2j)
    mrsi.write_scan(mrsi.Scan(fids, 1e-3, 123.2), folder / "a.nii")
    page = bench.open()
    white = pixels(page, "#spectrum")[24:-26].min(axis=2) > 150
    heights = np.where(white.any(axis=0), len(white) - white.argmax(axis=0), 0)
    ppm = np.interp(np.arange(len(heights)), [12, len(heights) - 12], [4.1, 0.6])
    for place, size in lines.items():
        near = np.abs(ppm - place) < 0.08
        assert ppm[near][heights[near].argmax()] == pytest.approx(place, abs=0.02)
        assert heights[near].max() / heights.max() == pytest.approx(size, abs=0.1)
    says(page, "#lacking", "No anatomy")
    says(page, "#in-view", "16 × 16 of 48 × 48")
    tap(page, "+")
    says(page, "#in-view", "11 × 11")
    page.locator("#mosaic").click(position={"x": 10, "y": 10})
    says(page, "#voxel", "Voxel 20, 20, 0")
    tap(page, "ArrowLeft")
    page.locator("#mosaic").click(position={"x": 10, "y": 10})
    says(page, "#voxel", "Voxel 19, 20, 0")


def test_a_click_lands_on_the_right_voxel_of_an_oblique_scan(bench, folder):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("zx", [115, 14], degrees=True).as_matrix() * [-9, 7, 12]
    affine[:3, 3] = affine[:3, :3] @ [-4.5, -5.5, -1]
    mrsi.write_scan(mrsi.simulate_patient(affine=affine, **SMALL).scan, folder / "sub-1.nii")
    world = np.indices((100, 100, 60)).transpose(1, 2, 3, 0) * [-2, 2, 2] + [100, -100, -60]
    marker = np.linalg.norm(world - (affine @ [2, 9, 1, 1])[:3], axis=-1) < 3.5
    placed = np.array([[-2, 0, 0, 100], [0, 2, 0, -100], [0, 0, 2, -60], [0, 0, 0, 1]], float)
    nibabel.save(nibabel.Nifti1Image(marker.astype("f4"), placed), folder / "sub-1_T2w.nii.gz")
    page = bench.open()
    picture = pixels(page, "#anatomy")
    y, x = np.argwhere(picture[30:-30, 30:-30].min(axis=2) > 200).mean(axis=0) + 30
    page.locator("#anatomy").click(position={"x": x, "y": y})
    expect(page.locator("#voxel")).to_have_text("Voxel 2, 9, 1")
    right_of_the_patient = (affine @ [2, 9, 1, 1])[0] > 0
    assert (x < picture.shape[1] / 2) == right_of_the_patient


def test_the_map_follows_the_study_and_the_scan(bench, folder, studies, patients, tmp_path):
    fids = patients[4].scan.fids.copy()
    fids[5, 6, 0] = 0
    mrsi.write_scan(attrs.evolve(patients[4].scan, fids=fids), path := folder / "a.nii")
    (folder / "b.nii.gz").write_bytes(b"damaged")
    shutil.copy(studies / "two.h5", folder / "study.h5")
    page = bench.open()
    click(page, "3 Read")
    says(page, "#legend", "healthy 0%100% tumor.")
    red, green, _ = np.moveaxis(pixels(page, "#anatomy"), 2, 0)
    assert (green > red + 50).mean() > 0.02
    tap(page, "PageDown")
    expect(page.locator("#answer")).to_have_text("No signal in this voxel")

    shutil.copy(studies / "three.h5", tmp_path / "new.h5")
    (tmp_path / "new.h5").replace(folder / "study.h5")
    says(page, "#legend", "healthy 0%100% metastasis, tumor.")
    maps = mrsi.predict_scan(claret.Study.load(folder / "study.h5"), path)
    sureness = np.where(maps.trust >= 0.5, np.max(list(maps.classes.values()), axis=0), 1)
    voxel = np.unravel_index(sureness.argmin(), sureness.shape)
    tap(page, "l")
    expect(page.locator("#voxel")).to_have_text("Voxel {}, {}, {}".format(*voxel))
    says(page, "#answer", f"Tumor probability {maps.tumor[voxel]:.0%} · likeliest class")
    assert page.inner_text("#answer").count("%") == 2  # the other is the quality
    saved = nibabel.load(saved_file(page, "NIfTI", tmp_path / "map.nii.gz"))
    np.testing.assert_array_equal(saved.dataobj, maps.tumor)

    click(page, "b", "#scans li:last-child")
    says(page, "main", "b.nii.gz: cannot be read")
    assert "%" not in page.inner_text("main")
    assert "(" not in page.inner_text("main")


def test_a_scan_that_the_study_refuses_gets_the_index(bench, folder, studies, patients, tmp_path):
    scan = attrs.evolve(patients[4].scan, echo_time_ms=288)
    mrsi.write_scan(scan, folder / "a.nii")
    found = quantification.fit_scan(mrsi.read_scan(folder / "a.nii"))
    page = bench.open()
    click(page, "3 Read")
    index = f"Choline–NAA index {quantification.tumor_index(found).values[HERE]:.3g}"
    expect(page.locator("#answer")).to_have_text(index)
    shutil.copy(studies / "two.h5", folder / "study.h5")
    says(page, "#refusal", "the echo time is 288 ms, but 135 ms in the training data")
    expect(page.locator("#answer")).to_have_text(index)
    assert "--" not in page.inner_text("body")
    click(page, "Map it anyway")
    says(page, "#notes", "This map may mislead")

    for title, values in (
        ("Cho", np.where(found.ok, found.amplitude("Cho"), 0)),
        ("Cho/NAA", found.ratio("Cho", "NAA")[0]),
    ):
        page.select_option("#layer", title)
        says(page, "#answer", f" {values[HERE]:.3g}")
        saved = nibabel.load(saved_file(page, "NIfTI", tmp_path / "map.nii.gz"))
        np.testing.assert_allclose(saved.dataobj, np.nan_to_num(values), rtol=1e-4)
    says(page, "#legend", "02 or more")
    shown(page)
