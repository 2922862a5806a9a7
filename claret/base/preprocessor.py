"""Preprocessors turn a block's values into features. They never see labels."""

from abc import abstractmethod
from typing import Protocol

from numpy.random import Generator

from claret.base.component import Component
from claret.base.data import Block


class Transform(Protocol):
    """Maps a block to one with the same rows."""

    def transform(self, block: Block) -> Block: ...


class Preprocessor(Component):
    """A step that learns nothing. It gets whole blocks, unlabeled rows included, once each."""

    kind = "preprocessor"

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
