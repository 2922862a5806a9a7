import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage

import claret
from claret.imaging import FilterBank, opening


@given(arrays.array_shapes(min_dims=1, max_dims=3, min_side=1, max_side=9), st.integers(0, 11))
def test_opening_is_scipys(shape, reach):
    values = np.random.default_rng(reach).random(shape)
    expected = ndimage.grey_opening(values, 2 * reach + 1, mode="nearest")
    assert np.array_equal(opening(values, [reach] * len(shape)), expected)


def test_an_image_that_is_shared_among_cores_has_no_seam():
    values = np.random.default_rng(0).random((30, 301, 257), np.float32)
    with claret.using(jobs=3):
        opened, blurred = opening(values, (1, 3, 2)), FilterBank.of(values).gaussian(1.5)
    assert np.array_equal(opened, ndimage.grey_opening(values, (3, 7, 5), mode="nearest"))
    assert np.allclose(blurred, ndimage.gaussian_filter(values, 1.5), atol=1e-6)
