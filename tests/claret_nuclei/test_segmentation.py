"""Whole images, against the truth of simulations and of public data."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import claret
from claret.imaging import dice
from claret.io import load, save
from claret_nuclei import ImageScene, LiveScribbles, Model, evaluate, segment, simulate, train
from claret_nuclei.segmentation import methods
from tests.benchmarks.bench_nuclei_accuracy import scribbled
from tests.benchmarks.nuclei_training import collection
from tests.claret_nuclei.pictures import textured

FLAT, LATER = simulate((160, 160), 40, frames=2)


def f1(found, frame):
    return evaluate(found.labels(), frame.labels).f1_iou50


@pytest.mark.parametrize("radius", [4, 9, 32])
def test_the_radius_is_found(radius):
    frame = next(simulate((18 * radius,) * 2, 25, radius=radius))
    found = segment(frame.image)
    assert found.radius == pytest.approx(radius, rel=0.2)
    assert f1(found, frame) > 0.85


@pytest.mark.parametrize("method", ["default", "threshold", "paper"])
def test_touching_nuclei_in_thick_slices_are_split(method):
    frame = next(simulate((16, 80, 80), 40, spacing=(3, 1, 1)))
    assert ndimage.label(frame.labels)[1] < 35
    assert f1(segment(frame.image, (3, 1, 1), method=method), frame) > 0.93


def test_units_of_length_and_brightness_do_not_matter():
    expected = segment(FLAT.image).labels()
    for found in (
        segment(FLAT.image * 1e-6 - 1, (1e-7, 1e-7)),
        segment(-1.0 * FLAT.image, (250, 250), dark=True),
    ):
        assert evaluate(found.labels(), expected).f1_iou50 > 0.97


@pytest.mark.parametrize("shape", [(200, 200), (20, 64, 64), (1, 1), (2, 3, 3)])
def test_blank_and_noise_have_no_nuclei(shape):
    rng = np.random.default_rng(0)
    white = rng.normal(size=shape)
    ramp = 20 * np.linspace(0, 1, shape[-1])
    grainy, sparse = ndimage.gaussian_filter(white, 1), rng.poisson(0.05, shape)
    for image in (0 * white, white, white + ramp, grainy, sparse, np.rint(0.2 * white)):
        assert not segment(image).nuclei


def test_a_glowing_cell_is_not_taken_for_its_nucleus():
    frame = next(simulate((40, 120, 120), 1, spacing=(2, 1, 1), radius=14, seed=1))
    z, y, x = np.ogrid[:40, :120, :120]
    cell = (2 * z - 40) ** 2 + (y - 60) ** 2 + (x - 60) ** 2 < 50**2
    image = frame.image + ndimage.gaussian_filter(10.0 * cell, 2)
    assert f1(segment(image, (2, 1, 1)), frame) == 1


@pytest.mark.parametrize(
    ("shape", "radius", "nuclei"), [((500, 500), 6, 500), ((30, 40, 701), 11, 25)]
)
@pytest.mark.parametrize("method", ["default", "threshold"])
def test_blocks_leave_no_seam(shape, radius, nuclei, method):
    image = next(simulate(shape, nuclei, radius=radius)).image
    with claret.using(jobs=2):
        in_blocks = segment(image, method=method, block_voxels=50_000)
    labels, whole = pickle.loads(pickle.dumps(in_blocks)).labels(), segment(image, method=method)
    if method == "threshold":
        assert np.array_equal(labels, whole.labels())
    else:  # the network sees further than blocks overlap, so that single voxels may differ
        scores = evaluate(labels, whole.labels())
        assert scores.f1_iou50 > 0.995
        assert scores.mean_iou_of_matches > 0.995


@pytest.mark.parametrize("classifier", ["forest", "ridge"])
def test_scribbles_carry_over_to_a_dimmer_frame(classifier):
    scribbles = scribbled(FLAT.labels, np.random.default_rng(0))
    found = segment(LATER.image / 3, model=train(FLAT.image, scribbles, classifier=classifier))
    assert f1(found, LATER) > 0.9
    edge = ndimage.binary_dilation(LATER.labels) & ~ndimage.binary_erosion(LATER.labels)
    assert found.uncertainty()[edge].mean() > 2 * found.uncertainty()[~edge].mean()


def disks(brightnesses):
    y, x = np.ogrid[:40, :40]
    labels = np.kron(np.arange(1, 17).reshape(4, 4), np.hypot(y - 20, x - 20) < 9)
    clean = ndimage.gaussian_filter(np.append(0.0, np.tile(brightnesses, 8))[labels], 1)
    return clean + np.random.default_rng(0).normal(size=clean.shape), labels


def test_scribbles_leave_out_what_they_call_background():
    image, labels = disks([100, 50])
    scribbles = scribbled(labels % 2, np.random.default_rng(0), 200)
    found = segment(image, model=train(image, scribbles))
    assert evaluate(found.labels(), labels * (labels % 2)).f1_iou50 == 1


def test_scribbles_bring_in_nuclei_too_faint_for_the_threshold():
    image, labels = disks([100, 100])
    image[:40] = 0.06 * image[:40] + np.random.default_rng(1).normal(size=(40, 160))
    assert len(segment(image, method="threshold").nuclei) == 12
    model = train(image, scribbled(labels, np.random.default_rng(0), 200))
    assert evaluate(segment(image, model=model).labels(), labels).f1_iou50 == 1


def test_scribbles_find_dark_nuclei():
    model = train(1000 - FLAT.image, scribbled(FLAT.labels, np.random.default_rng(0)))
    assert f1(segment(1000 - LATER.image, model=model), LATER) > 0.9


def test_a_model_of_the_first_release_still_predicts():
    model = load(Path(__file__).with_name("simulated-0.1.h5"), Model)
    assert f1(segment(LATER.image, model=model), LATER) > 0.9


def test_scribbles_on_textured_nuclei_get_the_networks_outlines(tmp_path):
    image, labels = textured()
    save(train(image, scribbled(labels, np.random.default_rng(0))), tmp_path / "model.h5")
    found = segment(image, model=load(tmp_path / "model.h5", Model))
    assert evaluate(found.labels(), labels).f1_iou50 == 1


def test_a_live_preview_follows_the_scribbles():
    image, labels = disks([100, 50])
    live, rng = LiveScribbles(image), np.random.default_rng(0)
    for wanted in (labels > 0, labels % 2 == 1):
        scribbles = scribbled(wanted, rng, 300)
        preview = live.update(scribbles)
        assert dice(preview.probability > 0.5, wanted) > 0.8
    part = live.update(scribbles, (slice(30, 90), slice(10, 50)))
    assert np.allclose(part.probability, preview.probability[30:90, 10:50], atol=0.07)
    assert np.allclose(
        preview.uncertainty / 255, 1 - np.abs(2 * preview.probability - 1), atol=0.01
    )
    with pytest.raises(claret.InputError, match="at least 3 of each"):
        live.update(0 * scribbles)


def test_a_live_preview_of_a_volume_learns_from_other_slices_and_frames():
    frames = list(simulate((20, 64, 64), 10, frames=2))
    first, second = (ImageScene.of(frame.image) for frame in frames)
    scribbles = scribbled(frames[0].labels > 0, np.random.default_rng(0), 300)
    scribbles[10] = 0
    live, plane = LiveScribbles(first), (slice(10, 11),)
    live.prepare(plane)
    previews = live.update(scribbles, plane), live.update(None, plane, second, {first: scribbles})
    for preview, frame in zip(previews, frames, strict=True):
        assert dice(preview.probability > 0.5, frame.labels[plane] > 0) > 0.7


def test_a_large_volume_gets_the_threshold_only_where_that_agrees(monkeypatch):
    monkeypatch.setattr(methods, "_SLOW_VOXELS", 1000)
    frame = next(simulate((16, 90, 90), 30, spacing=(3, 1, 1)))
    assert segment(frame.image, (3, 1, 1)).method == "threshold"
    dim = np.where(frame.labels % 2, 0.1, 1) * (frame.labels > 0)
    found = segment(ndimage.gaussian_filter(dim, (0, 0.7, 0.7)), (3, 1, 1))
    assert found.method == "network"


@pytest.mark.parametrize(
    ("kind", "least"),
    [("2d", 0.89), ("hematoxylin_small", 0.75), ("cfos_confocal", 0.65), ("migration_movie", 0.89)],
)
def test_real_nuclei_that_were_held_out(real_data, kind, least):
    pairs = collection.labeled_images(real_data, kind, held_out=True)
    assert np.mean([evaluate(segment(a).labels(), truth).f1_iou50 for a, truth in pairs]) >= least


@pytest.mark.parametrize("cells", [8, 16])
def test_real_embryos(real_data, cells):
    image, truth = collection.embryo(real_data, cells)
    assert evaluate(segment(image, collection.EMBRYO_SPACING).labels(), truth).f1_iou50 >= 0.85
