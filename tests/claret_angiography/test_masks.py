from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import GaussianNB

import claret
from claret.imaging import dice
from claret.io import load
from claret_angiography import (
    Frame,
    Masker,
    Optics,
    PaperMasker,
    Scene,
    Volume,
    clean,
    depth_profiles,
    measure,
    train,
)
from claret_angiography.masking.background import StaticFlow, block_means
from claret_angiography.masking.features import box_mean
from claret_angiography.masking.labels import Agreement, LabeledFrame
from claret_angiography.masking.levels import histogram_peak, level_centers, structure_threshold
from claret_angiography.masking.paper import paper_features


def speckle(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / 2**0.5


@given(st.integers(2, 6), st.integers(1, 20), st.integers(1, 40), st.booleans())
def test_flow_is_equation_3(repeats, depth, width, amplitudes):
    field = speckle(np.random.default_rng(0), repeats, depth, width)
    field = np.abs(field) if amplitudes else field
    frame = Frame.of(field, correct_phase=False)
    assert frame.flow == pytest.approx(np.abs(np.diff(field, axis=0)).mean(axis=0), abs=1e-5)
    assert frame.structure == pytest.approx(np.abs(field).mean(axis=0), abs=1e-5)


def test_bulk_phase_leaves_no_flow():
    rng = np.random.default_rng(0)
    field = speckle(rng, 40, 30) * np.exp(1j * rng.uniform(-3, 3, (5, 1, 30)))
    assert Frame.of(field).flow.max() < 1e-5 < 0.5 < Frame.of(field, False).flow.mean()


def test_a_fringe_becomes_a_reflector_at_its_depth():
    k, phases = np.arange(128)[:, None], np.linspace(0, 2 * np.pi, 8, endpoint=False)
    profiles = depth_profiles(50 + np.cos(2 * np.pi * 20 * k / 128 + phases))
    assert profiles[20] == pytest.approx(64 * np.exp(1j * phases), abs=1e-2)
    assert np.abs(np.delete(profiles, 20, axis=0)).max() < 1e-2


def test_windows_agree_with_scipy(scan):
    frame = Frame.of(scan[0][0])
    flow = frame.flow.astype(float)
    expected = [
        ndimage.uniform_filter(flow, 5, mode="nearest"),
        ndimage.generic_filter(flow, np.std, 5, mode="nearest"),
        ndimage.uniform_filter(frame.structure, 5, mode="nearest"),
        ndimage.correlate1d(flow, [-0.5, 0, 0.5], axis=0, mode="nearest"),
    ]
    features = paper_features(frame.flow, frame.structure)
    np.testing.assert_allclose(features.swapaxes(0, 1), expected, atol=1e-3)
    for radius in (1, 2):
        means = ndimage.uniform_filter(flow, 2 * radius + 1, mode="nearest")
        np.testing.assert_allclose(box_mean(frame.flow, radius), means, rtol=1e-5)


def test_the_papers_mask_is_scikit_learns_naive_bayes_of_the_frames_level():
    scene = Scene.random((1, 96, 96), Optics(bulk_phase_rad=0, deep_snr_db=8), seed=2)
    scans = [scene.frame(0, motion) for motion in (0.01, 0.2)]
    examples = [LabeledFrame(Frame.of(field, False), truth + 1) for field, truth in scans]
    masker = PaperMasker.fit(examples)
    for example in examples:
        frame = example.frame
        bright = frame.structure > structure_threshold(frame)
        rows = paper_features(frame.flow, frame.structure).swapaxes(1, 2)[bright]
        expected = GaussianNB().fit(rows, example.vessel[bright]).predict(rows)
        assert expected.any()
        assert np.mean(masker.mask(frame)[bright] == expected) > 0.999
        assert not masker.mask(frame)[~bright].any()


def test_the_histogram_peak_is_the_mode_and_levels_are_clusters():
    flow = np.random.default_rng(0).gamma(9, 1, (200, 100)).astype("f4")
    assert histogram_peak(Frame(flow, np.ones_like(flow)), 0.5) == pytest.approx(8, abs=0.5)
    peaks = np.outer([1, 2, 5, 9], [1 / 1.02, 1, 1.02]).ravel()
    assert level_centers(peaks) == pytest.approx([1, 2, 5, 9])


@pytest.mark.parametrize("motion", [0.02, 0.1, 0.3])
def test_the_background_finds_the_motion(motion):
    frame = Frame.of(Scene.random((1, 160, 160), vessels=3).frame(0, motion)[0])
    blocks = block_means(frame.flow) / frame.full_flow, block_means(frame.structure)
    assert StaticFlow.fit(*blocks, 160).motion.mean() == pytest.approx(motion, rel=0.25)


def test_rates_agree_with_scikit_learn():
    mask, truth = np.random.default_rng(0).random((2, 500)) < [[0.3], [0.6]]
    (tn, fp), (fn, tp) = confusion_matrix(truth, mask)
    expected = [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn), dice(mask, truth)]
    assert list(Agreement.of(mask, truth).rates().values()) == pytest.approx(expected)


