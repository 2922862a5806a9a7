"""A penalized spline under a spectrum (Eilers and Marx, Statistical Science 11, 1996)."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array

_KNOT_PPM = 0.1


@attrs.frozen(eq=False)
class Spline:
    """Orthonormal curves in which any stiffness is a diagonal filter."""

    curves: Array
    """(curves, bins)."""
    stiffnesses: Array
    """(choices, curves): how much of each curve the baseline takes, from loose to stiff."""
    span_ppm: float

    @classmethod
    def over(cls, ppm: Array) -> "Spline":
        knots = np.arange(ppm.min() - _KNOT_PPM, ppm.max() + 2 * _KNOT_PPM, _KNOT_PPM)
        x = np.abs(ppm[:, None] - knots) / _KNOT_PPM
        splines = (2 - x).clip(0) ** 3 - 4 * (1 - x).clip(0) ** 3
        left, sizes, right = np.linalg.svd(splines, full_matrices=False)
        kept = sizes > 1e-4 * sizes[0]
        bends = np.diff(right[kept].T / sizes[kept], 2, axis=0)
        roughness, turn = np.linalg.eigh(bends.T @ bends)
        stiffnesses = 1 / (1 + np.logspace(-3, 9, 121)[:, None] * roughness.clip(0))
        return cls(np.ascontiguousarray((left[:, kept] @ turn).T), stiffnesses, float(np.ptp(ppm)))

    def shares(self, freedoms_per_ppm: Sequence[float]) -> Array:
        """The stiffness that comes nearest to each of these degrees of freedom."""
        gaps = np.subtract.outer(freedoms_per_ppm, self.stiffnesses.sum(axis=1) / self.span_ppm)
        return np.asarray(self.stiffnesses[np.abs(gaps).argmin(axis=1)])

    def smoothed(self, values: Array, shares: Array) -> Array:
        return np.asarray((shares * (self.curves @ values)) @ self.curves)
