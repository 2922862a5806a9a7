"""An image as the threshold method and the scribbles see it: binned, a block at a time."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from claret import Array
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.contrast import Appearance, Contrast, contrast
from claret_nuclei.segmentation.sample import SAMPLE_VOXELS, sample_box
from claret_nuclei.segmentation.scale import estimate_appearance
from claret_nuclei.stack import ImageScene

_FIRST_SAMPLE_PIXELS, _ENOUGH_NUCLEI = 2**21, 300


@attrs.frozen(eq=False)
class View:
    """A part of an image on the working grid, with bright nuclei."""

    image: Array
    spacing: tuple[float, ...]
    looks: Appearance

    @classmethod
    def of(cls, values: Array, spacing: Sequence[float], looks: Appearance, dark: bool) -> "View":
        factors = grid.binning(spacing, looks.radius)
        image = grid.binned(values, factors)
        return cls(-image if dark else image, tuple(np.multiply(spacing, factors).tolist()), looks)

    @cached_property
    def contrast(self) -> Contrast:
        return contrast(self.image, self.spacing, self.looks)


def appearance(
    scene: ImageScene, dark: bool, radius: float | None, has_nuclei: bool = False
) -> Appearance | None:
    """What the scene's nuclei look like; None if it has none."""

    def within(voxels: int) -> Appearance | None:
        values = scene.read(sample_box(scene, voxels)).astype(np.float32)
        return estimate_appearance(-values if dark else values, scene.spacing, radius, has_nuclei)

    if len(scene.shape) == 2 and math.prod(scene.shape) > SAMPLE_VOXELS:
        looks = within(_FIRST_SAMPLE_PIXELS)
        if looks and looks.count >= _ENOUGH_NUCLEI:
            return looks
    return within(SAMPLE_VOXELS)
