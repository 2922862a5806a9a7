"""The thesis's interactive scheme: a classifier learns from a few labeled voxels."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

import claret
from claret import Array, TrainedClassifier
from claret_nuclei.scribbles.examples import Examples, Images, scaled_signal
from claret_nuclei.scribbles.features import TABLE_4_1, Feature, all_features, map_features
from claret_nuclei.scribbles.selection import Round, eliminate
from claret_nuclei.segmentation.view import View


@attrs.frozen(eq=False)
class Model:
    """What was learned from scribbles. `claret.io.save` and `load` store it."""

    state_version: ClassVar[int] = 2

    classifier: TrainedClassifier
    """It tells objects from background by a voxel's features."""
    features: tuple[Feature, ...]
    """The filters whose values it takes."""
    dimensions: int
    """2 or 3."""
    dark: bool
    """Whether the objects are darker than their surroundings."""
    trims: bool
    """Whether an automatic method draws the outlines, because it finds the marked objects."""
    uses_network: bool = False
    """Whether that method is the network, which then also finds the radius, or the threshold."""

    @classmethod
    def migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """The state of version 1 as that of version 2."""
        return state | {"uses_network": False}

    def probability(self, view: View) -> Array:
        """For each voxel of a block, that it belongs to an object."""

        def predict(rows: Array) -> Array:
            return self.classifier.probabilities(rows)[:, 1].astype(np.float32)

        signal, setting = scaled_signal(view), (view.spacing, view.looks.radius, self.features)
        return map_features(predict, signal, np.ones(signal.shape, bool), *setting).reshape(
            signal.shape
        )


def uncertainty_of(probability: Array) -> Array:
    """From 0 at a probability of 0 or 1 to 255 at one half."""
    return np.asarray(np.rint(255 * (1 - np.abs(2 * probability - 1))), np.uint8)


def train(
    images: Images,
    scribbles: Images,
    spacing: Sequence[float] | None = None,
    *,
    classifier: str = "forest",
    features: Sequence[Feature] = TABLE_4_1,
    radius: float | None = None,
) -> Model:
    """Learn from scribbles what counts as an object.

    Args:
        images: An array along [z,] y, x or a scene, or a list of them.
        scribbles: For each image one of its shape: 0 unlabeled, 1 background, 2 object.
        spacing: The arrays' voxel size along [z,] y, x.
        classifier: The name of any installed classifier.
        features: The filters whose values it takes.
        radius: The objects' typical one in the spacing's unit. It is found if not given.

    Returns:
        A model for `segment`.
    """
    chosen = claret.create("classifier", classifier)
    examples = Examples.of(images, scribbles, spacing, features, radius)
    trained = claret.fit_classifier(chosen, examples.samples, claret.Recipe(balanced=True)).trained
    traits = examples.dimensions, examples.dark, examples.trims, examples.uses_network
    return Model(trained, tuple(features), *traits)


def select_features(
    images: Images,
    scribbles: Images,
    spacing: Sequence[float] | None = None,
    *,
    keep: int = 20,
    importance: str = "gini",
    radius: float | None = None,
) -> list[Round]:
    """Eliminate the least important of all 56 features, round by round.

    Args:
        images: As for `train`.
        scribbles: As for `train`.
        spacing: As for `train`.
        keep: How many features are left in the end.
        importance: "gini" or "permutation".
        radius: As for `train`.

    Returns:
        The rounds. Give the last one's `features` to `train`.
    """
    examples = Examples.of(images, scribbles, spacing, all_features(), radius)
    return eliminate(examples.samples, all_features(), examples.dimensions, keep, importance)
