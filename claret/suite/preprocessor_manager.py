"""The tree of preprocessors, in which equal steps under one parent run once."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import Future
from itertools import takewhile
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block
from claret.base.preprocessor import LearningPreprocessor, Preprocessor, Transform
from claret.errors import Aborted

Chain = tuple[Preprocessor, ...]
"""The steps from the root to a node, which is also the node's identity."""


def fixed_part(chain: Chain) -> Chain:
    """The leading steps that learn nothing, and so serve all folds."""
    return tuple(takewhile(lambda step: not isinstance(step, LearningPreprocessor), chain))


def apply(steps: Iterable[Transform], block: Block) -> Block:
    """Run steps in order, hiding from them what is known of the rows."""
    result = attrs.evolve(block, labels={}, patients=None, folds=None)
    for step in steps:
        result = step.transform(result)
        if len(result.values) != len(block.values):
            raise ValueError(f"{type(step).__name__} must return as many rows as it is given")
    return attrs.evolve(result, labels=block.labels, patients=block.patients, folds=block.folds)


class PreprocessorManager:
    """Results are kept by the content of their input, so changed input invalidates successors."""

    def __init__(self, chains: Iterable[Chain] = ()) -> None:
        self.chains = list(dict.fromkeys(chains))
        self._learned: dict[tuple[Preprocessor, bytes], Future[Transform]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return PreprocessorManager, (self.chains,)

    def transform(self, block: Block) -> dict[Chain, Block | Exception]:
        """The block after each chain's fixed part. A step that fails takes only its branch down."""
        wanted = [fixed_part(chain) for chain in self.chains]
        nodes = list(dict.fromkeys(c[: depth + 1] for c in wanted for depth in range(len(c))))
        results: dict[Chain, Block | Exception] = {(): block} if wanted else {}
        for done, node in enumerate(nodes, 1):
            results[node] = _attempt(node[-1], results[node[:-1]])
            needed = {*wanted, *(later[:-1] for later in nodes[done:])}
            results = {known: results[known] for known in results if known in needed}
        return results

    def learn(self, steps: Chain, layout: Block, features: Array) -> tuple[list[Transform], Array]:
        """Fit steps on training rows. Returns the fitted steps and the rows after them."""
        fitted: list[Transform] = []
        block = attrs.evolve(layout, values=features)
        for step in steps:
            fitted.append(
                self._fit(step, block) if isinstance(step, LearningPreprocessor) else step
            )
            block = apply(fitted[-1:], block)
        return fitted, block.values

    def _fit(self, step: LearningPreprocessor, training: Block) -> Transform:
        digest = hashlib.sha256(np.ascontiguousarray(training.values).data)
        digest.update(repr(training.values.shape).encode())
        mine: Future[Transform] = Future()
        if (known := self._learned.setdefault((step, digest.digest()), mine)) is mine:
            try:
                mine.set_result(step.fit(training))
            except BaseException as error:
                mine.set_exception(error)
        return known.result()


def _attempt(step: Preprocessor, given: Block | Exception) -> Block | Exception:
    try:
        return apply([step], given) if isinstance(given, Block) else given
    except Aborted:
        raise
    except Exception as error:
        return error
