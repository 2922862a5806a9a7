"""``claret segment`` on the files that people have."""

import h5py
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
import zarr

from claret_nuclei import open_stack, segment, simulate
from tests.benchmarks.bench_nuclei_accuracy import recovered_links, scribbled

SPACING = (1.0, 0.5, 0.5)
VOLUME = next(simulate((16, 60, 70), 10, spacing=SPACING, radius=3))
FLAT = next(simulate((100, 120), 15))


def ome_tiff(folder):
    sizes = {"PhysicalSizeZ": 1000, "PhysicalSizeZUnit": "nm", "PhysicalSizeY": 0.5}
    metadata = {"axes": "ZYX", "PhysicalSizeX": 0.5} | sizes
    tifffile.imwrite(folder / "a.ome.tif", VOLUME.image, metadata=metadata, compression="zlib")
    return [folder / "a.ome.tif"]


def imagej(folder):
    both, metadata = np.stack([0 * VOLUME.image, VOLUME.image], 1), {"spacing": 1, "unit": "um"}
    tifffile.imwrite(folder / "a.tif", both, imagej=True, resolution=(2, 2), metadata=metadata)
    return [folder / "a.tif", "--channel", 1]


def plain_tiff(folder):
    tifffile.imwrite(folder / "a.tif", VOLUME.image, byteorder=">")
    return ["--spacing", *SPACING, folder / "a.tif"]


def hdf5(folder):
    with h5py.File(folder / "a.h5", "w") as file:
        file["raw/data"] = VOLUME.image.T
        file["raw/data"].attrs.update(axes="xyz", spacing=SPACING[::-1])
    return [folder / "a.h5"]


def ome_zarr(folder):
    group = zarr.open_group(folder / "a.ome.zarr", mode="w", zarr_format=2)
    group.create_array("0", data=VOLUME.image[None, None])
    level = {"path": "0", "coordinateTransformations": [{"scale": [1, 1, *SPACING]}]}
    group.attrs["multiscales"] = [{"axes": [{"name": a} for a in "tczyx"], "datasets": [level]}]
    return [folder / "a.ome.zarr"]


@pytest.mark.parametrize("write", [ome_tiff, imagej, plain_tiff, hdf5, ome_zarr])
def test_every_format_gives_the_labels_and_spacing_of_the_array(cli, tmp_path, write):
    cli("segment", *write(tmp_path), "-o", tmp_path / "out", "--no-report")
    labels = open_stack(tmp_path / "out" / "a_labels.tif")
    assert labels.spacing == SPACING
    assert np.array_equal(labels.scenes[0].read(), segment(VOLUME.image, SPACING).labels())
    assert labels.scenes[0].read().max() == 10


