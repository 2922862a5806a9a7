import nibabel
import numpy as np
import pandas as pd
import PIL.Image
import pytest
from scipy.spatial.transform import Rotation

from claret.imaging import dice
from claret.io import Image, open_image, write_image
from claret_fusion import Panel, fuse, simulate
from tests.browser import open_offline

FLAT, SOLID = simulate(shape=(64, 72), radius=20), simulate(shape=(30, 34, 26), radius=9, raters=3)
AFFINE = nibabel.affines.from_matvec(
    Rotation.from_euler("x", 0.2).as_matrix() * [1, 1, 2], [5, -80, 7]
)
VOTES = "Item,Worker,Label\n007,a,cat\n007,b,Cat \n007,c,dog\n=1+1,a,dog\n=1+1,b,dog\n=1+1,c,\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def saved(tmp_path):
    def save(arrays, pattern, affine=None):
        paths = [tmp_path / pattern.format(number) for number in range(len(arrays))]
        for values, path in zip(arrays, paths, strict=True):
            write_image(Image(values, affine), path)
        return paths

    return save


def test_masks_give_every_output_and_a_report(cli, saved, browser):
    masks, (truth,) = (
        saved(SOLID.masks, "<b>{}.nii.gz", AFFINE),
        saved([SOLID.truth], "t.nii", AFFINE),
    )
    (image,) = saved(SOLID.images[:1], "image.nii", AFFINE)
    extras = [
        "--probability=p.nii",
        "--disagreement=d.nii",
        "--class-probabilities=k.nii",
        "--raters=r.csv",
    ]
    found = cli.json(
        "fuse", *masks, "-o", "c.nii.gz", "--image", image, "--reference", truth, *extras
    )
    consensus = open_image("c.nii.gz")
    np.testing.assert_allclose(consensus.affine, AFFINE, atol=1e-5)
    assert found["reference"]["dice"] == dice(consensus.values, SOLID.truth)
    assert np.array_equal(open_image("p.nii").values > 0.5, consensus.values)
    assert np.array_equal(open_image("k.nii").values.argmax(axis=3), consensus.values)
    assert np.array_equal(open_image("d.nii").values > 0, np.ptp(SOLID.masks, axis=0))
    assert pd.read_csv("r.csv").rater.tolist() == [mask.name for mask in masks]
    assert "<b>0.nii.gz" in open_offline(browser, "c.html").inner_text("body")


def test_another_axis_order_and_a_rounded_affine_are_aligned(cli, saved):
    masks = saved(SOLID.masks, "{}.nii", AFFINE)
    nibabel.save(
        nibabel.Nifti1Image(SOLID.masks[1], AFFINE).as_reoriented([[2, -1], [0, 1], [1, -1]]),
        masks[1],
    )
    write_image(Image(SOLID.masks[2].astype("f4"), AFFINE.round(4)), masks[2])
    cli("fuse", *masks, "-o", "c.nii", "--method", "vote", "--no-report")
    assert np.array_equal(open_image("c.nii").values, SOLID.masks.sum(axis=0) > 1)


@pytest.mark.parametrize(
    "change", [np.diag([1, 1, 1.1, 1]), np.eye(4) + 0.5 * np.eye(4, k=3), np.diag([-1, 1, 1, 1])]
)
def test_another_geometry_is_refused_by_name(cli, saved, change):
    masks = saved(SOLID.masks[:2], "{}.nii", AFFINE) + saved(
        SOLID.masks[2:], "odd.nii", AFFINE @ change
    )
    assert "odd.nii: its voxels" in cli.error("fuse", *masks, "-o", "c.nii")


def test_pictures_of_masks_in_any_mode_give_one_result(cli, saved):
    masks = saved(FLAT.masks * 255, "{}.png")
    PIL.Image.open(masks[0]).convert("1").save(masks[0])
    PIL.Image.open(masks[1]).convert("RGBA").save(masks[1])
    PIL.Image.fromarray(FLAT.masks[2, ..., None] * np.uint8([200, 0, 0])).save(masks[2])
    PIL.Image.fromarray(FLAT.masks[3, ..., None] * np.uint8([0, 0, 0, 128])).save(masks[3])
    cli("fuse", *masks, "-o", "c.png")
    assert np.array_equal(open_image("c.png").values, 255 * fuse(FLAT.masks).labels)


def test_stacks_of_raters(cli, saved):
    cli("fuse", *saved([FLAT.masks], "flat.tif"), "--stack", "-o", "a.tif", "--no-report")
    assert np.array_equal(open_image("a.tif").values, fuse(FLAT.masks).labels)
    cli("fuse", *saved([SOLID.masks], "solid.tif"), "--spacing=2,1,1", "-o", "b.tif", "--no-report")
    assert np.array_equal(open_image("b.tif").values, fuse(Panel.of(SOLID.masks, (2, 1, 1))).labels)


