"""Predictions aggregated per patient."""

import numpy as np

from claret.base.data import Array
from claret.base.predictions import Predictions


def per_patient(predictions: Predictions) -> Predictions:
    """One case per patient and true class: mean scores and probabilities, the majority's call."""
    k = predictions.n_classes
    key = predictions.patients.astype(np.int64) * k + predictions.labels
    _, first, case, rows = np.unique(
        key, return_index=True, return_inverse=True, return_counts=True
    )

    def mean(values: Array) -> Array:
        return np.column_stack([np.bincount(case, column) / rows for column in values.T])

    probabilities = mean(predictions.probabilities)
    votes = mean(np.eye(k)[predictions.decisions])
    return Predictions(
        labels=predictions.labels[first],
        scores=mean(predictions.scores),
        probabilities=probabilities,
        decisions=np.where(votes == votes.max(axis=1, keepdims=True), probabilities, -1).argmax(1),
        patients=predictions.patients[first],
        folds=predictions.folds[first],
        positive=predictions.positive,
        by_site=predictions.by_site,
    )
