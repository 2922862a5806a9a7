"""Steps that change each feature's scale."""

from typing import ClassVar

import attrs
import numpy as np

from claret import Array, Block, LearningPreprocessor, Preprocessor, Scaling, parameter

_SKEWED = 1.0
"""The skewness above which a feature is commonly called highly skewed."""


@attrs.frozen(eq=False)
class Logarithm:
    """log(max(x, floor)) in the `columns`, and asinh(x / width) in the `signed` ones."""

    channelwise: ClassVar[bool] = True
    columns: Array
    floors: Array
    signed: Array
    widths: Array

    def transform(self, block: Block) -> Block:
        if not len(self.columns) + len(self.signed):
            return block
        values = block.values.astype(float)
        values[:, self.columns] = np.log(np.maximum(values[:, self.columns], self.floors))
        values[:, self.signed] = np.arcsinh(values[:, self.signed] / self.widths)
        return attrs.evolve(block, values=values)


@attrs.frozen
class Log(LearningPreprocessor):
    """The natural logarithm. Zeros count as half of the feature's least positive training value.

    A feature with negative values gets asinh(x / its median magnitude), which is linear near zero
    and logarithmic far from it. One with only two values stays as it is.
    """

    only_skewed: bool = parameter(
        False, "Only features that are never negative and have a skewness above 1."
    )

    def fit(self, training: Block) -> Logarithm:
        values = training.values
        low, high = values.min(axis=0), values.max(axis=0)
        graded = ((values > low) & (values < high)).any(axis=0)
        chosen, signed = graded & (low >= 0), graded & (low < 0) & (not self.only_skewed)
        if self.only_skewed and chosen.any():
            centered = values - values.mean(axis=0)
            squares = centered * centered
            third = np.einsum("rc,rc->c", squares, centered) / len(values)
            chosen &= third > _SKEWED * squares.mean(axis=0) ** 1.5
        with_zeros = values[:, chosen & (low == 0)]
        low[chosen & (low == 0)] = np.where(with_zeros > 0, with_zeros, np.inf).min(axis=0)
        widths = np.median(np.abs(values[:, signed]), axis=0)
        widths = np.where(widths > 0, widths, np.abs(values[:, signed]).mean(axis=0))
        return Logarithm(np.flatnonzero(chosen), low[chosen] / 2, np.flatnonzero(signed), widths)


@attrs.frozen
class SquareRoot(Preprocessor):
    """The root of each value's magnitude, with its sign."""

    takes_missing = True
    channelwise: ClassVar[bool] = True

    def transform(self, block: Block) -> Block:
        return attrs.evolve(block, values=np.sign(block.values) * np.sqrt(np.abs(block.values)))


@attrs.frozen
class Pareto(LearningPreprocessor):
    """Centers each feature and divides it by the root of its standard deviation."""

    sets_scale = True

    def fit(self, training: Block) -> Scaling:
        standard = Scaling.of(training.values)
        return Scaling(standard.mean, np.sqrt(standard.factor))
