"""What the models that use images learn: it segments images that no one has labeled."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, InputError
from claret.runtime import parallel_stream
from claret_fusion.features import PER_MODALITY, ImageFeatures
from claret_fusion.fusion import Fusion


@attrs.frozen(eq=False)
class Segmenter:
    """Logistic models on the image features. `claret.io.save` and `load` store it.

    Attributes:
        classes: The label values.
        dimensions: Of the images that it learned from, 2 or 3.
        normalize: Whether each image is first divided by its median magnitude.
    """

    classes: Array
    weights: Array
    """(binary problems, models to average, features and intercept); see `class_probabilities`."""
    dimensions: int
    normalize: bool

    def segment(self, images: Iterable[Array], spacing: Sequence[float] | None = None) -> Fusion:
        """Segment one image per modality, given in the order of training."""
        given, modalities = tuple(images), self.weights.shape[-1] // PER_MODALITY
        shapes = [image.shape for image in given]
        if len(given) != modalities or len(set(shapes)) > 1 or len(shapes[0]) != self.dimensions:
            raise InputError(
                f"the model needs {modalities} {self.dimensions}D image(s) of one shape, "
                f"and got the shapes {shapes}"
            )
        sizes = (1.0,) * self.dimensions if spacing is None else tuple(spacing)
        features = ImageFeatures.of(given, sizes, self.normalize)
        table = np.empty((*shapes[0], len(self.classes)), np.float32)
        slabs = features.slabs()
        for key, rows in parallel_stream(_predict, slabs, (features, self.weights), "Segmenting"):
            table[slabs[key]] = rows.reshape(-1, *table.shape[1:])
        index = np.arange(given[0].size, dtype=np.uint32).reshape(shapes[0])
        box = tuple(slice(0, length) for length in shapes[0])
        return Fusion(
            self.classes, table.reshape(index.size, -1), index, box, shapes[0], model=self
        )


def class_probabilities(chances: Array) -> Array:
    """(voxels, classes) from the probabilities of yes to (binary problems, voxels).

    The first problem is whether a voxel is marked at all. With several labels, one more problem
    per label shares that probability out.
    """
    marked, labels = chances[0], chances[1:] + 1e-12
    shares = labels / labels.sum(axis=0) if len(labels) else 1
    return np.vstack([1 - marked, marked * shares]).T


def _predict(slab: slice, shared: tuple[ImageFeatures, Array], rng: Generator) -> Array:
    features, weights = shared[0].in_slab(slab), shared[1].astype(np.float32)
    chances = np.zeros((len(weights), features.shape[1]), np.float32)
    for chance, models in zip(chances, weights, strict=True):
        for model in models:
            chance += (1 + np.tanh((model[:-1] @ features + model[-1]) / 2)) / (2 * len(models))
    return class_probabilities(chances)
