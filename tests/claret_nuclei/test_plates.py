"""Folders and plates, channels and times, masks from elsewhere, and limits."""

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from scipy import ndimage
from skimage.segmentation import clear_border

from claret import InputError
from claret_nuclei import measure_labels, object_table, open_stack, segment, simulate, write_labels
from claret_nuclei.batch.listing import Listing
from tests.claret_nuclei import pictures

FRAMES = list(simulate((90, 100), 12, frames=2))
FLAT = FRAMES[0]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, values, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, values, **options)


def test_a_plate_is_a_batch_with_its_outlier_first_and_its_bad_files_named(cli, tmp_path):
    for n, count in enumerate([20, 21, 2, 19, 20], 1):
        write(tmp_path / f"plate/A0{n}/img.tif", next(simulate((110, 110), count, seed=n)).image)
    (tmp_path / "plate/A01/empty.tif").touch()
    PIL.Image.fromarray(FLAT.image).save(cut := tmp_path / "plate/A02/cut.png")
    cut.write_bytes(cut.read_bytes()[:3000])
    result = cli.json("segment", "plate", "-o", "out")
    assert sorted(each["image"] for each in result["skipped"]) == ["A01/empty", "A02/cut"]
    assert [row["image"] for row in result["frames"] if row["outlier"]] == ["A03/img"]
    table = pd.read_csv("out/objects.csv")
    assert set(table.t) == {0}
    assert table.groupby("image").size().tolist() == pytest.approx([20, 21, 2, 19, 20], abs=2)
    alone = segment(tifffile.imread("plate/A04/img.tif")).labels()
    assert np.array_equal(tifffile.imread("out/A04/img_labels.tif"), alone)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "cut.png" in page
    assert page.index("A03/img") < page.index("A01/img")


def test_a_folder_of_only_bad_files_is_refused(cli, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / f"in/{name}.tif").touch()
    assert "None of the 2 images" in cli.error("segment", "in", "-o", "out")


@pytest.mark.parametrize(
    ("files", "independent", "names"),
    [
        ("t10.tif t9.tif", False, "t9 t10"),
        ("embryo_001.tif embryo_002.tif embryo_001_mask.tif", False, "embryo_001 embryo_002"),
        ("A01.tif A02.tif", True, "A01 A02"),
        ("x_s1.tif x_s2.tif", True, "x_s1 x_s2"),
        ("r1c1.tif r2c2.tif", True, "r1c1 r2c2"),
        ("control.tif treated.tif", True, "control treated"),
        ("a.png a.tif", True, "a.png a.tif"),
        ("1/t1.tif 2/t2.tif", True, "1/t1 2/t2"),
    ],
)
def test_names_tell_a_movie_from_a_batch(tmp_path, files, independent, names):
    for name in files.split():
        write(tmp_path / "in" / name, np.zeros((2, 2), np.uint8))
    listing = Listing.of([tmp_path / "in"], None)
    assert (listing.independent, listing.in_order) == (independent, names.split())


def test_a_bad_frame_in_a_folder_leaves_a_gap_in_time(cli, tmp_path):
    for t, frame in zip((0, 2), FRAMES, strict=True):
        write(tmp_path / f"in/t{t}.tif", frame.image)
    (tmp_path / "in/t1.tif").touch()
    for options, times in (([], [0, 2]), (["--batch"], [0, 0])):
        result = cli.json("segment", "in", *options, "-o", "out", "--force", "--no-report")
        assert [row["t"] for row in result["frames"]] == times


def test_every_channel_is_measured_in_real_time_and_can_be_tracked(cli, tmp_path):
    marker = np.random.default_rng(0).integers(0, 999, (2, *FLAT.image.shape), np.uint16)
    movie = np.stack([marker, [frame.image for frame in FRAMES]], axis=1)
    write(tmp_path / "m.tif", movie, imagej=True, metadata={"axes": "TCYX", "finterval": 300})
    cli("segment", "m.tif", "--channel", 1, "-o", "out", "--no-report")
    table = pd.read_csv("out/objects.csv")
    assert np.array_equal(table.time_s, 300 * table.t)
    assert np.allclose(table.intensity_mean_c1, table.intensity_mean)
    later, labels = table[table.t == 1], tifffile.imread("out/m_labels.tif")[1]
    peers = {"mean": ndimage.mean, "sd": ndimage.standard_deviation, "total": ndimage.sum_labels}
    for name, peer in (peers | {"median": ndimage.median, "max": ndimage.maximum}).items():
        assert np.allclose(
            later[f"intensity_{name}_c0"], peer(1.0 * marker[1], labels, later.label)
        )
    cli("track", "out/objects.csv", "-o", "tracks.csv", "--no-report")
    assert (pd.read_csv("tracks.csv").query("t == 1").parent > 0).sum() >= 11


