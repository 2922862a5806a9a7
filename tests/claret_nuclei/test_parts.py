"""The building blocks, against scipy, scikit-image and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage, stats
from skimage import measure

from claret import Samples
from claret.imaging import FilterBank
from claret_nuclei import TABLE_4_1, Feature, all_features, evaluate, simulate
from claret_nuclei.measure import texture
from claret_nuclei.measure.objects import Nuclei
from claret_nuclei.measure.shape import columns
from claret_nuclei.scribbles import features
from claret_nuclei.scribbles.selection import eliminate
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.watershed import distance_transform, steepest_ascent
from tests.benchmarks.bench_nuclei import with_scipy

SHAPES = arrays.array_shapes(min_dims=2, max_dims=3, min_side=1, max_side=9)


@given(SHAPES, st.integers(0, 99))
def test_the_distance_transform_is_scipys(shape, seed):
    mask, spacing = np.random.default_rng(seed).random(shape) < 0.9, (2.5, 1, 0.7)[: len(shape)]
    mask.flat[0] = False
    expected = ndimage.distance_transform_edt(mask, spacing)
    assert np.allclose(distance_transform(mask, spacing), expected)


@given(SHAPES, st.integers(0, 99))
def test_each_local_maximum_has_one_watershed_region(shape, seed):
    height = np.random.default_rng(seed).random(shape, np.float32)
    labels, maxima = steepest_ascent(height, np.ones(shape, bool), [1] * len(shape))
    assert np.array_equal(maxima, np.flatnonzero(height == ndimage.maximum_filter(height, 3)))
    assert (height <= height.flat[maxima][labels - 1]).all()


@given(st.tuples(st.integers(1, 400), st.integers(1, 400)), st.floats(2, 50))
def test_the_cores_of_blocks_cover_an_image_once(shape, radius):
    covered = np.zeros(shape, int)
    for block in grid.blocks(shape, (1.0, 1.0), radius, 5000):
        covered[block.box][block.inner] += 1
    assert (covered == 1).all()


def test_table_4_1_has_20_of_56_features_and_72_channels():
    assert (len(TABLE_4_1), len(all_features())) == (20, 56)
    assert sum(feature.channels(3) for feature in TABLE_4_1) == 72


def test_features_are_the_same_slab_by_slab(monkeypatch):
    image = np.random.default_rng(0).random((90, 30))
    setting = np.asarray, image, image > 0.5, (1, 1), 4, TABLE_4_1
    whole = features.map_features(*setting)
    monkeypatch.setattr(features, "_SLAB_VOXELS", 300)
    assert np.allclose(features.map_features(*setting), whole, atol=1e-6)


@pytest.mark.parametrize("importance", ["gini", "permutation"])
def test_elimination_keeps_the_one_feature_that_matters(importance):
    rng, candidates = np.random.default_rng(0), [Feature("gaussian", i + 1) for i in range(30)]
    labels, values = np.arange(200) % 2, rng.normal(size=(200, 30))
    values[:, 17] += 4 * labels
    rounds = eliminate(Samples.of(values, labels, np.arange(200)), candidates, 2, 1, importance)
    assert [len(each.features) for each in rounds] == [30, 18, 6, 1]
    assert rounds[-1].features == (candidates[17],)


def nuclei_of(labels, values, spacing, factors=None):
    whole = tuple(slice(0, n) for n in values.shape)
    factors = factors or (1,) * labels.ndim
    return Nuclei.in_block(labels, factors, values, spacing, grid.Tile(whole, whole)).renumbered()


def measured(mask, values, spacing):
    (row,) = nuclei_of(mask.astype(np.int32), values, spacing).measures
    return dict(zip(columns(mask.ndim), row, strict=True))


@given(SHAPES, st.integers(0, 99))
def test_many_nuclei_are_measured_as_scikit_image_does(shape, seed):
    rng, spacing = np.random.default_rng(seed), (2.5, 1, 0.7)[-len(shape) :]
    labels, values = rng.integers(6, size=shape, dtype=np.int32), rng.random(shape)
    found, painted = nuclei_of(labels, values, spacing), np.zeros(shape, np.uint16)
    found.paint(painted, 0)
    assert len(np.unique(painted * 6 + labels)) == len(np.unique(labels))
    regions = measure.regionprops(painted, values, spacing=spacing)
    for region, row in zip(regions, found.measures, strict=True):
        named = dict(zip(columns(len(shape)), row, strict=True))
        assert row[: len(shape) + 1] == pytest.approx([*region.centroid, region.area])
        assert tuple(value for name, value in named.items() if "box" in name) == region.bbox
        inside = values[painted == region.label]
        assert named["intensity_q1"] == pytest.approx(np.percentile(inside, 25))
        assert named["intensity_variance"] == pytest.approx(inside.var())


@given(SHAPES, st.integers(0, 99))
def test_binned_labels_are_enlarged_by_linear_interpolation(shape, seed):
    labels, factors = np.random.default_rng(seed).random(shape) < 0.6, (1, 2, 3)[-len(shape) :]
    weight = ndimage.zoom(1.0 * labels, factors, order=1, mode="nearest", grid_mode=True)
    found = nuclei_of(labels.astype(np.int32), weight, (1,) * len(shape), factors)
    found.paint(painted := np.zeros(weight.shape, np.uint16), 0)
    clear = np.abs(weight - 0.5) > 1e-9
    assert np.array_equal(painted[clear], weight[clear] > 0.5)


def test_an_ellipsoid_is_measured_in_the_spacings_unit():
    z, y, x = np.ogrid[:15, :41, :61]
    mask = ((2 * z - 14) / 10) ** 2 + ((y - 20) / 15) ** 2 + ((x - 30) / 25) ** 2 < 1
    values = np.random.default_rng(0).gamma(3, size=mask.shape)
    found, inside = measured(mask, values, (2, 1, 1)), values[mask]
    assert [found[axis] for axis in "zyx"] == pytest.approx([14, 20, 30])
    assert found["volume"] == pytest.approx(4 / 3 * np.pi * 10 * 15 * 25, rel=0.02)
    assert [found[f"semiaxis_{i}"] for i in "123"] == pytest.approx([25, 15, 10], rel=0.02)
    assert found["axis_1_x"] == pytest.approx(1)
    assert found["intensity_skewness"] == pytest.approx(stats.skew(inside))
    assert found["intensity_kurtosis"] == pytest.approx(stats.kurtosis(inside))
    assert found["intensity_q3"] == pytest.approx(np.percentile(inside, 75))


def test_texture_agrees_with_scikit_images_regions():
    values = ndimage.gaussian_filter(np.random.default_rng(0).random((30, 30)), 1.5)
    found, counts, offsets = measured(values > 0, values, (1, 1)), [], []
    for level in np.linspace(values.min(), values.max(), texture.LEVELS + 2)[1:-1]:
        regions = measure.regionprops(measure.label(values > level, connectivity=1))
        counts.append(len(regions) / values.size)
        offsets.append(np.mean([np.hypot(*np.subtract(r.centroid, 14.5)) for r in regions]))
    assert found["sgf_bright_count_sd"] == pytest.approx(np.std(counts))
    radius = np.sqrt(values.size / np.pi)
    assert found["sgf_bright_displacement_mean"] == pytest.approx(np.mean(offsets) / radius)


def test_evaluation_of_a_worked_example():
    truth = np.array([[1, 1, 2, 2, 0, 3, 3, 3, 0, 4, 0, 0, 0]])
    found = np.array([[7, 7, 7, 7, 0, 5, 5, 6, 0, 0, 0, 0, 9]])
    result = evaluate(found, truth, (1, 2))
    assert result.precision_any_overlap == result.recall_any_overlap == 0.75
    assert result.f1_any_overlap == 0.75
    assert (result.precision_iou50, result.recall_iou50) == (0.25, 0.25)
    assert (result.mean_iou_of_matches, result.true_nuclei) == (2 / 3, 4)
    assert (result.merge_rate, result.split_rate, result.f1_iou50) == (0.25, 0.25, 0.25)
    assert (result.dice, result.hausdorff) == (14 / 16, 6)


@pytest.mark.parametrize("feature", TABLE_4_1, ids=str)
def test_table_4_1_agrees_with_scipy(feature):
    image = next(simulate((26, 30, 120), 4, radius=11.7)).image.astype(np.float32)
    image -= image.mean()
    expected = with_scipy(feature, image)
    assert np.abs(feature.of(FilterBank.of(image)) - expected).max() < 0.01 * np.abs(expected).max()
