"""Partial least squares discriminant analysis, and its orthogonal form.

Each component is the direction w = Xᵀu of greatest covariance with what the earlier ones left of
the class indicators. X is never deflated: the scores t = XXᵀu are made orthogonal to the earlier
ones instead. So a wide table enters only through XXᵀ, and one pass serves the whole grid.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Preprocessor, Samples, Scaling, Split, parameter

_EXHAUSTED = 1e-10
"""A component whose scores shrink to this share of the first one's is rounding error."""


@attrs.frozen(eq=False)
class PlsModel:
    """Indicators ≈ scaled features @ rotations @ class_loadings.T + offsets.

    Attributes:
        scaling: Centers the features and, if asked, standardizes them.
        rotations: (channels, components), from scaled features to orthonormal scores.
        class_loadings: (columns, components). Two classes have one column, for the second.
        offsets: (columns,) shares of the classes.
        vip: (channels,) variable importance in projection, with a mean square of 1.
        predictive_loadings: (channels, columns) covariances of features and predicted class.
        plot_rotations: (channels, 2), from scaled features to the axes of the score plot.
    """

    scaling: Scaling
    rotations: Array
    class_loadings: Array
    offsets: Array
    vip: Array
    predictive_loadings: Array
    plot_rotations: Array

    def component_scores(self, features: Array) -> Array:
        """(rows, components), as in a score plot."""
        return np.asarray(self.scaling.apply(features) @ self.rotations)


def _components(design: Array, targets: Array, count: int) -> tuple[Array, Array, Array]:
    """For centered X and Y: U of the weights XᵀU, A of the scores XXᵀA, and the loadings of Y."""
    rows = len(design)
    gram = design @ design.T if design.shape[1] > rows else None
    left, duals, scores = np.zeros((3, count, rows))
    loadings, residual, first = np.zeros((count, targets.shape[1])), targets.copy(), 0.0
    for n in range(count):
        product = design @ (design.T @ residual) if gram is None else gram @ residual
        u, t = residual[:, 0], product[:, 0]
        if targets.shape[1] > 1:
            mix = np.linalg.eigh(residual.T @ product)[1][:, -1]
            u, t = residual @ mix, product @ mix
        left[n] = dual = u
        for _ in range(2):  # a second pass removes what rounding left of the first
            overlap = scores[:n] @ t
            t, dual = t - overlap @ scores[:n], dual - overlap @ duals[:n]
        size = float(np.sqrt(t @ t))
        if size <= _EXHAUSTED * (first := first or size):
            count = n
            break
        scores[n], duals[n] = t / size, dual / size
        loadings[n] = scores[n] @ residual
        residual -= np.outer(scores[n], loadings[n])
    return left[:count].T, duals[:count].T, loadings[:count].T


