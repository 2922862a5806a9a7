"""The part of a large image from which its settings are found."""

import math

import numpy as np

from claret import InputError
from claret.runtime import check_abort
from claret_nuclei.segmentation import grid
from claret_nuclei.stack import ImageScene

SAMPLE_VOXELS = 2**23


def sample_box(scene: ImageScene, most: int = SAMPLE_VOXELS) -> grid.Box:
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


def check_radius(scene: ImageScene, radius: float | None) -> None:
    """Refuse a given radius that no nucleus of the scene can have."""
    widest = np.max(np.multiply(scene.shape, scene.spacing))
    if radius is not None and not min(scene.spacing) <= radius <= widest:
        raise InputError(
            f"{scene.stack.name}: the radius {radius:g} must be between a voxel and the image's "
            f"size, in the unit of the spacing {scene.spacing}"
        )
