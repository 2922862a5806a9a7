"""What the linear classifiers share: standardized features, and one pass over the whole grid."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, Scaling, Split
from claret.runtime import check_abort


@attrs.frozen(eq=False)
class LinearModel:
    """scores = standardized features @ weights + offsets. Two classes have one column."""

    scaling: Scaling
    weights: Array
    offsets: Array


def signs(samples: Samples) -> Array:
    """(rows, columns) of ±1: each class against the rest; of two classes, only the second."""
    classes = [1] if samples.n_classes == 2 else range(samples.n_classes)
    return np.where(samples.labels[:, None] == np.array(classes), 1.0, -1.0)


class LinearClassifier(Classifier):
    """A subclass solves for all candidates at once."""

    uses_weights = True

    @abstractmethod
    def solve(self, scaled: Samples, candidates: Sequence[Self]) -> list[tuple[Array, Array]]:
        """Each candidate's (channels, columns) weights and its offsets."""

    def fit(self, samples: Samples, rng: Generator) -> LinearModel:
        return self._models(samples, [self])[0]

    def score(self, model: LinearModel, features: Array) -> Array:
        weights = model.weights * model.scaling.factor[:, None]
        scores: Array = features @ weights + (model.offsets - model.scaling.mean @ weights)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        scores = []
        for split in splits:
            check_abort()
            models = self._models(samples.take(split.train), candidates)
            held_out = samples.features[split.test]
            scores.append([self.score(model, held_out) for model in models])
        return scores

    def importances(self, model: LinearModel) -> Array:
        return np.asarray(np.abs(model.weights).mean(axis=1))

    def _models(self, samples: Samples, candidates: Sequence[Self]) -> list[LinearModel]:
        scaling = Scaling.of(samples.features)
        samples = attrs.evolve(samples, features=scaling.apply(samples.features))
        return [LinearModel(scaling, *solution) for solution in self.solve(samples, candidates)]


def principal_axes(centered: Array) -> tuple[Array, Array]:
    """The non-zero eigenvalues of XᵀX, largest first, and their eigenvectors as columns.

    With more channels than rows they come from the smaller XXᵀ.
    """
    wide = centered.shape[1] > len(centered)
    values, vectors = np.linalg.eigh(centered @ centered.T if wide else centered.T @ centered)
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, centered.T @ (vectors / np.sqrt(values)) if wide else vectors
