import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import basic_indices

from claret import ClaretWarning, InputError
from claret.io import Image, open_image, write_image
from claret_napari.lazy_frames import LazyFrames
from claret_napari.reader import read
from claret_napari.series import ImageSeries
from claret_nuclei import Stack


def kinds(layers):
    return [kind for *_, kind in layers]


def forwards(index):
    parts = index if isinstance(index, tuple) else [index]
    return all((getattr(part, "step", 1) or 1) > 0 for part in parts)


@pytest.fixture
def measured(cli, movie, tmp_path):
    """A project folder that was moved after `segment` had run."""
    before = shutil.copytree(movie[0], tmp_path / "before")
    words = before / "movie.tif", "--labels", before / "truth.tif", "--no-report"
    cli("segment", *words, "-o", before / "out")
    return before.rename(tmp_path / "after")


def test_the_manifest_is_valid():
    pytest.importorskip("npe2")
    command = [sys.executable, "-m", "npe2", "validate", "claret"]
    assert "valid!" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@given(*[basic_indices((3, 4, 5, 6)).filter(forwards)] * 2)
def test_lazy_frames_are_read_and_painted_as_an_array_is(painted, shown):
    values = np.arange(360).reshape(3, 4, 5, 6)
    series = ImageSeries.of({"": Stack(Image(values.copy(), axes="tzyx"))})
    lazy = LazyFrames(series, lambda key, box: series.scenes[key].read(box), int)
    lazy[painted] = values[painted] = -values[painted]
    assert np.array_equal(lazy[shown], values[shown])


def test_a_slice_of_a_huge_movie_reads_only_that_slice():
    huge = np.broadcast_to(np.uint16(7), (500, 2000, 2000, 2000))
    series = ImageSeries.of({"": Stack(Image(huge, axes="tzyx"))})
    lazy = LazyFrames(series, lambda key, box: series.scenes[key].read(box), np.uint16)
    assert (lazy[499, 1000] == 7).all()


@pytest.mark.parametrize("dropped", ["out", "out/movie_labels.tif", "out/objects.csv"])
def test_an_output_of_segment_gives_its_image_and_labels(measured, movie, dropped):
    layers = read(measured / dropped)
    assert kinds(layers) == ["image", "labels"]
    for (data, keywords, _), values in zip(layers, movie[1:], strict=True):
        assert np.array_equal(data, values)
        assert (keywords["scale"], keywords["units"][-1]) == ((1, 0.5, 0.5), "µm")


def test_labels_open_without_an_image_that_has_gone(measured):
    (measured / "movie.tif").unlink()
    with pytest.warns(ClaretWarning, match="movie.tif: no such file"):
        assert kinds(read(measured / "out")) == ["labels"]
    (measured / "out/sources.json").unlink()
    assert kinds(read(measured / "out")) == ["labels"]


def test_a_plate_has_a_slider_over_its_images(cli, movie, tmp_path):
    _, images, labels = movie
    for well, width in enumerate([112, 80, 112]):
        for folder, values in (
            ("plate", np.stack([images[well], images[3]])),
            ("masks", labels[well]),
        ):
            (path := tmp_path / folder / f"B0{well}" / "s1.tif").parent.mkdir(parents=True)
            write_image(Image(values[..., :width], axes="cyx"[-values.ndim :]), path)
    words = tmp_path / "plate", "--labels", tmp_path / "masks", "--channel", 0, "--no-report"
    cli("segment", *words, "-o", tmp_path / "out")
    other, nuclei, found = (data for data, *_ in read(tmp_path / "out"))
    assert np.array_equal(other[0], images[3]) and np.array_equal(nuclei[2], images[2])
    assert np.array_equal(found[1], np.pad(labels[1, :, :80], [(0, 0), (0, 32)]))
    assert found.series.names[1,] == "B01/s1"
    assert np.array_equal(read(tmp_path / "out/B02/s1_labels.tif")[-1][0], labels[2])


