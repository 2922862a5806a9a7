"""A prediction that is quick enough to follow each stroke of a brush."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from scipy.special import softmax

import claret
from claret import Array, Samples
from claret.runtime import generator
from claret_nuclei.scribbles.examples import Marks, VoxelFeatures, check_counts, is_dark
from claret_nuclei.scribbles.features import TABLE_4_1
from claret_nuclei.scribbles.model import uncertainty_of
from claret_nuclei.segmentation.sample import check_radius
from claret_nuclei.stack import Scene

_TREES = 32
_MOST_VOXELS = 2**17
"""A larger part is predicted at every second voxel or fewer, which a screen hardly shows."""


@attrs.frozen(eq=False)
class Preview:
    """What the scribbles so far say about a part of the image. Both arrays have its shape."""

    probability: Array
    """From 0 to 1, that a voxel belongs to an object."""
    uncertainty: Array
    """From 0 where the classifier is sure to 255 where it cannot tell: the place to paint next."""


class LiveScribbles:
    """Previews of one image while it is painted. Use it from one thread at a time.

    It keeps the features of the marked voxels and of the part last shown, and fits a small, untuned
    forest. `train` makes the model to keep, from the same scribbles.

    Args:
        image: An array along [z,] y, x, a color picture along y, x, RGB, or a file's scene.
        spacing: An array's voxel size along [z,] y, x.
        radius: The objects' typical one in the spacing's unit. It is found if not given.
    """

    def __init__(
        self,
        image: Array | Scene,
        spacing: Sequence[float] | None = None,
        radius: float | None = None,
    ) -> None:
        self._scene, self._radius = Scene.of(image, spacing), radius
        check_radius(self._scene, radius)
        self._source: VoxelFeatures | None = None
        self._marked: dict[int, Array] = {}
        self._shown: tuple[list[range], Array] | None = None

    def update(self, scribbles: Array, box: Sequence[slice] = ()) -> Preview:
        """Learn from all scribbles, and predict a part of the image.

        Args:
            scribbles: Of the image's shape: 0 unlabeled, 1 background, 2 object.
            box: The visible part, as a slice for each of the first axes. By default all.

        Returns:
            The prediction in the box. The first call for a box takes longer than those after it.

        Raises:
            InputError: Fewer than three voxels of a class are marked.
        """
        marks = Marks.of(self._scene, np.asarray(scribbles), "the scribbles")
        check_counts([marks], "the scribbles")
        dark = is_dark([marks])
        if self._source is None or self._source.dark != dark:
            self._source = VoxelFeatures(self._scene, dark, self._radius, uses_network=True)
            self._marked, self._shown = {}, None
        labels = marks.is_object.astype(int)
        samples = Samples.of(self._rows(self._source, marks.places), labels, np.arange(len(labels)))
        samples = attrs.evolve(samples, weights=len(labels) / (2 * np.bincount(labels))[labels])
        forest = claret.create("classifier", "forest", trees=_TREES)
        fitted = forest.fit(samples, generator("preview"))

        parts = [*box, *[slice(None)] * (len(self._scene.shape) - len(box))]
        full = [
            range(*part.indices(n)[:2]) for part, n in zip(parts, self._scene.shape, strict=True)
        ]
        stride = 1
        while math.prod(len(each[::stride]) for each in full) > _MOST_VOXELS:
            stride += 1
        sparse = [each[::stride] for each in full]
        if self._shown is None or self._shown[0] != sparse:
            places = np.stack(np.meshgrid(*sparse, indexing="ij"), -1).reshape(-1, len(sparse))
            self._shown = sparse, self._source.rows(places, TABLE_4_1)
        coarse = softmax(forest.score(fitted, self._shown[1]), axis=1)[:, 1].astype(np.float32)
        nearest = [
            np.minimum((np.arange(len(each)) + stride // 2) // stride, len(few) - 1)
            for each, few in zip(full, sparse, strict=True)
        ]
        probability = coarse.reshape([len(each) for each in sparse])[np.ix_(*nearest)]
        return Preview(probability, uncertainty_of(probability))

    def _rows(self, source: VoxelFeatures, places: Array) -> Array:
        keys = np.ravel_multi_index(tuple(places.T), self._scene.shape).tolist()
        new = [n for n, key in enumerate(keys) if key not in self._marked]
        rows = source.rows(places[new], TABLE_4_1)
        self._marked |= {keys[n]: row for n, row in zip(new, rows, strict=True)}
        return np.array([self._marked[key] for key in keys])