def test_a_color_section_needs_no_option(cli, tmp_path):
    image, truth = pictures.section()
    PIL.Image.fromarray(image).convert("RGBA").save("he.png")
    write(tmp_path / "truth.tif", truth)
    cli("segment", "he.png", "--truth", "truth.tif", "-o", "out")
    scores = pd.read_csv("out/evaluation.csv")
    assert list(scores)[4:7] == ["f1_iou50", "precision_iou50", "recall_iou50"]
    assert "f1" not in scores
    assert scores.f1_iou50[0] >= 0.95


def test_a_picture_of_several_dyes_asks_for_the_channel(cli):
    gray = np.uint8(FLAT.image // 3)
    PIL.Image.fromarray(np.dstack([gray[::-1], gray[:, ::-1], gray]) - gray.min()).save("a.png")
    assert "--channel" in cli.error("segment", "a.png", "-o", "out")


def test_masks_from_elsewhere_are_found_by_name_and_keep_their_numbers(cli, tmp_path):
    for name, frame in zip(("b", "a", "unmasked"), [*FRAMES, FLAT], strict=True):
        both = np.stack([frame.image, 2 * frame.image])
        write(tmp_path / f"in/{name}.tif", both, metadata={"axes": "CYX"})
        if name != "unmasked":
            PIL.Image.fromarray(np.uint16(7 * frame.labels)).save(f"in/{name}_cp_masks.png")
    result = cli.json("segment", "in", "--labels", "in", "-o", "out")
    assert [each["image"] for each in result["skipped"]] == ["unmasked"]
    rows = pd.read_csv("out/objects.csv").query("image == 'b'")
    assert np.array_equal(tifffile.imread("out/b_labels.tif"), 7 * FLAT.labels)
    assert np.allclose(
        rows.intensity_mean_c1, 2 * ndimage.mean(FLAT.image, 7 * FLAT.labels, rows.label)
    )


@pytest.mark.parametrize("scale", [1.0, 1, 10**8])
def test_given_labels_of_any_type_come_back_as_they_are(tmp_path, scale):
    labels = FLAT.labels.astype(np.int64) * scale
    found = measure_labels(FLAT.image, labels, (0.5, 0.5))
    assert np.array_equal(object_table([found]).volume, np.bincount(FLAT.labels.ravel())[1:] / 4)
    write_labels([found], tmp_path / "a.tif")
    assert np.array_equal(open_stack(tmp_path / "a.tif").scenes[0].read(), labels)


def test_a_binary_mask_is_split_and_a_probability_refused():
    assert len(measure_labels(FLAT.image, FLAT.labels > 0).nuclei) == ndimage.label(FLAT.labels)[1]
    assert not measure_labels(FLAT.image, 0 * FLAT.labels).nuclei
    with pytest.raises(InputError, match="whole numbers"):
        measure_labels(FLAT.image, FLAT.labels / 100)


def test_limits_of_size_and_place_apply_to_labels_table_and_truth(cli, tmp_path):
    image, labels = FLAT.image[10:, :-10], FLAT.labels[10:, :-10]
    write(tmp_path / "a.tif", image)
    write(tmp_path / "m.tif", labels)
    inner = clear_border(labels)
    areas = np.bincount(inner.ravel())[inner] / 4
    low, high = np.unique(areas[inner > 0])[[1, -2]]
    expected = inner * (areas >= low) * (areas <= high)
    limits = "--min-size", low, "--max-size", high, "--exclude-border", "--spacing", 0.5, 0.5
    result = cli.json(
        "segment", "a.tif", "--labels", "m.tif", "--truth", "m.tif", *limits, "-o", "out"
    )
    assert np.array_equal(tifffile.imread("out/a_labels.tif"), expected)
    assert pd.read_csv("out/objects.csv").label.tolist() == np.unique(expected)[1:].tolist()
    assert result["frames"][0]["left_out"] == len(np.unique(labels)) - len(np.unique(expected))
    assert result["frames"][0]["f1_iou50"] == 1
    kept = segment(image).limited(exclude_border=True)
    assert np.array_equal(np.unique(clear_border(kept.labels())), np.arange(len(kept.nuclei) + 1))
