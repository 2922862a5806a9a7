"""Whether a spectrum is like those of the training data.

Each kind of training spectrum is modeled by its leading principal components. A spectrum is
unfamiliar if, for every kind, it lies too far along these or too far off them. "Too far" is
judged on patients that the components were not fitted to.
"""

import attrs
import numpy as np

from claret import Array

_COMPONENTS = 12
_FOLDS = 4
_QUANTILE, _MARGIN = 0.99, 1.5
FEWEST_SPECTRA = 20


@attrs.frozen(eq=False)
class Subspace:
    mean: Array
    directions: Array
    deviations: Array

    @classmethod
    def of(cls, features: Array) -> "Subspace":
        mean = features.mean(axis=0)
        centered = features - mean
        variances, directions = np.linalg.eigh(centered.T @ centered / len(features))
        count = max(min(_COMPONENTS, len(features) // 5, features.shape[1] // 2), 1)
        return cls(mean, directions[:, -count:].copy(), np.sqrt(variances[-count:].clip(1e-30)))

    def distances(self, features: Array) -> Array:
        """(rows, 2): Mahalanobis distance within the subspace, and Euclidean distance from it."""
        centered = features - self.mean
        along = centered @ self.directions
        parts = along / self.deviations, centered - along @ self.directions.T
        return np.column_stack([np.linalg.norm(part, axis=1) for part in parts])


@attrs.frozen(eq=False)
class Familiarity:
    """Means and directions only: no patient's spectrum is kept."""

    subspaces: tuple[Subspace, ...]
    limits: Array
    """(kinds, 2)."""

    @classmethod
    def of(cls, features: Array, kinds: Array, patients: Array) -> "Familiarity":
        """Kinds with few spectra count as one."""
        _, codes, counts = np.unique(kinds, return_inverse=True, return_counts=True)
        codes = np.where(counts[codes] < 3 * FEWEST_SPECTRA, counts.argmax(), codes)
        groups = [codes == code for code in np.unique(codes)]
        return cls(
            tuple(Subspace.of(features[rows]) for rows in groups),
            np.array([_limits(features[rows], patients[rows]) for rows in groups]),
        )

    def strangeness(self, features: Array) -> Array:
        """Each row's distance from the nearest kind; above 1 it is unfamiliar."""
        pairs = zip(self.subspaces, self.limits, strict=True)
        return np.asarray(np.min([(s.distances(features) / at).max(axis=1) for s, at in pairs], 0))


def _limits(features: Array, patients: Array) -> Array:
    numbers = np.unique(patients, return_inverse=True)[1]
    folds = (numbers if numbers.any() else np.arange(len(features))) % _FOLDS
    held_out = [
        Subspace.of(features[folds != fold]).distances(features[folds == fold])
        for fold in np.unique(folds)
    ]
    return np.asarray(_MARGIN * np.quantile(np.vstack(held_out), _QUANTILE, axis=0) + 1e-12)