def test_no_labels_are_needed_at_any_noise_level(scan):
    result = clean(Volume(scan[0]))
    assert min(map(dice, np.split(result.mask, 4), np.split(scan[1], 4))) > 0.65
    flow = np.array([Frame.of(repeats).flow for repeats in scan[0]])
    assert np.array_equal(result.masked_flow(), flow * result.mask)
    assert np.array_equal(result.projection, (flow * result.mask).max(axis=1))


@pytest.mark.parametrize("scale", [1e-6, 1e7])
def test_the_scale_of_values_does_not_matter(scan, scale):
    assert dice(*(clean(Volume(scan[0][:6] * each)).mask for each in (1, scale))) > 0.995


@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_unrelated_frames_from_another_kind_of_simulator(noise):
    """Discs at new places in every frame, whose phase alone changes."""
    rng, (z, x) = np.random.default_rng(0), np.mgrid[:96, :128]
    discs = rng.uniform((20, 0, 2), (70, 128, 6), (8, 6, 3))
    truth = np.array([np.any([np.hypot(z - a, x - b) < r for a, b, r in d], axis=0) for d in discs])
    phase = rng.uniform(-3, 3, (8, 5, 96, 128)) * np.where(truth, 1, noise)[:, None]
    field = speckle(rng, 8, 1, 96, 128) * np.exp(1j * phase - z / 60) * (z > 10)
    assert dice(clean(Volume(field + noise * speckle(rng, *field.shape))).mask, truth) > 0.8


def test_tissue_without_vessels_stays_empty_but_for_the_worst_motion():
    scene = Scene.random((8, 96, 96), vessels=0)
    mask = clean(Volume(scene.scan(scene.motion("levels"))[0])).mask
    assert not mask[:6].any()
    assert 1 - mask.mean() > 0.9908  # table 1's best specificity
    assert not clean(Volume(np.zeros((2, 3, 32, 32), "c8"))).mask.any()


@pytest.mark.parametrize("classifier", [None, "naive-bayes", "ridge"])
def test_any_classifier_learns_from_four_frames(scan, labels, classifier):
    training = train(Volume(scan[0]), labels, classifier)
    assert [row["noise_level"] for row in training.table] == [1, 2, 3, 4]
    assert dice(clean(Volume(scan[0]), training.masker).mask, scan[1]) > 0.75


def test_the_table_comes_from_frames_that_were_held_out(scan, labels):
    """A frame whose labels are swapped must be judged by the others, and so fail."""
    swapped = labels | {3: 3 - labels[3]}
    assert train(Volume(scan[0]), swapped, "ridge").table[0]["specificity"] < 0.2
    assert train(Volume(scan[0]), {3: labels[3]}, "ridge").table == []


@pytest.mark.parametrize("kind", ["periodic", "irregular"])
def test_motion_leaves_the_length_fraction(kind):
    scene = Scene.random((80, 64, 96), vessels=5, seed=5)
    still, moving = (
        measure(clean(Volume(scene.scan(motion)[0])).vessels()).length_fraction
        for motion in (None, scene.motion(kind))
    )
    assert moving == pytest.approx(still, rel=0.05)


def test_cores_do_not_change_the_result(scan):
    with claret.using(jobs=1):
        alone = clean(Volume(scan[0])).mask
    with claret.using(jobs=3):
        assert np.array_equal(clean(Volume(scan[0])).mask, alone)


@pytest.mark.parametrize(
    ("name", "cls", "least"), [("default", Masker, 0.8), ("paper", PaperMasker, 0.3)]
)
def test_models_of_the_first_release_open_and_predict(name, cls, least):
    masker = load(Path(__file__).with_name(f"{name}_model.h5"), cls)
    repeats, truth = Scene.random((4, 96, 96), Optics(bulk_phase_rad=0), seed=8).scan()
    assert dice(clean(Volume(repeats), masker).mask, truth) > least
