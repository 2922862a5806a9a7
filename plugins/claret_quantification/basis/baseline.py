"""A penalized spline under a spectrum (Eilers and Marx, Statistical Science 11, 1996)."""

import attrs
import numpy as np

from claret import Array

_KNOT_PPM = 0.1


@attrs.frozen(eq=False)
class Spline:
    """Orthonormal curves, each with its roughness, so that any stiffness is a diagonal filter."""

    curves: Array
    roughness: Array

    @classmethod
    def over(cls, ppm: Array) -> "Spline":
        knots = np.arange(ppm.min() - _KNOT_PPM, ppm.max() + 2 * _KNOT_PPM, _KNOT_PPM)
        x = np.abs(ppm[:, None] - knots) / _KNOT_PPM
        splines = (2 - x).clip(0) ** 3 - 4 * (1 - x).clip(0) ** 3
        left, sizes, right = np.linalg.svd(splines, full_matrices=False)
        kept = sizes > 1e-4 * sizes[0]
        bends = np.diff(right[kept].T / sizes[kept], 2, axis=0)
        roughness, turn = np.linalg.eigh(bends.T @ bends)
        return cls(left[:, kept] @ turn, roughness.clip(0))

    def shares(self, freedom: float) -> Array:
        """How much of each curve the baseline takes if it has these degrees of freedom."""
        choices = 1 / (1 + np.logspace(-3, 9, 121)[:, None] * self.roughness)
        return np.asarray(choices[np.abs(choices.sum(axis=1) - freedom).argmin()])

    def whitened(self, columns: Array, shares: Array) -> Array:
        """Columns whose plain least squares is that with the best penalized baseline."""
        along = (columns.T @ self.curves) * (1 - np.sqrt(1 - shares))
        return np.asarray(columns - self.curves @ along.T)

    def smoothed(self, values: Array, shares: Array) -> Array:
        return np.asarray(self.curves @ (shares * (values @ self.curves)))
