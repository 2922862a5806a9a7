import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from claret.imaging import dice
from claret_angiography import (
    Scene,
    analyze_en_face,
    binarize,
    frequency_rejection,
    length_fraction_map,
    measure,
)
from claret_angiography.en_face.measures import fractal_dimension

Y, X = np.mgrid[:256, :256]


@given(st.floats(0, 0.6), st.integers(3, 13))
def test_a_straight_vessel(angle, width):
    found = measure(np.abs((Y - 128.2) * np.cos(angle) - (X - 128) * np.sin(angle)) < width / 2)
    assert found.length == pytest.approx(256 / np.cos(angle), rel=0.03)
    assert found.diameter == pytest.approx(width, rel=0.05)
    assert found.tortuosity == pytest.approx(1, abs=0.01)
    assert found.fractal_dimension == pytest.approx(1, abs=0.1)
    assert found.branch_points == 0


@pytest.mark.parametrize("width", [1, 4, 5, 9])
def test_a_grid(width):
    found = measure((width > (Y + 32) % 64) | (width > (X + 32) % 64))
    assert found.branch_points == 16
    assert found.area_density == pytest.approx(1 - (1 - width / 64) ** 2)
    assert found.length_fraction == pytest.approx(8 / 256, rel=0.03)
    assert length_fraction_map(found.skeleton.image).mean() == pytest.approx(8 / 256, rel=0.1)


def test_a_vessel_along_the_edge_keeps_its_length():
    assert measure(Y < 3).length == pytest.approx(256, rel=0.02)


def test_an_oblique_crossing_is_one_branch_point():
    assert measure((np.abs(Y - X) < 5) | (np.abs(Y + X - 255) < 5)).branch_points == 1


def test_arcs():
    ring = np.abs(np.hypot(Y - 128, X - 128) - 90) < 3
    assert measure(ring).length == pytest.approx(2 * np.pi * 90, rel=0.01)
    assert measure(ring & (Y > 128)).tortuosity == pytest.approx(np.pi / 2, rel=0.03)


def test_physical_units_with_oblong_pixels():
    record = measure(np.abs(Y - 100) <= 2, spacing_um=(10, 4)).record()
    assert record["diameter_um"] == pytest.approx(50, rel=0.01)
    assert record["length_mm"] == pytest.approx(1.024, rel=0.01)
    assert record["length_mm_per_mm2"] == pytest.approx(1 / 2.56, rel=0.01)


def test_fractal_dimensions():
    assert fractal_dimension(Y & X == 0) == pytest.approx(np.log2(3))
    assert fractal_dimension(np.ones((100, 100), bool)) == pytest.approx(2)


def test_nothing_to_measure():
    found = measure(binarize(np.random.default_rng(0).normal(size=(128, 128))))
    assert found.area_density < 0.001
    assert np.isnan(measure(np.zeros((32, 32), bool)).diameter)


def test_frequency_rejection_is_equation_5():
    wave = np.cos(2 * np.pi * X / 256) + np.cos(2 * np.pi * Y / 16)
    kept = 1 - np.exp(-0.35 * np.array([4, 1]))
    expected = 5 + kept[0] * np.cos(2 * np.pi * X / 256) + kept[1] * np.cos(2 * np.pi * Y / 16)
    np.testing.assert_allclose(frequency_rejection(5 + wave), expected)


def angiogram(seed):
    scene, rng = Scene.random((256, 32, 256), vessels=14, seed=seed), np.random.default_rng(seed)
    image = np.zeros(Y.shape)
    for vessel in scene.vessels:
        line = np.zeros(Y.shape, bool)
        points = vessel.points[:, ::2].round().astype(int)
        line[tuple(points[((points >= 0) & (points < 256)).all(axis=1)].T)] = True
        inside = ndimage.distance_transform_edt(~line) < vessel.radius * 0.7
        image = np.maximum(image, inside * rng.uniform(0.5, 1))
    return ndimage.gaussian_filter(image, 0.7) + rng.normal(0.2, 0.06, Y.shape), image > 0


@pytest.mark.parametrize("seed", range(3, 8))
def test_vessels_that_run_along_the_rows_for_a_while_are_kept(seed):
    image = angiogram(seed)[0]
    assert dice(analyze_en_face(image).measures.vessels, binarize(image)) > 0.99


def stripes(kind, rng):
    if kind == "heartbeat":
        return 0.7 * np.cos(np.pi * Y / 23) ** 16
    image = np.zeros(Y.shape)
    for row in rng.integers(256, size=20):
        left, length = (0, 256) if kind == "whole" else (rng.integers(170), rng.integers(70, 180))
        image[row : row + rng.integers(1, 4), left : left + length] = rng.uniform(0.3, 1)
    return image * rng.uniform(0.8, 1.2, Y.shape)


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("kind", ["heartbeat", "whole", "partial"])
def test_stripes_are_not_taken_for_vessels(kind, seed):
    image, truth = angiogram(seed)
    expected = analyze_en_face(image, stripes="none").measures
    assert dice(expected.vessels, truth) > 0.9
    found = analyze_en_face(image + stripes(kind, np.random.default_rng(seed))).measures
    assert found.length_fraction == pytest.approx(expected.length_fraction, rel=0.05)
    assert dice(found.vessels, truth) > 0.88
