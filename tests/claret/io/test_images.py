import nibabel
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import claret
from claret.io import Image, open_image, write_image

VOLUMES = arrays.arrays(
    st.sampled_from(["u1", "i2", "u2", "i4", "f4", "f8"]),
    arrays.array_shapes(min_dims=2, max_dims=4, max_side=6),
)


@given(VOLUMES, st.sampled_from(["a.nii", "a.nii.gz", "a.tif"]))
def test_an_image_survives_writing_and_reading(tmp_path_factory, values, name):
    write_image(Image(values), path := tmp_path_factory.mktemp("image") / name)
    np.testing.assert_array_equal(open_image(path).values, values, strict=True)


@given(st.sampled_from(["u1", "i2", "f4"]), st.sampled_from("<>"), st.integers(1, 150))
def test_scaled_and_byte_swapped_nifti_is_read_as_nibabel_does(tmp_path_factory, kind, order, side):
    values = np.random.default_rng(side).normal(500, 90, (side, side, 30))
    image = nibabel.Nifti1Image(values, None, nibabel.Nifti1Header(endianness=order), dtype=kind)
    nibabel.save(image, path := tmp_path_factory.mktemp("image") / "a.nii.gz")
    np.testing.assert_array_equal(open_image(path).values, nibabel.load(path).dataobj)


def test_a_flipped_bit_in_a_gzipped_image_is_noticed(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(99, 99, 99), dtype="u1")
    write_image(Image(noise), path := tmp_path / "a.nii.gz")
    content = bytearray(path.read_bytes())
    content[-999] ^= 1
    path.write_bytes(content)
    with pytest.raises(claret.InputError, match="CRC"):
        open_image(path).values  # noqa: B018


@pytest.mark.parametrize(("frames", "message"), [(5, "cut short"), (10**9, "past the limit")])
def test_an_ome_tiff_that_claims_more_planes_than_it_has_is_refused(tmp_path, frames, message):
    path = tmp_path / "a.ome.tif"
    tifffile.imwrite(path, np.ones((2, 9, 9), "u1"), metadata={"axes": "TYX"})
    tifffile.tiffcomment(path, tifffile.tiffcomment(path).replace('SizeT="2"', f'SizeT="{frames}"'))
    with pytest.raises(claret.InputError, match=message):
        open_image(path).values  # noqa: B018


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_plain_stack_that_is_cut_anywhere_is_refused(tmp_path, compression):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        for plane in np.random.default_rng(0).integers(255, size=(4, 9, 9), dtype="u1"):
            file.write(plane, metadata=None, compression=compression)
    whole = path.read_bytes()
    for length in range(1, len(whole) - 16, 5):
        path.write_bytes(whole[:length])
        with pytest.raises(claret.InputError):
            open_image(path).values  # noqa: B018


@given(
    st.tuples(*[st.one_of(st.integers(0, 4), st.slices(5))] * 4),
    st.sampled_from([{}, {"byteorder": ">"}, {"compression": "zlib"}, {"tile": (16, 16)}]),
    st.sampled_from([{}, {"ome": True}]),
)
def test_a_part_of_a_tiff_is_that_of_the_array(tmp_path_factory, index, layout, kind):
    values, path = np.arange(5**4, dtype="u2").reshape([5] * 4), tmp_path_factory.mktemp("a") / "a"
    tifffile.imwrite(path, values, **layout, **kind)
    stored = open_image(path).source
    np.testing.assert_array_equal(stored[index], values[index])


def test_a_part_of_a_huge_compressed_page_is_that_of_the_array(tmp_path):
    values = np.add.outer(*[np.arange(3000, dtype="u2")] * 2)
    tifffile.imwrite(path := tmp_path / "a.tif", values, compression="zlib")
    assert np.array_equal(open_image(path).source[7:90, 2900:], values[7:90, 2900:])
