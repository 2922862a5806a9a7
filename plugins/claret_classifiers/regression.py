"""Ridge and principal components regression on ±1 labels.

Both scale the least-squares solution along each principal axis by a factor between 0 and 1, so one
eigendecomposition serves a whole grid.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Samples, logarithmic, parameter
from claret_classifiers.linear import LinearClassifier, principal_axes, signs


class SpectralFilter(LinearClassifier):
    """w = V diag(shrinkage / eigenvalues) Vᵀ Xᵀ y."""

    @abstractmethod
    def shrinkage(self, eigenvalues: Array) -> Array:
        """The factor for each principal axis."""

    def solve(self, scaled: Samples, candidates: Sequence[Self]) -> list[tuple[Array, Array]]:
        targets, shares = signs(scaled), scaled.weights / scaled.weights.sum()
        center, mean_target = shares @ scaled.features, shares @ targets
        root = np.sqrt(scaled.weights)[:, None]
        design = scaled.features if (root == 1).all() else (scaled.features - center) * root
        eigenvalues, axes = principal_axes(design)
        least_squares = (
            axes.T @ (design.T @ ((targets - mean_target) * root)) / eigenvalues[:, None]
        )
        solutions = (axes @ (c.shrinkage(eigenvalues)[:, None] * least_squares) for c in candidates)
        return [(weights, mean_target - center @ weights) for weights in solutions]

    def self_estimate(self, samples: Samples, rng: Generator) -> float:
        """Generalized cross-validation: mean squared residual / (1 − trace(S) / N)²."""
        model = self.fit(samples, rng)
        scaled = model.scaling.apply(samples.features)
        residuals = signs(samples) - scaled @ model.weights - model.offsets
        freedom = 1 - (1 + self.shrinkage(principal_axes(scaled)[0]).sum()) / len(samples)
        return float(np.square(residuals).mean() / max(freedom, 1e-9) ** 2)


@attrs.frozen
class Ridge(SpectralFilter):
    """Minimizes |y − Xw|² + λ|w|² on standardized features."""

    penalty: float = parameter(1.0, "λ", grid=logarithmic(1e-2, 1e5)[::-1], above=0)

    def shrinkage(self, eigenvalues: Array) -> Array:
        return eigenvalues / (eigenvalues + self.penalty)


@attrs.frozen
class Pcr(SpectralFilter):
    """Least squares on the leading principal components of the standardized features."""

    components: int = parameter(
        10, "How many components", grid=(1, 2, 3, 5, 10, 15, 20, 30, 40, 60, 100), minimum=1
    )

    def caps(self, rows: int, channels: int) -> Mapping[str, int]:
        return {"components": min(rows - 1, channels)}

    def grid(self, rows: int, channels: int) -> Mapping[str, Sequence[Any]]:
        most = max(min(channels, rows // 2), 1)
        return {"components": sorted({min(n, most) for n in self.parameters()["components"].grid})}

    def shrinkage(self, eigenvalues: Array) -> Array:
        return (np.arange(len(eigenvalues)) < self.components).astype(float)
