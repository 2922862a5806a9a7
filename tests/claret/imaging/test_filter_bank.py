from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from claret.imaging import FilterBank, filter_radius, symmetric_eigenvalues


@pytest.fixture(params=[((31, 24), (1, 1)), ((14, 19, 23), (1.5, 0.8, 1)), ((2, 1, 9), (1, 1, 1))])
def bank(request):
    shape, spacing = request.param
    return FilterBank.of(np.asfortranarray(np.random.default_rng(0).normal(size=shape)), spacing)


def peer(bank, sigma, *axes, image=None):
    order, spacing = (
        np.bincount(axes, minlength=bank.image.ndim) if axes else 0,
        np.array(bank.spacing),
    )
    image = bank.image.astype(float) if image is None else image
    return ndimage.gaussian_filter(image, sigma / spacing, order) / np.prod(spacing**order)


def descending(entry, size):
    rows = np.array([[entry(a, b) for a in range(size)] for b in range(size)])
    return np.moveaxis(np.linalg.eigvalsh(np.moveaxis(rows, (0, 1), (-2, -1))), -1, 0)[::-1]


def assert_close(ours, theirs, share):
    np.testing.assert_allclose(ours, theirs, atol=share * np.abs(theirs).max())


def test_smoothing_and_first_derivatives_equal_scipys(bank):
    gradient = [peer(bank, 2, axis) for axis in range(bank.image.ndim)]
    assert_close(bank.gaussian(2), peer(bank, 2), 1e-5)
    assert_close(bank.difference_of_gaussians(2, 0.5), peer(bank, 2) - peer(bank, 1), 1e-5)
    assert_close(bank.gradient(2), gradient, 2e-3)
    assert_close(bank.gradient_magnitude(2), np.linalg.norm(gradient, axis=0), 2e-3)


def test_second_derivatives_and_tensors_equal_scipys(bank):
    size = bank.image.ndim
    assert_close(bank.laplacian(2), sum(peer(bank, 2, a, a) for a in range(size)), 1e-2)
    assert_close(
        bank.hessian_eigenvalues(2), descending(lambda a, b: peer(bank, 2, a, b), size), 1e-2
    )
    tensor = descending(lambda a, b: peer(bank, 3, image=peer(bank, 2, a) * peer(bank, 2, b)), size)
    assert_close(bank.structure_tensor_eigenvalues(2, 3), tensor, 4e-3)


def test_local_extremes_equal_scipys(bank):
    assert np.array_equal(bank.local_minimum(), ndimage.minimum_filter(bank.image, 3))
    assert np.array_equal(bank.local_maximum(), ndimage.maximum_filter(bank.image, 3))


def test_the_hessian_of_a_quadratic_is_exact_across_thick_slices():
    z, y = np.mgrid[-5:6, -10:11] * np.array([8, 0.5])[:, None, None]
    hessian = FilterBank.of(100 + 0.5 * z**2 + 2 * z * y - y**2, (8, 0.5)).hessian(0.6)
    np.testing.assert_allclose(hessian[:, 5, 10], [1, 2, -2], rtol=1e-3)


def test_a_tile_with_the_stated_overlap_equals_the_whole():
    image, reach = np.random.default_rng(0).normal(size=(50, 20)), filter_radius(1.6)
    tile = FilterBank.of(image[20 - reach : 30 + reach]).laplacian(1.6)
    assert np.array_equal(tile[reach:-reach], FilterBank.of(image).laplacian(1.6)[20:30])


@given(st.sampled_from([2, 3]), st.lists(st.integers(-3, 3), min_size=6, max_size=6))
def test_eigenvalues_equal_lapacks_also_when_repeated(size, entries):
    triangle = dict(zip(combinations_with_replacement(range(size), 2), entries, strict=False))
    expected = descending(lambda a, b: triangle[min(a, b), max(a, b)], size)
    ours = symmetric_eigenvalues(np.array([*triangle.values()])[:, None])
    np.testing.assert_allclose(ours[:, 0], expected, atol=1e-5)
