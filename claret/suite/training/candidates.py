"""The candidates of a tuning: each choice of steps, with each of the classifier's values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.classifier import Classifier
from claret.base.data import Array, Block, Samples, Split
from claret.base.preprocessor import Transform
from claret.errors import Aborted
from claret.runtime import check_abort
from claret.suite.parameter_manager import ClassifierParameterManager
from claret.suite.preprocessor_manager import Chain, PreprocessorManager, digest
from claret.suite.training import one_vs_all
from claret.suite.training.row_weights import drawn_rows
from claret.suite.tuned_step import variants


@attrs.frozen(eq=False)
class FoldFeatures:
    """The steps between the samples and the classifier, and what the samples' channels are."""

    steps: Chain
    layout: Block
    manager: PreprocessorManager = attrs.field(factory=PreprocessorManager)


@attrs.frozen(eq=False)
class Candidate:
    """One candidate: the tuned values by name, and the steps and the classifier that have them."""

    values: dict[str, Any]
    chain: Chain
    classifier: Classifier


class PreparedSamples:
    """The samples behind each choice of steps, as a whole and fold by fold."""

    def __init__(self, features: FoldFeatures, samples: Samples) -> None:
        self.features, self.samples = features, samples
        self._key = digest(samples.features) if features.steps else b""

    def options(
        self, parameters: ClassifierParameterManager, errors: dict[int, Exception]
    ) -> list[Candidate]:
        """The classifier's grid behind each choice of steps. Steps that fail go into `errors`."""
        options: list[Candidate] = []
        for values, chain in variants(self.features.steps):
            if any(
                values.get(name, value) != value for name, value in parameters.step_values.items()
            ):
                continue
            base = parameters.classifier
            with recording(errors, len(options)):
                grid = parameters.combinations(*self.training(chain)[1].features.shape)
                options += [Candidate(values | each, chain, base.replace(**each)) for each in grid]
                continue
            options.append(Candidate(values, chain, base))
        if len(errors) == len(options):
            raise errors[0]
        return options

    def training(self, chain: Chain) -> tuple[list[Transform], Samples]:
        """The steps fitted on all samples, and the samples after them."""
        found = self.features.manager.prepare(chain, self.features.layout, self.samples, self._key)
        return list(found.steps), attrs.evolve(self.samples, features=found.training.values)

    def held_out_scores(
        self,
        candidates: Sequence[Classifier],
        chain: Chain,
        splits: Sequence[Split],
        drawn: bool,
        rng: Generator,
    ) -> list[list[Array]]:
        """By split and candidate, with the steps fitted on each split's training rows."""
        if not chain and not drawn:
            return one_vs_all.held_out_scores(self.samples, splits, candidates, rng)
        scores, truth, features = (
            [],
            attrs.evolve(self.samples, features=self.samples.features[:, :0]),
            self.features,
        )
        for split in splits:
            check_abort()
            fold = features.manager.prepare(chain, features.layout, self.samples, self._key, split)
            assert fold.held_out is not None
            training = attrs.evolve(truth.take(split.train), features=fold.training.values)
            test = attrs.evolve(truth.take(split.test), features=fold.held_out.values)
            parts = (
                attrs.astuple(each, recurse=False)[:4]
                for each in (drawn_rows(training) if drawn else training, test)
            )
            rows, labels, patients, weights = map(np.concatenate, zip(*parts, strict=True))
            both = Samples(rows, labels, patients, weights, truth.n_classes)
            own = Split(np.arange(len(training)), np.arange(len(training), len(both)))
            scores += one_vs_all.held_out_scores(both, [own], candidates, rng)
        return scores


@contextmanager
def recording(errors: dict[int, Exception], candidate: int) -> Iterator[None]:
    try:
        yield
    except Aborted:
        raise
    except Exception as error:
        errors[candidate] = error


def of_working_candidates(
    work: Callable[[list[int]], dict[int, Array]], numbers: list[int], errors: dict[int, Exception]
) -> dict[int, Array]:
    """`work` on all candidates at once or, if that fails, on each alone. Fills in `errors`."""
    if not numbers:
        return {}
    with recording({} if len(numbers) > 1 else errors, numbers[0]):
        return work(numbers)
    found: dict[int, Array] = {}
    for number in numbers if len(numbers) > 1 else ():
        with recording(errors, number):
            found |= work([number])
    return found
