"""A classifier that is ready to predict."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from claret.base.classifier import Classifier
from claret.base.data import Array, Block, Samples
from claret.base.predictions import Predictions
from claret.base.preprocessor import Transform
from claret.suite.preprocessor_manager import apply
from claret.suite.training import one_vs_all
from claret.suite.training.calibration import Calibration


@attrs.frozen(eq=False)
class DecisionRule:
    """Calibrates scores, and calls the class whose probability times its weight is highest."""

    calibration: Calibration
    weights: Array

    def decisions(self, probabilities: Array) -> Array:
        """Class numbers."""
        return np.asarray((probabilities * self.weights).argmax(axis=1))

    def predictions(self, scores: Array, truth: Samples, fold: int, positive: int) -> Predictions:
        """The answers for held-out rows."""
        probabilities = self.calibration.probabilities(scores)
        return Predictions(
            labels=truth.labels,
            scores=self.calibration.evidence(scores),
            probabilities=probabilities,
            decisions=self.decisions(probabilities),
            patients=truth.patients,
            folds=np.full(len(scores), fold),
            positive=positive,
            weights=truth.weights,
        )

    def threshold(self, positive: int) -> float | None:
        """Of two classes, the probability above which `positive` is called; None for more."""
        if len(self.weights) > 2:
            return None
        return float(1 - self.weights[positive] / self.weights.sum())


@attrs.frozen(eq=False)
class TrainedClassifier:
    """Fitted preprocessors, model and calibration. `claret.io.save` stores it.

    Attributes:
        steps: The fitted preprocessors, in their order.
        classifier: With the parameter values that won.
        rule: From scores to probabilities and calls.
    """

    layout: Block
    """The channels that it takes, with no rows."""
    steps: Sequence[Transform]
    classifier: Classifier
    models: Sequence[Any]
    """One, or one per class if the classifier is binary and there are more."""
    rule: DecisionRule

    def scores(self, features: Array) -> Array:
        """The classifier's own (rows, classes) scores."""
        prepared = self.preprocessed(features)
        return one_vs_all.score(self.classifier, self.models, prepared, len(self.rule.weights))

    def preprocessed(self, features: Array) -> Array:
        """The rows as the models get them."""
        block = attrs.evolve(self.layout, values=np.asarray(features, float))
        return apply(self.steps, block).values

    def probabilities(self, features: Array) -> Array:
        """(rows, classes)."""
        return self.rule.calibration.probabilities(self.scores(features))

    def predict(self, features: Array) -> Array:
        """Class numbers."""
        return self.rule.decisions(self.probabilities(features))
