"""Measuring masks that another program drew, or that a person corrected."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array, InputError
from claret_nuclei.measure.evaluation import as_instances
from claret_nuclei.measure.objects import Nuclei
from claret_nuclei.segmentation.grid import Tile
from claret_nuclei.segmentation.result import Segmentation
from claret_nuclei.stack import ImageScene

_DENSE_LABELS = 2**20
"""Up to this number, labels serve as indices as they are."""


def measure_labels(
    image: Array | ImageScene, labels: Array | ImageScene, spacing: Sequence[float] | None = None
) -> Segmentation:
    """Measure given nuclei as `segment` measures its own.

    Args:
        image: An array along [z,] y, x, a color picture along y, x, RGB, or a file's scene.
        labels: Whole numbers of the image's shape, with 0 for background. A binary mask is split
            into its connected parts.
        spacing: An array's voxel size along [z,] y, x.

    Returns:
        The nuclei in the order of their labels, which they keep.
    """
    scene = ImageScene.of(image, spacing)
    name = labels.stack.name if isinstance(labels, ImageScene) else "the labels"
    given = labels.read() if isinstance(labels, ImageScene) else np.asarray(labels)
    if given.shape != scene.shape:
        raise InputError(f"{name}: the shape {given.shape} is not the image's, {scene.shape}")
    fractional = given.dtype.kind == "f" and (given % 1 != 0).any()
    if fractional or given.min() < 0 or given.max() >= 2**32:
        raise InputError(f"{name}: labels are whole numbers from 0, and these are not")
    given, numbers = as_instances(given), None
    if given.max() > _DENSE_LABELS:
        numbers = np.union1d(0, given).astype(np.int64)
        given = np.searchsorted(numbers, given)
    ndim, whole = given.ndim, tuple(slice(0, size) for size in given.shape)
    setting = scene.read(), scene.spacing, Tile(whole, whole), scene.read_channels()
    nuclei = Nuclei.in_block(given.astype(np.int32, copy=False), (1,) * ndim, *setting)
    nuclei = nuclei.only(np.argsort(nuclei.labels))
    if numbers is not None:
        nuclei = attrs.evolve(nuclei, labels=numbers[nuclei.labels])
    return Segmentation(scene, nuclei, nuclei.median_radius(ndim), "labels")
