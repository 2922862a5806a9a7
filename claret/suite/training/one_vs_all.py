"""Calls a classifier for any number of classes, and checks what comes back."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.classifier import Classifier
from claret.base.data import Array, Samples, Split


def problems(classifier: Classifier, samples: Samples) -> list[Samples]:
    """The samples themselves or, for a binary classifier of more classes, each against the rest."""
    if not classifier.binary_only or samples.n_classes == 2:
        return [samples]
    sides = ((samples.labels == k).astype(int) for k in range(samples.n_classes))
    return [attrs.evolve(samples, labels=side, n_classes=2) for side in sides]


def fit(classifier: Classifier, samples: Samples, rng: Generator) -> list[Any]:
    """One model for each of the `problems`."""
    return [classifier.fit(problem, rng) for problem in problems(classifier, samples)]


def score(classifier: Classifier, models: Sequence[Any], features: Array, classes: int) -> Array:
    """(rows, classes) scores."""
    return _join([classifier.score(model, features) for model in models], len(features), classes)


def held_out_scores(
    samples: Samples, splits: Sequence[Split], candidates: Sequence[Classifier], rng: Generator
) -> list[list[Array]]:
    """For each split and candidate, (rows, classes) scores."""
    first = candidates[0]
    parts = [first.held_out_scores(p, splits, candidates, rng) for p in problems(first, samples)]
    return [
        [_join(each, len(split.test), samples.n_classes) for each in zip(*found, strict=True)]
        for split, *found in zip(splits, *parts, strict=True)
    ]


def _join(parts: Sequence[Array], rows: int, classes: int) -> Array:
    if len(parts) == 1:
        return _checked(parts[0], rows, classes)
    return np.column_stack([_checked(part, rows, 2)[:, 1] for part in parts])


def _checked(scores: Array, rows: int, classes: int) -> Array:
    """Two classes always come out as (−s, s), where s favors the second."""
    scores = np.asarray(scores, float)
    if scores.shape != (rows, classes) and (classes, scores.shape) != (2, (rows,)):
        raise ValueError(
            f"score() returned the shape {scores.shape} for {rows} rows of {classes} classes. "
            "Return (rows, classes), or set binary_only = True and return (rows,)"
        )
    if not np.isfinite(scores).all():
        raise ValueError("score() returned NaN or infinity. Return finite scores")
    if classes > 2:
        return scores
    second = scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]
    return np.column_stack([-second, second])
