"""The ensemble: the mean of other classifiers' calibrated log odds."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.classifier import Classifier
from claret.base.component import create, parameter
from claret.base.data import Array, Samples
from claret.errors import InputError
from claret.suite.training.fitting import tune_and_fit
from claret.suite.training.trained import TrainedClassifier


@attrs.frozen
class Ensemble(Classifier):
    """Averages its members' log odds, after each was tuned and calibrated on its own.

    In a suite nothing is fitted twice: it takes the members' models and held-out scores.
    """

    uses_weights = True

    members: tuple[str, ...] = parameter(
        ("ridge", "pls-da", "elastic-net", "forest"),
        "Classifiers of the suite, or registered ones.",
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if not self.members:
            raise InputError("an ensemble needs members")

    def fit(self, samples: Samples, rng: Generator) -> list[TrainedClassifier]:
        return [tune_and_fit(create("classifier", name), samples).trained for name in self.members]

    def score(self, model: Sequence[TrainedClassifier], features: Array) -> Array:
        odds = [member.rule.calibration.evidence(member.scores(features)) for member in model]
        return np.asarray(np.mean(odds, axis=0))

    def holds_rows(self, model: Sequence[TrainedClassifier]) -> bool:
        return any(member.classifier.holds_rows(each) for member in model for each in member.models)
