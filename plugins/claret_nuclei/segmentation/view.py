"""An image as the methods see it: surveyed once, then binned a block at a time."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from claret import Array, InputError
from claret.runtime import check_abort
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.contrast import Appearance, Contrast, contrast
from claret_nuclei.segmentation.scale import survey
from claret_nuclei.stack import Scene

_SAMPLE_VOXELS = 2**23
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


def sample_box(scene: Scene, most: int = _SAMPLE_VOXELS) -> grid.Box:
    """The whole image or, of a large one, its most structured part of `most` voxels."""
    sizes = list(scene.shape)
    while math.prod(sizes) > most:
        longest = np.argmax(np.multiply(sizes, scene.spacing))
        sizes[longest] = sizes[longest] * 9 // 10
    if tuple(sizes) == scene.shape:
        return tuple(slice(0, size) for size in sizes)
    counts = np.ceil(np.divide(scene.shape, sizes)).astype(int)
    starts = [
        np.linspace(0, n - s, c, dtype=int)
        for n, s, c in zip(scene.shape, sizes, counts, strict=True)
    ]
    boxes = [
        tuple(
            slice(int(at[i]), int(at[i]) + n) for at, i, n in zip(starts, index, sizes, strict=True)
        )
        for index in np.ndindex(*counts)
    ]

    def structure(box: grid.Box) -> float:
        check_abort()
        few = (slice(box[0].start + sizes[0] // 8, box[0].stop, max(sizes[0] // 4, 1)), *box[1:])
        values = scene.read(few if len(box) == 3 else box)
        return float(np.abs(np.diff(grid.binned(values, (1, 4, 4)[-len(box) :]), 2)).mean())

    return max(boxes, key=structure)


def appearance(scene: Scene, dark: bool, radius: float | None) -> Appearance | None:
    """What the scene's nuclei look like; None if it has none."""
    if radius is not None and not min(scene.spacing) <= radius <= np.max(
        np.multiply(scene.shape, scene.spacing)
    ):
        raise InputError(
            f"{scene.stack.name}: the radius {radius:g} must be between a voxel and the image's "
            f"size, in the unit of the spacing {scene.spacing}"
        )

    def surveyed(voxels: int) -> Appearance | None:
        values = scene.read(sample_box(scene, voxels)).astype(np.float32)
        return survey(-values if dark else values, scene.spacing, radius)

    if len(scene.shape) == 2 and math.prod(scene.shape) > _SAMPLE_VOXELS:
        looks = surveyed(_FIRST_SAMPLE_PIXELS)
        if looks and looks.count >= _ENOUGH_NUCLEI:
            return looks
    return surveyed(_SAMPLE_VOXELS)
