"""From scribbles to the rows that a classifier learns from."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import attrs
import numpy as np

from claret import Array, InputError, Samples
from claret.runtime import generator
from claret_nuclei.network.detector import Detector
from claret_nuclei.scribbles.features import Feature, feature_reach, map_features
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.contrast import Appearance
from claret_nuclei.segmentation.sample import check_radius, sample_box
from claret_nuclei.segmentation.view import View, appearance
from claret_nuclei.stack import ImageScene

BACKGROUND, OBJECT = 1, 2
_FEWEST, _MOST = 3, 5000
"""Voxels per class and image."""
_BRIGHT = 0.25
"""The share of a nucleus's brightness from which a voxel stands out."""
_AGREEMENT = 0.7
"""A method may draw the outlines if it finds this share of the voxels marked as objects."""

Images = Array | ImageScene | Sequence[Array | ImageScene]


class NothingStandsOut(InputError):
    """An image has no objects whose size and brightness could scale the features."""


@attrs.frozen(eq=False)
class Marks:
    """The marked voxels of one image. Of very many, a random share."""

    scene: ImageScene
    places: Array
    """(voxels, axes) indices."""
    is_object: Array
    values: Array
    """The image's."""

    @classmethod
    def of(cls, scene: ImageScene, values: Array, name: str) -> "Marks":
        if values.shape != scene.shape:
            raise InputError(f"{name}: each image needs scribbles of its own shape")
        marked = np.flatnonzero(values != 0)
        kinds = values.flat[marked]
        if len(other := np.setdiff1d(kinds, [0, BACKGROUND, OBJECT])):
            raise InputError(
                f"{name}: scribbles are 0 (unlabeled), 1 (background) or 2 (object), "
                f"and these have the value {other[0]}"
            )
        rng = generator("scribbles")
        chosen = np.concatenate([rng.permutation(marked[kinds == k])[:_MOST] for k in (1, 2)])
        places = np.column_stack(np.unravel_index(chosen, values.shape))
        if not len(places):
            return cls(scene, places, np.empty(0, bool), np.empty(0))
        low, high = places.min(axis=0), places.max(axis=0) + 1
        around = scene.read(tuple(map(slice, low.tolist(), high.tolist())))
        return cls(scene, places, values.flat[chosen] == OBJECT, around[*(places - low).T])


def _check_counts(marks: Sequence[Marks], name: str) -> None:
    counts = np.bincount(np.concatenate([each.is_object for each in marks]), minlength=2)
    if counts.min() < _FEWEST:
        raise InputError(
            f"{name}: {counts[0]} voxels are marked 1 (background) and {counts[1]} are marked "
            f"2 (object). Mark at least {_FEWEST} of each"
        )


def typical_value(scene: ImageScene) -> float:
    return float(np.median(scene.read(sample_box(scene)).flat[::101]))


def is_dark(marks: Sequence[Marks], typical: float) -> bool:
    """Whether objects are darker than the `typical` voxel, and than the marked background."""
    values = np.concatenate([each.values.astype(float) for each in marks])
    is_object = np.concatenate([each.is_object for each in marks])
    return bool(np.median(values[is_object]) < min(np.median(values[~is_object]), typical))


def set_up(
    scene: ImageScene, dark: bool, radius: float | None, uses_network: bool
) -> tuple[Appearance | None, Detector | None]:
    """What the nuclei look like, at the radius that the network finds if it is used."""
    detector = Detector.of(scene, sample_box(scene), dark, radius) if uses_network else None
    if detector is None:
        return appearance(scene, dark, radius), None
    return appearance(scene, dark, detector.radius, bool(detector.scale)), detector


def scaled_signal(view: View) -> Array:
    """Free of the background and the exposure, so that a model suits other frames."""
    return view.contrast.signal / np.float32(view.looks.brightness)


