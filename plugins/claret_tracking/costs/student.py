"""Student's t distribution, whose heavy tails forgive the odd jump."""

import math

import attrs
import numpy as np

from claret import Array


@attrs.frozen(eq=False)
class Student:
    """Centered on 0, with one scale per axis."""

    scale: Array
    freedom: float

    @classmethod
    def fit(
        cls, values: Array, freedom: float, prior: Array | float, weight: float = 3
    ) -> "Student":
        """The likeliest scales for (n, axes) values, by EM. `prior` counts as `weight` values."""
        values = values[:: max(1, len(values) // 20_000)]
        squares, axes = values**2, values.shape[1]
        variance = (squares.sum(axis=0) + weight * prior**2) / (len(values) + weight)
        for _ in range(12):
            trust = (freedom + axes) / (freedom + squares @ (1 / variance))
            variance = (trust @ squares + weight * prior**2) / (trust.sum() + weight)
        return cls(np.sqrt(variance), freedom)

    def squared(self, values: Array) -> Array:
        """The squared length of each row, in units of the scales."""
        return np.asarray(values**2 @ self.scale**-2)

    def cost(self, values: Array, widening: Array | float = 1.0) -> Array:
        """−log density of each row, with the variance multiplied by `widening`."""
        nu, axes = self.freedom, len(self.scale)
        constant = math.lgamma(nu / 2) - math.lgamma((nu + axes) / 2) + np.log(self.scale).sum()
        tail = (nu + axes) / 2 * np.log1p(self.squared(values) / (nu * widening))
        return np.asarray(tail + axes / 2 * np.log(nu * np.pi * widening) + constant)
