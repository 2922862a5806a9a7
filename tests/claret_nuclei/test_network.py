"""The network's parts against scipy and closed forms, and the kinds of image that it is for."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import claret
from claret_nuclei import evaluate, segment
from claret_nuclei.network import unet
from claret_nuclei.network.flows import follow_flows
from claret_nuclei.network.maps import Maps
from claret_nuclei.network.resampling import reduced, resampled
from tests.claret_nuclei import pictures

SIDES = st.integers(1, 30)


@given(SIDES, SIDES, st.sampled_from([1, 3]), st.sampled_from([1, 2]))
def test_a_convolution_is_scipys_correlation(height, width, size, stride):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, height, width, 3), np.float32)
    weights, bias = rng.standard_normal((size, size, 3, 2), np.float32), np.float32([0.5, -1])
    found = unet.convolution(x, weights.reshape(-1, 2), bias, stride, 0)
    for out in range(2):
        sums = ndimage.correlate(x, weights[None, ..., out], mode="constant")[..., 1]
        expected = np.maximum(sums + bias[out], 0)[:, ::stride, ::stride]
        assert np.allclose(found[..., out], expected, atol=1e-4)


@given(SIDES, st.integers(1, 4))
def test_enlarging_is_linear_interpolation(length, factor):
    values = np.random.default_rng(0).random((3, length), np.float32)
    expected = ndimage.zoom(values, (1, factor), order=1, mode="nearest", grid_mode=True)
    assert np.allclose(resampled(values, 1, 0, 1 / factor, length * factor), expected, atol=1e-6)


def test_reducing_averages_stripes_away_and_keeps_a_ramp():
    rows = np.arange(60.0)[:, None]
    found = reduced(rows + 10 * (-1) ** rows + np.zeros(5), (4, 1))
    assert np.allclose(found[1:-1, 0], 1.5 + 4 * np.arange(1, 14), atol=1e-4)


@pytest.mark.parametrize("spacing", [(1, 1), (2.5, 1, 1)])
def test_flows_part_two_balls_that_overlap(spacing):
    places = np.moveaxis(np.indices([round(40 / step) for step in spacing]), 0, -1) * spacing
    offsets = np.array([np.append([20] * (len(spacing) - 1), x) - places for x in (13.3, 26)])
    distances = np.linalg.norm(offsets, axis=-1)
    nearest, inside = distances.argmin(axis=0), distances.min(axis=0) < 9
    flows = np.moveaxis(np.where(nearest[..., None], offsets[1], offsets[0]), -1, 0) / 9
    found = follow_flows(Maps(1.0 * inside, flows, np.full(inside.shape, 9.0)), spacing)
    assert evaluate(found.labels, (nearest + 1) * inside).mean_iou_of_matches == 1
    assert found.confidences.min() > 0.95


def test_the_weights_are_small():
    assert Path(unet.__file__).with_name("weights.npz").stat().st_size < 2e6


@pytest.mark.parametrize(
    "kind",
    [
        "textured",
        "chromocenters",
        "bright_mitoses",
        "packed_sheet",
        "granules",
        "section",
        "bright_field",
    ],
)
def test_hard_kinds_need_no_settings(kind):
    image, truth = getattr(pictures, kind)()
    found = segment(image)
    assert evaluate(found.labels(), truth).f1_iou50 >= 0.95
    assert not found.warnings


def test_hot_pixels_an_empty_margin_and_a_mask_change_nothing():
    image, truth = pictures.bright_mitoses()
    hot = np.where(np.random.default_rng(0).random(image.shape) < 0.003, 65535, image)
    framed = np.pad(image[30:, 30:] + 3000, (30, 0))
    for each, expected in (
        (hot, truth),
        (framed, np.pad(truth[30:, 30:], (30, 0))),
        (image * (truth > 0), truth),
    ):
        assert evaluate(segment(each).labels(), expected).f1_iou50 == 1


def test_the_number_of_cores_does_not_matter():
    results = []
    for jobs in (1, 2):
        with claret.using(jobs=jobs):
            results.append(segment(pictures.packed_sheet()[0].repeat(2, 1)).objects())
    assert all(np.array_equal(results[0][name], results[1][name]) for name in results[0])


def test_a_result_that_is_wrong_for_noise_is_called_doubtful():
    image, truth = pictures.packed_sheet()
    found = segment(
        ndimage.gaussian_filter(image + np.random.default_rng(0).normal(0, 700, image.shape), 1)
    )
    assert evaluate(found.labels(), truth).f1_iou50 < 0.8
    assert found.warnings