@pytest.mark.parametrize("tint", [(1, 1, 1), (0, 0, 1), (1, 1, 1, 0)])
def test_a_color_picture_of_one_stain_needs_no_channel(cli, tmp_path, tint):
    gray = (FLAT.image // 3).astype(np.uint8)
    PIL.Image.fromarray(gray[..., None] * np.uint8(tint)).save(tmp_path / "a.png")
    cli("segment", tmp_path / "a.png", "-o", tmp_path / "out", "--no-report")
    assert np.array_equal(tifffile.imread(tmp_path / "out/a_labels.tif"), segment(gray).labels())


def test_scribbles_make_a_model_that_gives_the_same_labels(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("<b>.tif", FLAT.image)
    tifffile.imwrite("truth.tif", FLAT.labels)
    tifffile.imwrite("s.tif", scribbled(FLAT.labels, np.random.default_rng(0)))
    learn = ["--scribbles", "s.tif", "--save-model", "one/m.h5", "--select", 20]
    result = cli.json("segment", "<b>.tif", *learn, "--truth", "truth.tif", "-o", "one")
    assert result["frames"][0]["f1_iou50"] > 0.9
    assert "&lt;b&gt;" in (tmp_path / "one/report.html").read_text("utf-8")
    cli("segment", "<b>.tif", "--model", "one/m.h5", "-o", "two", "--no-report", "--jobs", 1)
    for name in ("<b>_labels.tif", "<b>_uncertainty.tif", "objects.csv"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()


def test_a_blank_image_gives_an_empty_table(cli, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 30, 30), np.uint8))
    cli("segment", tmp_path / "a.tif", "--axes", "zyx", "-o", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/objects.csv")
    assert table.empty
    assert list(table)[:6] == ["id", "t", "z", "y", "x", "volume"]


def test_track_takes_the_table_of_frames_in_a_shells_order(cli, tmp_path):
    frames = list(simulate((20, 80, 80), 20, 6, spacing=(2, 1, 1), division=0.05))
    for t, frame in enumerate(frames, 7):
        tifffile.imwrite(tmp_path / f"t{t}.tif", frame.image)
    out = tmp_path / "out"
    cli("segment", *sorted(tmp_path.glob("*.tif")), "--spacing", 2, 1, 1, "-o", out, "--no-report")
    cli("track", out / "objects.csv", "-o", tmp_path / "tracks.csv", "--no-report")
    labels = [tifffile.imread(out / f"t{t}_labels.tif") for t in range(7, 13)]
    true, right, _ = recovered_links(frames, labels, pd.read_csv(tmp_path / "tracks.csv"))
    assert right >= 0.99 * true


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("stack.tif", "--axes"),
        ("stack.tif --axes yx", "name each axis"),
        ("stack.tif --axes cyx", "--channel"),
        ("stack.tif --axes zyx --spacing 1 1", "spacing as Z Y X"),
        ("flat.tif --spacing 1 0", "--spacing"),
        ("flat.tif --radius nan", "radius"),
        ("flat.tif flat.tif", "two images"),
        ("flat.tif --scribbles stack.tif", "does not fit"),
        ("flat.tif --scribbles flat.tif", "1 (background) or 2"),
        ("flat.tif --scribbles ones.tif", "at least 3 of each"),
        ("flat.tif --model flat.tif", "flat.tif"),
        ("flat.tif --save-model m.h5", "only with --scribbles"),
        ("flat.tif --threshold 0.5", "only with --scribbles or --model"),
        ("cut.tif --axes zyx", "cut.tif"),
        ("flat.tif --labels flat.tif --radius 5", "not with --labels"),
        ("flat.tif --labels flat.tif --method paper", "only one of"),
        ("flat.tif --labels stack.tif", "does not fit"),
        ("flat.tif ones.tif --labels ones.tif", "no label image"),
        ("flat.tif --min-size 9 --max-size 3", "above --max-size"),
        ("empty.h5", "empty"),
        ("missing.zarr", "no such file"),
        ("../in/nothing", "holds no image"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cli, tmp_path, monkeypatch, words, cause):
    (tmp_path / "in/nothing").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "in")
    tifffile.imwrite("stack.tif", VOLUME.image)
    tifffile.imwrite("flat.tif", FLAT.image)
    tifffile.imwrite("ones.tif", np.ones(FLAT.image.shape, np.uint8))
    (tmp_path / "in/cut.tif").write_bytes((tmp_path / "in/stack.tif").read_bytes()[:50_000])
    (tmp_path / "in/empty.h5").touch()
    assert cause in cli.error("segment", *words.split(), "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_of_pictures_as_people_save_them(cli, tmp_path):
    gray = np.uint8(255.0 * (FLAT.image - FLAT.image.min()) / np.ptp(FLAT.image))
    blue = PIL.Image.fromarray(np.dstack([0 * gray, 0 * gray, gray]))
    (folder := tmp_path / "in").mkdir()
    PIL.Image.fromarray(gray).save(folder / "gray.tif", compression="tiff_lzw")
    blue.save(folder / "rgb.jpg", quality=95, subsampling=0)
    blue.convert("RGBA").save(folder / "rgba.png")
    frames = cli.json("segment", folder, "-o", tmp_path / "out", "--no-report")["frames"]
    assert [row["nuclei"] for row in frames] == pytest.approx([FLAT.labels.max()] * 3, abs=2)