class VoxelFeatures:
    """The features of any voxels of one image. It remembers the blocks that it last worked on."""

    def __init__(
        self, scene: ImageScene, dark: bool, radius: float | None, uses_network: bool
    ) -> None:
        looks, self._detector = set_up(scene, dark, radius, uses_network)
        if looks is None:
            raise NothingStandsOut(f"{scene.stack.name}: nothing in it stands out from the noise")
        self.scene, self.dark, self.looks = scene, dark, looks
        self.factors = grid.binning(scene.spacing, looks.radius)
        self._blocks = grid.blocks(scene.shape, scene.spacing, looks.radius)
        self._view = lru_cache(2)(self._new_view)

    def rows(self, places: Array, features: Sequence[Feature]) -> Array:
        """(voxels, channels) at (voxels, axes) indices."""
        channels = sum(each.channels(len(self.factors)) for each in features)
        rows = np.empty((len(places), channels), np.float32)
        for block, here, within in self._by_block(places):
            view = self._view(block)
            reach = [feature_reach(features, view.looks.radius, step) for step in view.spacing]
            low = np.maximum(within.min(axis=0) - reach, 0)
            signal = scaled_signal(view)[*map(slice, low, within.max(axis=0) + reach + 1)]
            flat = np.ravel_multi_index(tuple((within - low).T), signal.shape)
            wanted = np.zeros(signal.shape, bool)
            wanted.flat[flat] = True
            setting = view.spacing, view.looks.radius, features
            order = np.unique(flat, return_inverse=True)[1]
            rows[here] = map_features(np.asarray, signal, wanted, *setting)[order]
        return rows

    def stand_out(self, places: Array) -> Array:
        """Whether the network, or without it the brightness alone, puts each voxel in a nucleus."""
        found = np.zeros(len(places), bool)
        for block, here, within in self._by_block(places):
            if self._detector:
                box = self._blocks[block].box
                labels = self._detector.find(self.scene, box, self.scene.read(box)).labels
                found[here] = labels[*within.T] > 0
            else:
                found[here] = self._view(block).contrast.level[*within.T] > _BRIGHT
        return found

    def _by_block(self, places: Array) -> Iterator[tuple[int, Array, Array]]:
        """Each block's number, which places it holds, and those on its working grid."""
        for number, block in enumerate(self._blocks):
            if (here := block.holds(places)).any():
                yield number, here, (places[here] - [p.start for p in block.box]) // self.factors

    def _new_view(self, block: int) -> View:
        values = self.scene.read(self._blocks[block].box)
        return View.of(values, self.scene.spacing, self.looks, self.dark)


@attrs.frozen(eq=False)
class Examples:
    """The marked voxels of all images, and what they say about the objects."""

    samples: Samples
    dimensions: int
    dark: bool
    trims: bool
    uses_network: bool

    @classmethod
    def of(
        cls,
        images: Images,
        scribbles: Images,
        spacing: Sequence[float] | None,
        features: Sequence[Feature],
        radius: float | None,
    ) -> "Examples":
        marks = all_marks(images, scribbles, spacing)
        for each in marks:
            check_radius(each.scene, radius)
        dark = is_dark(marks, typical_value(marks[0].scene))
        try:
            rows, uses_network = _rows(marks, dark, radius, features, uses_network=True)
        except NothingStandsOut:
            uses_network = False
        trims = uses_network
        if not uses_network:
            rows, trims = _rows(marks, dark, radius, features, uses_network=False)
        labels = np.concatenate([each.is_object for each in marks]).astype(int)
        samples = Samples.of(rows, labels, np.arange(len(labels)))
        return cls(samples, len(marks[0].scene.shape), dark, trims, uses_network)


def _rows(
    marks: Sequence[Marks],
    dark: bool,
    radius: float | None,
    features: Sequence[Feature],
    uses_network: bool,
) -> tuple[Array, bool]:
    """The marked voxels' features, and whether the automatic method finds the marked objects."""
    rows, found = [], []
    for each in marks:
        source = VoxelFeatures(each.scene, dark, radius, uses_network)
        rows.append(source.rows(each.places, features))
        found.append(source.stand_out(each.places[each.is_object]))
    return np.concatenate(rows), bool(np.concatenate(found).mean() >= _AGREEMENT)


def all_marks(images: Images, scribbles: Images, spacing: Sequence[float] | None) -> list[Marks]:
    given, drawn = (list(x) if isinstance(x, Sequence) else [x] for x in (images, scribbles))
    scenes = [ImageScene.of(each, spacing) for each in given]
    name = drawn[0].stack.name if drawn and isinstance(drawn[0], ImageScene) else "the scribbles"
    if len(scenes) != len(drawn) or not scenes:
        raise InputError(f"{name}: each image needs scribbles of its own shape")
    if len({len(scene.shape) for scene in scenes}) > 1:
        raise InputError(f"{name}: one model cannot learn from both 2D and 3D images")
    marks = [
        Marks.of(scene, each.read() if isinstance(each, ImageScene) else np.asarray(each), name)
        for scene, each in zip(scenes, drawn, strict=True)
    ]
    _check_counts(marks, name)
    return [each for each in marks if len(each.places)]
