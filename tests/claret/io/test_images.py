import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import claret
from claret.io import Image, read_image, write_image

VOLUMES = arrays.arrays(
    st.sampled_from(["u1", "i2", "u2", "i4", "f4", "f8"]),
    arrays.array_shapes(min_dims=2, max_dims=4, max_side=6),
)


@given(VOLUMES, st.sampled_from(["a.nii", "a.nii.gz", "a.tif"]))
def test_an_image_survives_writing_and_reading(tmp_path_factory, values, name):
    write_image(Image(values), path := tmp_path_factory.mktemp("image") / name)
    np.testing.assert_array_equal(read_image(path).values, values, strict=True)


@given(st.sampled_from(["u1", "i2", "f4"]), st.sampled_from("<>"), st.integers(1, 150))
def test_scaled_and_byte_swapped_nifti_is_read_as_nibabel_does(tmp_path_factory, kind, order, side):
    values = np.random.default_rng(side).normal(500, 90, (side, side, 30))
    image = nibabel.Nifti1Image(values, None, nibabel.Nifti1Header(endianness=order), dtype=kind)
    nibabel.save(image, path := tmp_path_factory.mktemp("image") / "a.nii.gz")
    np.testing.assert_array_equal(read_image(path).values, nibabel.load(path).dataobj)


def test_a_flipped_bit_in_a_gzipped_image_is_noticed(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(99, 99, 99), dtype="u1")
    write_image(Image(noise), path := tmp_path / "a.nii.gz")
    content = bytearray(path.read_bytes())
    content[-999] ^= 1
    path.write_bytes(content)
    with pytest.raises(claret.InputError, match="CRC"):
        read_image(path)