class PartialLeastSquares(Classifier):
    """A subclass says how many components it has."""

    uses_weights = True
    scale: bool

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of components."""

    def after(self, steps: Sequence[Preprocessor]) -> Self:
        scaled = any(step.sets_scale for step in steps) and "scale" not in self.given
        return self.replace(scale=False) if scaled else self

    def fit(self, samples: Samples, rng: Generator) -> PlsModel:
        scaling, design, targets, offsets, spread = self._problem(samples)
        left, duals, loadings = _components(design, targets, max(self.size, 2))
        plotted = design.T @ (duals @ self._plot_axes(loadings)) * np.sqrt(samples.weights.sum())
        left, duals, loadings = (each[:, : self.size] for each in (left, duals, loadings))
        rotations, weights = design.T @ duals, np.square(design.T @ left)
        explained = np.square(loadings).sum(axis=0)
        vip = np.sqrt(
            len(weights) * (weights / weights.sum(axis=0)) @ (explained / explained.sum())
        )
        predictive = design.T @ (design @ (rotations @ loadings.T)) / samples.weights.sum()
        class_loadings = loadings * spread[:, None]
        return PlsModel(scaling, rotations, class_loadings, offsets, vip, predictive, plotted)

    def _plot_axes(self, loadings: Array) -> Array:
        """(components, 2): the first two, each turned to rise with the last class."""
        return np.eye(loadings.shape[1], 2) * np.where(loadings[-1] < 0, -1, 1)[:, None]

    def projection(self, model: PlsModel, features: Array) -> Array:
        """In standard deviations of the training rows."""
        return np.asarray(model.scaling.apply(features) @ model.plot_rotations)

    def score(self, model: PlsModel, features: Array) -> Array:
        weights = model.rotations @ model.class_loadings.T
        return _squeezed(model.scaling.apply(features) @ weights + model.offsets)

    def held_out_scores(
        self, samples: Samples, splits: Sequence[Split], candidates: Sequence[Self], rng: Generator
    ) -> list[list[Array]]:
        """The largest model holds all smaller ones."""
        most, scores = max(each.size for each in candidates), []
        for split in splits:
            training, held_out = samples.take(split.train), samples.features[split.test]
            kinds = {each.scale: each for each in candidates}
            paths = {scale: each._path(training, held_out, most) for scale, each in kinds.items()}
            scores.append([_squeezed(paths[c.scale][: c.size + 1][-1]) for c in candidates])
        return scores

    def _path(self, training: Samples, held_out: Array, most: int) -> Array:
        """(1 + components, rows, columns) predictions with none, one, two, … components."""
        scaling, design, targets, offsets, spread = self._problem(training)
        _, duals, loadings = _components(design, targets, most)
        scores = np.linalg.multi_dot([scaling.apply(held_out), design.T, duals])
        terms = scores.T[:, :, None] * (loadings.T * spread)[:, None]
        return np.cumsum([np.tile(offsets, (len(held_out), 1)), *terms], axis=0)

    def _problem(self, samples: Samples) -> tuple[Scaling, Array, Array, Array, Array]:
        """The scaling, weighted X and Y, and the mean and deviation of the class indicators."""
        shares, root = samples.weights / samples.weights.sum(), np.sqrt(samples.weights)[:, None]
        mean = shares @ samples.features
        design = samples.features - mean
        design *= root
        deviation = np.sqrt(np.einsum("rc,rc->c", design, design) / samples.weights.sum())
        varies = deviation > 1e-12 * np.abs(mean)
        factor = 1 / np.where(varies, deviation if self.scale else 1, np.inf)
        design *= factor
        indicators = np.eye(samples.n_classes)[samples.labels, 1 if samples.n_classes == 2 else 0 :]
        offsets = shares @ indicators
        spread = np.sqrt(offsets * (1 - offsets)) if self.scale else np.ones(len(offsets))
        return (
            Scaling(mean, factor),
            design,
            (indicators - offsets) / spread * root,
            offsets,
            spread,
        )


def _squeezed(scores: Array) -> Array:
    return scores[:, 0] if scores.shape[1] == 1 else scores


@attrs.frozen
class PlsDa(PartialLeastSquares):
    """PLS regression on class indicators, as scikit-learn's ``PLSRegression`` fits it."""

    importance_title = "VIP"

    components: int = parameter(2, "How many components", grid=range(1, 31), minimum=1)
    scale: bool = parameter(True, "Standardize the features; by default not after Pareto scaling")

    @property
    def size(self) -> int:
        return self.components

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        return {"components": range(1, max(min(30, channels, rows // 2), 1) + 1)}

    def caps(self, rows: int, channels: int) -> Mapping[str, int]:
        return {"components": min(rows - 1, channels)}

    def importances(self, model: PlsModel) -> Array:
        return model.vip


@attrs.frozen
class OplsDa(PartialLeastSquares):
    """One predictive component, after removing others that are orthogonal to the class.

    Its predictions are those of PLS with as many components in all (Trygg and Wold 2002). What
    differs is the reading: its importances are the loadings of the one predictive component.
    """

    binary_only = True

    orthogonal: int = parameter(1, "How many orthogonal components", grid=range(20), minimum=0)
    scale: bool = parameter(True, "Standardize the features; by default not after Pareto scaling")

    @property
    def size(self) -> int:
        return 1 + self.orthogonal

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        return {"orthogonal": range(max(min(20, channels, rows // 2), 1))}

    def caps(self, rows: int, channels: int) -> Mapping[str, int]:
        return {"orthogonal": min(rows - 1, channels) - 1}

    def _plot_axes(self, loadings: Array) -> Array:
        """The predictive component, and the part of the first PLS one that is orthogonal to it."""
        axes = np.eye(loadings.shape[1], 2)
        if self.size > 1 and len(axes) > 1:
            axes = np.linalg.qr(np.column_stack([loadings[0], axes[:, 0]]))[0]
            axes *= np.sign(axes[0])
        return axes

    def importances(self, model: PlsModel) -> Array:
        return np.asarray(np.abs(model.predictive_loadings[:, 0]))