@pytest.mark.parametrize(
    "words",
    [
        "out/objects.csv -o tracks.csv",
        "out --image movie.tif -o tracks.csv",
        "truth.tif --image movie.tif --spacing 2 3 -o tracks.csv",
        "truth.tif --image movie.tif -o ctc",
        "truth.tif --image movie.tif -o result.ctc",
    ],
)
def test_tracks_lie_on_their_labels_and_image(cli, measured, movie, monkeypatch, words):
    monkeypatch.chdir(measured)
    counts = cli.json("track", *words.split(), "--no-report")
    monkeypatch.chdir(measured.parent)
    image, labels, tracks = layers = read(measured / words.split()[-1])
    assert kinds(layers) == ["image", "labels", "tracks"]
    scale = (1, 2, 3) if "--spacing" in words else (1, 0.5, 0.5)
    assert image[1]["scale"] == labels[1]["scale"] == tracks[1]["scale"] == scale
    assert np.array_equal(image[0], movie[1])
    assert np.asarray(labels[0])[*np.rint(tracks[0][:, 1:]).astype(int).T].all()
    lineage = tracks[1]["metadata"]["claret"].lineage
    assert all(lineage.counts()[name] == counts[name] for name in ("links", "tracks", "divisions"))


@pytest.mark.parametrize(("factor", "options"), [(2, ""), (1, ""), (2, "--spacing 0.5 0.5")])
def test_a_table_in_voxels_or_in_microns_lies_on_its_image(cli, measured, movie, factor, options):
    table = pd.read_csv(measured / "out/objects.csv")[["id", "t", "y", "x"]]
    (table * [1, 1, factor, factor]).to_csv(cells := measured / "cells.csv", index=False)
    words = cells, *options.split(), "--image", measured / "movie.tif", "--no-report"
    cli("track", *words, "-o", measured / "tracks.csv")
    image, tracks = read(measured / "tracks.csv")
    assert image[1]["scale"] == tracks[1]["scale"]
    assert movie[2][*np.rint(tracks[0][:, 1:]).astype(int).T].all()
    cli("track", cells, "--no-report", "--force", "-o", measured / "tracks.csv")
    assert kinds(read(measured / "tracks.csv")) == ["tracks"]


def test_the_arrays_for_napari_give_the_tracks_of_the_table(cli, measured):
    for name in ("tracks.csv", "tracks.npz"):
        cli("track", measured / "truth.tif", "-o", measured / name, "--no-report")
    [arrays], table = read(measured / "tracks.npz"), read(measured / "tracks.csv")[-1]
    assert np.allclose(arrays[0][:, 1:], table[0][:, 1:] * table[1]["scale"])
    assert arrays[1]["graph"] == table[1]["graph"]


def test_a_consensus_lies_on_its_image_even_if_that_is_flipped(cli, tmp_path):
    mask = np.zeros((12, 10, 8), np.uint8)
    mask[1:5, 2:7, 3:6] = 1
    affine, flip = np.diag([0.5, 1, 3, 1]), np.diag([-1.0, 1, 1, 1])
    flip[0, 3] = 11
    raters = [tmp_path / f"{name}.nii.gz" for name in "abc"]
    for path in raters:
        write_image(Image(mask, affine), path)
    write_image(Image(9.5 * mask[::-1], affine @ flip), tmp_path / "t2.nii.gz")
    words = *raters, "--method", "vote", "--no-report", "--force", "-o", tmp_path / "all.nii.gz"
    cli("fuse", *words, "--image", tmp_path / "t2.nii.gz")
    image, labels = read(tmp_path / "all.nii.gz")
    assert np.array_equal(labels[0], mask.T) and np.array_equal(image[0], 9.5 * mask.T)
    assert image[1]["scale"] == labels[1]["scale"] == (3, 1, 0.5)
    assert labels[1]["units"] == ("mm",) * 3
    cli("fuse", *words)
    assert kinds(read(tmp_path / "all.nii.gz")) == ["labels"]


def test_real_images_and_labels_are_told_apart(real_data):
    for name, kind in {
        "blastocyst_3d/blastocyst.tif": "image",
        "blastocyst_3d/blastocyst_labels.tif": "labels",
        "migration_movie/sheet.tif": "image",
        "migration_movie/sheet_labels.tif": "labels",
    }.items():
        [(data, _, found)] = read(path := real_data / "nuclei" / name)
        assert found == kind and np.array_equal(data, open_image(path).values.squeeze())


def test_what_cannot_be_shown_is_named(tmp_path):
    (tmp_path / "prices.csv").write_text("item,price\na,1\n")
    with pytest.raises(InputError, match=r"prices\.csv"):
        read(tmp_path / "prices.csv")
    with pytest.raises(InputError, match="holds no image"):
        read(tmp_path)
