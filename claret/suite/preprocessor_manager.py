"""The tree of preprocessors, in which equal steps under one parent run once."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from itertools import takewhile
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block, Samples, Split
from claret.base.preprocessor import (
    LearningPreprocessor,
    Preprocessor,
    SupervisedPreprocessor,
    Transform,
)
from claret.errors import Aborted, InputError

Chain = tuple[Preprocessor, ...]
"""The steps from the root to a node, which is also the node's identity."""
_MOST_BYTES = 2**28
"""Of preprocessed folds that are kept for the next classifier."""


def fixed_part(chain: Chain) -> Chain:
    """The leading steps that learn nothing, and so serve all folds."""
    return tuple(takewhile(lambda step: not isinstance(step, LearningPreprocessor), chain))


def apply(steps: Iterable[Transform], block: Block) -> Block:
    """Run steps in order, hiding from them what is known of the rows."""
    result = attrs.evolve(block, labels={}, patients=None, folds=None, covariates={})
    for step in steps:
        result = step.transform(result)
        if len(result.values) != len(block.values):
            raise ValueError(f"{type(step).__name__} must return as many rows as it is given")
    return attrs.evolve(
        result,
        labels=block.labels,
        patients=block.patients,
        folds=block.folds,
        covariates=block.covariates,
    )


def digest(*arrays: Array) -> bytes:
    """The same for arrays of the same shapes and content."""
    found = hashlib.sha256()
    for array in arrays:
        found.update(np.ascontiguousarray(array).data)
        found.update(repr(array.shape).encode())
    return found.digest()


@attrs.frozen(eq=False)
class PreparedFold:
    """Steps that were fitted on some training rows, and those and the held-out rows after them."""

    steps: tuple[Transform, ...]
    training: Block
    held_out: Block | None


class PreprocessorManager:
    """Results are kept by the content of their input, so changed input invalidates successors."""

    def __init__(self, chains: Iterable[Chain] = ()) -> None:
        self.chains = list(dict.fromkeys(chains))
        self._folds: OrderedDict[Any, Future[PreparedFold]] = OrderedDict()
        self._sizes: dict[Any, int] = {}
        self._lock = threading.Lock()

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
        unlabeled = Samples.of(features, np.zeros(len(features)))
        found = self.prepare(steps, layout, unlabeled, digest(features))
        return list(found.steps), found.training.values

    def prepare(
        self, steps: Chain, layout: Block, samples: Samples, key: bytes, split: Split | None = None
    ) -> PreparedFold:
        """Fit steps on a split's training rows, or on all. Equal leading steps run once.

        Args:
            steps: The steps, none of them with a grid.
            layout: A block that names the samples' channels.
            samples: The rows. Only a supervised step gets their classes.
            key: The `digest` of the samples' features.
            split: The rows to fit on and to hold out.

        Returns:
            The fitted steps and the rows after them. Classifiers share these arrays.
        """
        rows = slice(None) if split is None else split.train
        known = samples.labels[rows], samples.patients[rows], samples.weights[rows]

        def start() -> PreparedFold:
            held_out = attrs.evolve(layout, values=samples.features[split.test]) if split else None
            return PreparedFold((), attrs.evolve(layout, values=samples.features[rows]), held_out)

        def after(step: Preprocessor, before: PreparedFold) -> PreparedFold:
            fitted: Transform = step
            if isinstance(step, SupervisedPreprocessor):
                labeled = Samples(before.training.values, *known, samples.n_classes)
                fitted = step.fit_labeled(before.training, labeled)
            elif isinstance(step, LearningPreprocessor):
                fitted = step.fit(before.training)
            held_out = before.held_out and apply([fitted], before.held_out)
            return PreparedFold((*before.steps, fitted), apply([fitted], before.training), held_out)

        def node(chain: Chain) -> PreparedFold:
            if not chain:
                return start()
            supervised = any(isinstance(step, SupervisedPreprocessor) for step in chain)
            name = (
                chain,
                key,
                split and digest(split.train, split.test),
                supervised and digest(*known),
            )
            return self._once(name, lambda: after(chain[-1], node(chain[:-1])))

        return node(steps)

    def _once(self, name: Any, work: Callable[[], PreparedFold]) -> PreparedFold:
        mine: Future[PreparedFold] = Future()
        with self._lock:
            known = self._folds.setdefault(name, mine)
            self._folds.move_to_end(name)
        if known is mine:
            try:
                mine.set_result(work())
            except BaseException as error:
                mine.set_exception(error)
                raise
            with self._lock:
                if name in self._folds:
                    self._sizes[name] = mine.result().training.values.nbytes
                while sum(self._sizes.values()) > _MOST_BYTES:
                    self._sizes.pop(self._folds.popitem(last=False)[0], None)
        return known.result()


def _attempt(step: Preprocessor, given: Block | Exception) -> Block | Exception:
    has_gaps = (
        isinstance(given, Block) and given.meta.get("has_gaps") and np.isnan(given.values).any()
    )
    if has_gaps and not step.takes_missing:
        return InputError(
            f'{step.registered_name()} takes no missing values. Put "impute" before it'
        )
    try:
        return apply([step], given) if isinstance(given, Block) else given
    except Aborted:
        raise
    except Exception as error:
        return error
