"""Preprocessors turn a block's values into features."""

from abc import abstractmethod
from typing import ClassVar, Protocol

from numpy.random import Generator

from claret.base.component import Component
from claret.base.data import Block, Samples


class Transform(Protocol):
    """Maps a block to one with the same rows.

    One that changes each channel on its own may say ``channelwise = True``. The classifier's own
    importances then hold for the channels before it.
    """

    def transform(self, block: Block) -> Block: ...


class Preprocessor(Component):
    """A step that learns nothing. It gets whole blocks, unlabeled rows included, once each."""

    kind = "preprocessor"
    takes_missing: ClassVar[bool] = False
    """If true, it may be given NaN for missing values, which it fills in or leaves in place."""
    sets_scale: ClassVar[bool] = False
    """If true, it weighs the channels, and a classifier should not standardize them again."""

    @abstractmethod
    def transform(self, block: Block) -> Block:
        """A new block with the same rows. The given one stays as it is."""

    def example(self, rng: Generator) -> Block | None:
        """Input for the conformance checks, if a table of real numbers will not do."""
        return None


class LearningPreprocessor(Preprocessor):
    """A step that learns from training rows. It is fitted once for each training set."""

    @abstractmethod
    def fit(self, training: Block) -> Transform:
        """What was learned, as an attrs class with a `transform` method."""

    def transform(self, block: Block) -> Block:
        return self.fit(block).transform(block)


class SupervisedPreprocessor(LearningPreprocessor):
    """A step that learns from the training rows' classes too, as a selection of features does.

    It is fitted anew in every inner and outer fold, and never sees a held-out row's class.
    """

    @abstractmethod
    def fit_labeled(self, training: Block, samples: Samples) -> Transform:
        """Learn from labeled rows.

        Args:
            training: The training rows, with the channels' names or axis.
            samples: The same values with their classes, patients and weights.

        Returns:
            What was learned, as an attrs class with a `transform` method.
        """

    def fit(self, training: Block) -> Transform:
        raise TypeError(f"{type(self).__name__} needs classes. Call fit_labeled()")