def test_blank_slices_can_count_as_skipped(cli, saved):
    masks = np.array([SOLID.truth] * 3)
    masks[:2, 15] = 0
    found = cli.json(
        "fuse", *saved(masks, "{}.tif"), "--skipped-slices=0", "-o", "c.tif", "--no-report"
    )
    assert np.array_equal(open_image("c.tif").values, SOLID.truth)
    assert [each["sensitivity"] for each in found["raters"]] == [1, 1, 1]


def test_empty_masks_give_an_empty_consensus_and_a_report(cli, saved):
    masks = saved(0 * FLAT.masks, "{}.nii", np.eye(4))
    found = cli.json("fuse", *masks, "--reference", masks[0], "-o", "c.nii")
    assert found["sizes"] == {"0": 64 * 72, "1": 0}
    assert found["raters"][0]["sensitivity"] is None


def test_a_model_is_saved_and_segments_new_images(cli, saved):
    new = simulate(shape=(60, 60), radius=18, seed=3)
    old_images, new_images = (
        [f"--image={path}" for path in saved(case.images, name)]
        for case, name in ((FLAT, "i{}.tif"), (new, "n{}.tif"))
    )
    masks = saved(FLAT.masks, "{}.png")
    cli("fuse", *masks, *old_images, "--method=hybrid-3", "--save-model=m.h5", "-o", "c.png")
    cli("fuse", "--model=m.h5", *new_images, "-o", "new.png")
    assert dice(open_image("new.png").values, new.truth) > 0.85
    assert "needs 3 2D" in cli.error("fuse", "--model=m.h5", new_images[0], "-o", "x.png")


def test_a_table_keeps_its_text(cli, tmp_path):
    (tmp_path / "v.csv").write_text(VOTES)
    cli("fuse", "v.csv", "-o", "c.csv", "--method=vote")
    table = pd.read_csv("c.csv", dtype={"item": str})
    assert table.item.tolist() == ["007", "'=1+1"]
    assert table.label.str.lower().tolist() == ["cat", "dog"]
    assert table.p_dog.tolist() == pytest.approx([1 / 3, 1])


def test_a_table_with_one_label_or_one_rater_is_its_own_consensus(cli, tmp_path):
    for labels in ("xxxxxxxxxxxx", "xxxxxxxxxxxy"):
        rows = "".join(f"{item},a,{label}\n" for item, label in enumerate(labels))
        (tmp_path / "v.csv").write_text(f"item,rater,label\n{rows}")
        cli("fuse", "v.csv", "-o", "c.csv", "--force", "--no-report")
        assert "".join(pd.read_csv("c.csv").label) == labels


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("0.png gone.png", "gone.png: no such file"),
        ("0.png soft.tif", "soft.tif: holds"),
        ("0.png small.png", "small.png: its shape"),
        ("0.png --method raykar", "--image"),
        ("0.png --method stable", "staple"),
        ("0.png --method staple --set inference=gibbs", "variational, em"),
        ("0.png --save-model m.h5", "learns from images"),
        ("0.png --spacing 1,0", "spacing"),
        ("0.png --probability p.png", "must end in"),
        ("0.png soft.tif --probability soft.tif --force", "would replace the input"),
        ("0.png --probability p.tif --disagreement p.tif", "same name"),
        ("--model 0.png", "--image"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, saved, tmp_path, words, message):
    files = (
        saved(FLAT.masks[:1], "0.png")
        + saved(FLAT.images[:1], "soft.tif")
        + saved(FLAT.masks[:1, :9], "small.png")
    )
    assert message in cli.error("fuse", *words.split(), "-o", "c.png")
    assert set(tmp_path.iterdir()) == set(files)


def test_nan_as_background_and_a_soft_reference(cli, saved):
    masks = saved(np.where(FLAT.masks, np.float32(1), np.nan), "{}.tif")
    (soft,) = saved([np.where(FLAT.truth, 0.8, 0.2)], "truth.tif")
    found = cli.json("fuse", *masks, "--reference", soft, "-o", "c.tif", "--no-report")
    assert np.array_equal(open_image("c.tif").values, fuse(FLAT.masks).labels)
    assert found["reference"]["dice"] == dice(fuse(FLAT.masks).labels, FLAT.truth)


def test_a_label_with_a_stray_period_is_no_further_class(cli, tmp_path):
    (tmp_path / "v.csv").write_text("item,rater,label\n1,a,cat\n1,b,cat.\n1,c,dog\n")
    assert "look like one label" in cli.error("fuse", "v.csv", "-o", "c.csv")
