"""The thesis's interactive scheme: a classifier learns from a few labeled voxels."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

import claret
from claret import Array, InputError, Samples, TrainedClassifier
from claret.runtime import generator
from claret_nuclei.scribbles.features import TABLE_4_1, Feature, all_features, map_features
from claret_nuclei.scribbles.selection import Round, eliminate
from claret_nuclei.segmentation import grid
from claret_nuclei.segmentation.contrast import Appearance
from claret_nuclei.segmentation.view import View, appearance
from claret_nuclei.stack import Scene

BACKGROUND, OBJECT = 1, 2
_FEWEST, _MOST = 3, 5000
"""Voxels per class and image."""
_BRIGHT, _AGREEMENT = 0.25, 0.7
"""Outlines follow the brightness if enough of the object scribbles reach this share of it."""

Images = Array | Scene | Sequence[Array | Scene]


@attrs.frozen(eq=False)
class Model:
    """What was learned from scribbles. `claret.io.save` and `load` store it."""

    classifier: TrainedClassifier
    features: tuple[Feature, ...]
    dimensions: int
    dark: bool
    """Whether the objects are darker than their surroundings."""
    trims: bool
    """Whether the scribbles bear out that objects end where their brightness falls off."""

    def probability(self, view: View) -> Array:
        """For each voxel, that it belongs to an object."""

        def predict(rows: Array) -> Array:
            return self.classifier.probabilities(rows)[:, 1].astype(np.float32)

        everywhere = np.ones(view.image.shape, bool)
        setting = view.spacing, view.looks.radius, self.features
        return map_features(predict, _scaled(view), everywhere, *setting).reshape(everywhere.shape)


@attrs.frozen(eq=False)
class _Examples:
    samples: Samples
    dimensions: int
    dark: bool
    bright: Array
    """Whether each sample stands out by its brightness alone."""


def train(
    images: Images,
    scribbles: Images,
    spacing: Sequence[float] | None = None,
    *,
    classifier: str = "forest",
    features: Sequence[Feature] = TABLE_4_1,
    radius: float | None = None,
) -> Model:
    """Learn from one or several images and their scribbles: 0 unlabeled, 1 background, 2 object."""
    chosen = claret.create("classifier", classifier)
    examples = _examples(images, scribbles, spacing, features, radius)
    samples = examples.samples
    trained = claret.fit_classifier(chosen, samples, claret.Recipe(balanced=True)).trained
    trims = bool(examples.bright[samples.labels == 1].mean() >= _AGREEMENT)
    return Model(trained, tuple(features), examples.dimensions, examples.dark, trims)


def select_features(
    images: Images,
    scribbles: Images,
    spacing: Sequence[float] | None = None,
    *,
    keep: int = 20,
    importance: str = "gini",
    radius: float | None = None,
) -> list[Round]:
    """Eliminate from all 56 features. Give the last round's `features` to `train`."""
    examples = _examples(images, scribbles, spacing, all_features(), radius)
    return eliminate(examples.samples, all_features(), examples.dimensions, keep, importance)


def _scaled(view: View) -> Array:
    """Free of the background and the exposure, so that a model suits other frames."""
    return view.contrast.signal / np.float32(view.looks.brightness)


def _examples(
    images: Images,
    scribbles: Images,
    spacing: Sequence[float] | None,
    features: Sequence[Feature],
    radius: float | None,
) -> _Examples:
    scenes, drawn = (
        [Scene.of(each, spacing) for each in (given if isinstance(given, Sequence) else [given])]
        for given in (images, scribbles)
    )
    name = drawn[0].stack.name.replace("the image", "the scribbles")
    if [s.shape for s in scenes] != [d.shape for d in drawn]:
        raise InputError(f"{name}: each image needs scribbles of its own shape")
    if len({len(scene.shape) for scene in scenes}) > 1:
        raise InputError(f"{name}: one model cannot learn from both 2D and 3D images")
    marks = [(scene, *_marks(each)) for scene, each in zip(scenes, drawn, strict=True)]
    marks = [mark for mark in marks if len(mark[2])]
    counts = sum((np.bincount(labels, minlength=2) for _, _, labels in marks), np.zeros(2, int))
    if counts.min() < _FEWEST:
        raise InputError(
            f"{name}: {counts[0]} voxels are marked 1 (background) and {counts[1]} are marked "
            f"2 (object). Mark at least {_FEWEST} of each"
        )
    dark = _is_dark(marks)
    parts: list[tuple[Array, Array, Array]] = []
    for scene, places, labels in marks:
        if not (looks := appearance(scene, dark, radius)):
            raise InputError(f"{scene.stack.name}: nothing in it stands out from the noise")
        parts += _rows(scene, places, labels, looks, dark, features)
    rows, labels, bright = (np.concatenate(each) for each in zip(*parts, strict=True))
    samples = Samples.of(rows, labels, np.arange(len(labels)))
    return _Examples(samples, len(scenes[0].shape), dark, bright)


def _marks(scribbles: Scene) -> tuple[Array, Array]:
    """(voxels, axes) places and their classes from 0. Of very many, a random share."""
    values = scribbles.read()
    marked = np.flatnonzero(values)
    kinds = values.flat[marked]
    if len(other := np.setdiff1d(kinds, [BACKGROUND, OBJECT])):
        raise InputError(
            f"{scribbles.stack.name}: scribbles are 0 (unlabeled), 1 (background) or 2 (object), "
            f"and these have the value {other[0]}"
        )
    rng = generator("scribbles")
    chosen = np.concatenate([rng.permutation(marked[kinds == k])[:_MOST] for k in (1, 2)])
    places = np.column_stack(np.unravel_index(chosen, values.shape))
    return places, (values.flat[chosen] == OBJECT).astype(int)


def _is_dark(marks: Sequence[tuple[Scene, Array, Array]]) -> bool:
    """Whether objects are darker than the typical voxel, and than the marked background."""
    offsets = [scene.read()[tuple(places.T)].astype(float) for scene, places, _ in marks]
    values, labels = np.concatenate(offsets), np.concatenate([each for _, _, each in marks])
    typical = np.median(marks[0][0].read().flat[::101])
    return bool(np.median(values[labels == 1]) < min(np.median(values[labels == 0]), typical))


def _rows(
    scene: Scene,
    places: Array,
    labels: Array,
    looks: Appearance,
    dark: bool,
    features: Sequence[Feature],
) -> Iterator[tuple[Array, Array, Array]]:
    """Features, classes and `_Examples.bright` from each block that has scribbles."""
    factors = grid.binning(scene.spacing, looks.radius)
    for block in grid.blocks(scene.shape, scene.spacing, looks.radius):
        if (here := block.holds(places)).any():
            view = View.of(scene.read(block.box), scene.spacing, looks, dark)
            within = (places[here] - [part.start for part in block.box]) // factors
            flat = np.ravel_multi_index(tuple(within.T), view.image.shape)
            wanted = np.zeros(view.image.shape, bool)
            wanted.flat[flat] = True
            rows = map_features(
                np.asarray, _scaled(view), wanted, view.spacing, looks.radius, features
            )
            order = np.unique(flat, return_inverse=True)[1]
            yield rows[order], labels[here], view.contrast.level.flat[flat] > _BRIGHT
