import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from claret.imaging import dice, hausdorff


@given(st.integers(0, 10**6), st.sampled_from([(1.0, 1.0), (2.5, 0.7, 1.1)]))
def test_both_measures_equal_simpleitks(seed, spacing):
    masks = np.random.default_rng(seed).random((2, *[12] * len(spacing))) < 0.1
    images = [sitk.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
    for image in images:
        image.SetSpacing(spacing[::-1])
    overlap, distance = sitk.LabelOverlapMeasuresImageFilter(), sitk.HausdorffDistanceImageFilter()
    overlap.Execute(*images)
    distance.Execute(*images)
    assert dice(*masks) == pytest.approx(overlap.GetDiceCoefficient())
    assert hausdorff(*masks, spacing) == pytest.approx(distance.GetHausdorffDistance(), rel=1e-5)


def test_empty_masks():
    empty, full = np.zeros((3, 3)), np.ones((3, 3))
    assert (dice(empty, empty), hausdorff(empty, empty)) == (1, 0)
    assert (dice(empty, full), hausdorff(empty, full)) == (0, np.inf)
