"""The built-in preprocessors."""

from typing import ClassVar

import attrs
import numpy as np

from claret.base.component import parameter
from claret.base.data import Array, Block
from claret.base.preprocessor import LearningPreprocessor, Preprocessor


@attrs.frozen
class Identity(Preprocessor):
    """Leaves the values as they are."""

    takes_missing = True

    def transform(self, block: Block) -> Block:
        return block


@attrs.frozen(eq=False)
class Scaling:
    """Shifts and scales each channel to zero mean and unit variance; a constant one to zero.

    Attributes:
        mean: (channels,) values that are subtracted.
        factor: (channels,) values that the rest is multiplied by.
    """

    channelwise: ClassVar[bool] = True
    mean: Array
    factor: Array

    @classmethod
    def of(cls, features: Array) -> "Scaling":
        mean = features.mean(axis=0)
        centered = features - mean
        deviation = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(features))
        return cls(mean, 1 / np.where(deviation > 1e-12 * np.abs(mean), deviation, np.inf))

    def apply(self, features: Array) -> Array:
        scaled: Array = features - self.mean
        scaled *= self.factor
        return scaled

    def transform(self, block: Block) -> Block:
        return attrs.evolve(block, values=self.apply(block.values))


@attrs.frozen
class Whitening(LearningPreprocessor):
    """Gives each channel zero mean and unit variance on the training rows."""

    def fit(self, training: Block) -> Scaling:
        return Scaling.of(training.values)


@attrs.frozen(eq=False)
class Projection:
    """Centers, then projects on the columns of `directions`."""

    mean: Array
    directions: Array

    def transform(self, block: Block) -> Block:
        return block.with_values((block.values - self.mean) @ self.directions)


@attrs.frozen
class Svd(LearningPreprocessor):
    """Projects on the leading singular vectors of the centered training rows."""

    components: int = parameter(20, "How many to keep, at most.", minimum=1)

    def fit(self, training: Block) -> Projection:
        mean = training.values.mean(axis=0)
        vectors = np.linalg.svd(training.values - mean, full_matrices=False).Vh
        return Projection(mean, np.ascontiguousarray(vectors[: self.components].T))
