"""A prediction that is quick enough to follow each stroke of a brush."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

import attrs
import numpy as np
from scipy.special import softmax

import claret
from claret import Array, Samples
from claret.runtime import generator
from claret_nuclei.scribbles.examples import (
    Marks,
    NothingStandsOut,
    VoxelFeatures,
    all_marks,
    is_dark,
    typical_value,
)
from claret_nuclei.scribbles.features import TABLE_4_1
from claret_nuclei.scribbles.model import uncertainty_of
from claret_nuclei.segmentation.sample import check_radius
from claret_nuclei.stack import ImageScene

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
    """Previews of an image or a movie while it is painted. Use it from one thread at a time.

    It keeps the features of the marked voxels and of the part last shown, and fits a small, untuned
    forest. `train` makes the model to keep, from the same scribbles.

    Args:
        image: An array along [z,] y, x, a color picture along y, x, RGB, or a file's scene.
        spacing: An array's voxel size along [z,] y, x.
        radius: The objects' typical one in the spacing's unit. It is found if not given.
    """

    def __init__(
        self,
        image: Array | ImageScene,
        spacing: Sequence[float] | None = None,
        radius: float | None = None,
    ) -> None:
        self._scene, self._radius = ImageScene.of(image, spacing), radius
        check_radius(self._scene, radius)
        self._typical, self._dark = typical_value(self._scene), self._scene.stack.stained
        self._known: dict[ImageScene, dict[int, Array]] = {}
        """The features of voxels that have been marked, by their flat index."""
        self._source: VoxelFeatures | None = None
        self._shown: tuple[object, Array] | None = None

    def prepare(self, box: Sequence[slice] = (), scene: ImageScene | None = None) -> None:
        """Compute the features ahead of the first strokes. The arguments are those of `update`."""
        scene = scene or self._scene
        with suppress(NothingStandsOut):  # the scribbles may yet say that the objects are dark
            self._shown_features(scene, _ranges(box, scene.shape)[1])

    def update(
        self,
        scribbles: Array | None,
        box: Sequence[slice] = (),
        scene: ImageScene | None = None,
        others: Mapping[ImageScene, Array] | None = None,
    ) -> Preview:
        """Learn from all scribbles, and predict a part of the image.

        Args:
            scribbles: Of the frame's shape: 0 unlabeled, 1 background, 2 object. Or None.
            box: The visible part, as a slice for each of the first axes. By default all.
            scene: The frame that is shown, if it is not the image given at first.
            others: The scribbles of further frames.

        Returns:
            The prediction in the box. The first call for a box takes longer than those after it.

        Raises:
            InputError: Fewer than three voxels of a class are marked.
        """
        scene = scene or self._scene
        painted = {**(others or {}), **({} if scribbles is None else {scene: scribbles})}
        marks = all_marks(list(painted), list(painted.values()), None)
        if (dark := is_dark(marks, self._typical)) != self._dark:
            self._dark, self._known, self._source, self._shown = dark, {}, None, None
        labels = np.concatenate([each.is_object for each in marks]).astype(int)
        rows = np.concatenate([self._rows(each) for each in marks])
        samples = Samples.of(rows, labels, np.arange(len(labels)))
        samples = attrs.evolve(samples, weights=len(labels) / (2 * np.bincount(labels))[labels])
        forest = claret.create("classifier", "forest", trees=_TREES)
        fitted = forest.fit(samples, generator("preview"))

        full, sparse = _ranges(box, scene.shape)
        scores = forest.score(fitted, self._shown_features(scene, sparse))
        coarse = softmax(scores, axis=1)[:, 1].astype(np.float32).reshape([*map(len, sparse)])
        nearest = [
            np.minimum((np.arange(len(each)) + few.step // 2) // few.step, len(few) - 1)
            for each, few in zip(full, sparse, strict=True)
        ]
        probability = coarse[np.ix_(*nearest)]
        return Preview(probability, uncertainty_of(probability))

    def _shown_features(self, scene: ImageScene, sparse: list[range]) -> Array:
        if self._shown is None or self._shown[0] != (scene, sparse):
            places = np.stack(np.meshgrid(*sparse, indexing="ij"), -1).reshape(-1, len(sparse))
            self._shown = (scene, sparse), self._features(scene, places)
        return self._shown[1]

    def _rows(self, marks: Marks) -> Array:
        known = self._known.setdefault(marks.scene, {})
        keys = np.ravel_multi_index(tuple(marks.places.T), marks.scene.shape).tolist()
        if new := [n for n, key in enumerate(keys) if key not in known]:
            rows = self._features(marks.scene, marks.places[new])
            known |= {keys[n]: row for n, row in zip(new, rows, strict=True)}
        return np.array([known[key] for key in keys])

    def _features(self, scene: ImageScene, places: Array) -> Array:
        if self._source is None or self._source.scene != scene:
            self._source = VoxelFeatures(scene, self._dark, self._radius, uses_network=True)
        return self._source.rows(places, TABLE_4_1)


def _ranges(box: Sequence[slice], shape: Sequence[int]) -> tuple[list[range], list[range]]:
    """The box's indices along each axis, and those of them that are predicted."""
    parts = [*box, *[slice(None)] * (len(shape) - len(box))]
    full, stride = [range(*part.indices(n)[:2]) for part, n in zip(parts, shape, strict=True)], 1
    while math.prod(len(each[::stride]) for each in full) > _MOST_VOXELS:
        stride += 1
    return full, [each[::stride] for each in full]
