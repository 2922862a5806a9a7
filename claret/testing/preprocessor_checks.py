"""The contract of a preprocessor."""

import numpy as np

from claret.base.data import Block, Samples
from claret.base.preprocessor import (
    LearningPreprocessor,
    Preprocessor,
    SupervisedPreprocessor,
    Transform,
)
from claret.testing import examples
from claret.testing.contract import reloaded, require, require_thread_safe, require_unchanged, same


def _block(step: Preprocessor, seed: int = 0) -> Block:
    return step.example(np.random.default_rng(seed)) or examples.block(seed)


def _fitted(step: Preprocessor) -> Transform:
    if isinstance(step, SupervisedPreprocessor):
        block = _block(step, seed=9)
        return step.fit_labeled(block, Samples.of(block.values, np.arange(len(block.values)) % 2))
    return step.fit(_block(step, seed=9)) if isinstance(step, LearningPreprocessor) else step


def _transformed(step: Preprocessor, block: Block) -> Block:
    """After a fit on the same block, if the step learns."""
    if isinstance(step, SupervisedPreprocessor):
        samples = Samples.of(block.values, np.arange(len(block.values)) % 2)
        return step.fit_labeled(block, samples).transform(block)
    return step.transform(block)


def shapes(step: Preprocessor) -> None:
    """The rows stay, the values are finite, and the channels' description fits them."""
    given = _block(step)
    result = _fitted(step).transform(given)
    require(isinstance(result, Block), "Return a Block: block.with_values(values)")
    require(
        result.values.ndim == 2 and len(result.values) == len(given.values),
        "Return (rows, channels) values with as many rows as were given",
    )
    require(np.isfinite(result.values).all(), "The values hold NaN or infinity. Return finite ones")
    described = {len(result.channels), 0 if result.axis is None else len(result.axis)}
    require(
        described <= {0, result.values.shape[1]},
        "The axis or the channel names no longer fit the values. Use block.with_values(values)",
    )


def determinism(step: Preprocessor) -> None:
    """The same input gives the same output."""
    first, second = (_fitted(step).transform(_block(step)).values for _ in range(2))
    require(same(first, second), "Two runs differ. Make the seed a parameter")


def inputs_unchanged(step: Preprocessor) -> None:
    """Branches of the tree share their input."""
    require_unchanged(_block(step), lambda block: _transformed(step, block), "transform()")


def thread_safety(step: Preprocessor) -> None:
    """Blocks and folds run side by side."""
    require_thread_safe(lambda seed: _transformed(step, _block(step, seed)).values)


def round_trip(step: Preprocessor) -> None:
    """A reloaded step gives identical values."""
    fitted = _fitted(step)
    before, after = (each.transform(_block(step)).values for each in (fitted, reloaded(fitted)))
    require(same(before, after), "A reloaded step gives other values. Put all of it in its state")


CHECKS = (shapes, determinism, inputs_unchanged, thread_safety, round_trip)
