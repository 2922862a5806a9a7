"""Whether a model holds training rows, as nearest neighbors and support vectors do."""

import contextlib

import attrs
import numpy as np

from claret.base.data import Array
from claret.io.storage.state import Encoder, Unsavable
from claret.suite.preprocessor_manager import apply
from claret.suite.training.trained import TrainedClassifier

_LEADING_ROWS = 3
"""A table of training rows shows itself in its first ones."""


def declares_rows(trained: TrainedClassifier) -> bool:
    """Whether the classifier itself says that its model holds training rows."""
    return any(trained.classifier.holds_rows(model) for model in trained.models)


def holds_rows(trained: TrainedClassifier, features: Array) -> bool:
    """Whether it says so, or an array of its model starts with one of the rows that it got."""
    if declares_rows(trained):
        return True
    with contextlib.suppress(Unsavable):
        (encoder := Encoder()).encode(list(trained.models), "")
        given = apply(trained.steps, attrs.evolve(trained.layout, values=features)).values
        return any(
            np.isclose(given, row, rtol=1e-6, atol=0).all(axis=1).any()
            for array in encoder.arrays.values()
            if array.shape[1:] == given.shape[1:] and len(array) > len(trained.rule.weights)
            for row in array[:_LEADING_ROWS]
        )
    return False
