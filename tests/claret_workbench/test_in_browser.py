import io
import shutil

import nibabel
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy.spatial.transform import Rotation

import claret
import claret_mrsi as mrsi
from claret_mrsi import Label
from tests.claret_workbench.server import open_page, press, serving

SMALL = {"grid": (10, 12, 2), "points": 256}
NAME = "sub-00 <img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = mrsi.simulate_cohort(tmp_path_factory.mktemp("bench") / "März", patients=6, **SMALL)
    mrsi.write_patient(mrsi.simulate_patient(seed=9, **SMALL), folder, NAME, labeled=False)
    (folder / "sub-99_mrsi.nii.gz").write_bytes(b"damaged")
    shutil.copy(folder / "sub-01_mrsi.labels.csv", folder / "sub-99_mrsi.labels.csv")
    return folder


@pytest.fixture(scope="module")
def server(cohort):
    with serving(cohort) as process:
        yield process


@pytest.fixture
def labels(cohort):
    path = cohort / f"{NAME}_mrsi.labels.csv"
    yield path
    path.unlink(missing_ok=True)


def test_from_labeling_through_training_to_the_overlay(browser, server, cohort, labels, tmp_path):
    page = open_page(browser, server)
    expect(page.locator("#scans li").first).to_contain_text(NAME)
    expect(page.locator("#scans li").last).to_contain_text("cannot be read")
    press(page, "g", "t", "ArrowRight", "p", "h", "z")
    page.keyboard.press("Enter")
    page.keyboard.type("<b>=1+1</b>, ghost")
    press(page, "Enter")
    found = mrsi.read_labels(labels)
    assert found.pop((5, 6, 1)) == Label("good", "tumor")
    assert list(found.values()) == [Label("poor", "", "<b>=1+1</b>, ghost")]

    box = page.locator("#mosaic").bounding_box()
    page.mouse.move(box["x"] + 8, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] + 0.125 * box["height"])
    page.mouse.up()
    press(page, "n")
    expect(page.locator("#scans li").first).to_contain_text("8 of 240 labeled")
    labels.unlink()

    page.click("text=2 Train")
    page.click("#train")
    page.click("#cancel")
    expect(page.locator("#stage")).to_contain_text("Canceled")
    assert not (cohort / "study.h5").exists()
    page.click("summary")
    page.fill("[name='knn.k']", "5, 9")
    page.click("#train")
    expect(page.frame_locator("#report").locator("h2").first).to_contain_text("For “")
    expect(page.locator("#stage")).to_contain_text("cannot be opened: sub-99_mrsi")
    study = claret.Study.load(cohort / "study.h5")
    assert study.task("class").classifiers["knn"].tuning.candidates == ({"k": 5}, {"k": 9})

    maps = mrsi.predict_scan(study, cohort / f"{NAME}_mrsi.nii.gz")
    doubt = np.where(maps.trust >= 0.5, np.abs(maps.tumor - 0.5), 1)
    voxel = np.unravel_index(doubt.argmin(), doubt.shape)
    page = open_page(browser, server)
    page.click("text=3 Read")
    expect(page.locator("#answer")).to_contain_text("good quality")
    page.keyboard.press("l")
    expect(page.locator("#voxel")).to_have_text("Voxel {}, {}, {}".format(*voxel))
    expect(page.locator("#answer")).to_contain_text(f"Tumor probability {maps.tumor[voxel]:.0%}")
    expect(page.locator("#notes")).not_to_contain_text("in the training data")
    red, green, _ = np.moveaxis(
        np.array(Image.open(io.BytesIO(page.locator("#anatomy").screenshot())).convert("RGB"), int),
        2,
        0,
    )
    assert (green > red + 50).mean() > 0.02
    with page.expect_download() as download:
        page.click("text=Tumor NIfTI")
    download.value.save_as(tmp_path / "t.nii.gz")
    np.testing.assert_array_equal(nibabel.load(tmp_path / "t.nii.gz").dataobj, maps.tumor)
    page.click("#scans li:nth-child(2) button")
    expect(page.locator("#notes")).to_contain_text("This patient was in the training data")
    assert not page.faults


def test_two_tabs_and_outside_edits_never_overwrite_each_other(browser, server, labels):
    one, other = open_page(browser, server), open_page(browser, server)
    labels.write_text("x;y;z;quality;class;rater\n0;0;0;Good;Tumour;AB\n")
    press(one, "t")
    other.keyboard.press("h")
    expect(other.locator("#problem")).to_contain_text("was changed elsewhere")
    assert mrsi.read_labels(labels) == {
        (0, 0, 0): Label("good", "tumor"),
        (5, 6, 1): Label("", "tumor"),
    }
    assert "0,0,0,good,tumor,,AB" in labels.read_text()
    press(other, "h")
    assert mrsi.read_labels(labels)[5, 6, 1].class_name == "healthy"


def test_a_click_lands_on_the_right_voxel_of_an_oblique_scan(browser, tmp_path):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("zx", [115, 14], degrees=True).as_matrix() * [-9, 7, 12]
    affine[:3, 3] = affine[:3, :3] @ [-4.5, -5.5, -1]
    patient = mrsi.simulate_patient(affine=affine, **SMALL)
    mrsi.write_patient(patient, tmp_path, "sub-1", labeled=False)
    world = np.indices((100, 100, 60)).transpose(1, 2, 3, 0) * [-2, 2, 2] + [100, -100, -60]
    marker = np.linalg.norm(world - (affine @ [2, 9, 1, 1])[:3], axis=-1) < 3.5
    placed = np.array([[-2, 0, 0, 100], [0, 2, 0, -100], [0, 0, 2, -60], [0, 0, 0, 1]], float)
    nibabel.save(nibabel.Nifti1Image(marker.astype("f4"), placed), tmp_path / "sub-1_T2w.nii.gz")
    with serving(tmp_path) as server:
        page = open_page(browser, server)
        canvas = page.locator("#anatomy")
        picture = np.array(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"))
        y, x = np.argwhere(picture[30:-30, 30:-30].min(axis=2) > 200).mean(axis=0) + 30
        canvas.click(position={"x": x, "y": y})
        expect(page.locator("#voxel")).to_have_text("Voxel 2, 9, 1")
        right_of_the_patient = (affine @ [2, 9, 1, 1])[0] > 0
        assert (x < picture.shape[1] / 2) == right_of_the_patient


def test_killing_the_server_loses_no_confirmed_label(browser, cohort, tmp_path):
    shutil.copy(cohort / f"{NAME}_mrsi.nii.gz", tmp_path / "sub-1.nii.gz")
    with serving(tmp_path) as server:
        page = open_page(browser, server)
        press(page, "g", "ArrowUp", "g", "ArrowUp", "g")
        for key in ["ArrowLeft", "p"] * 4:
            page.keyboard.press(key)
        server.kill()
        page.keyboard.press("n")
        expect(page.locator("#problem")).to_contain_text("has stopped")
        confirmed = int(page.inner_text("#scans small").split()[1])
    saved = mrsi.read_labels(tmp_path / "sub-1.labels.csv").values()
    assert len(saved) >= confirmed >= 3 == [label.quality for label in saved].count("good")
