"""Whether a spectrum is like those of the training data.

Each kind of training spectrum is modeled by its leading principal components. A spectrum is
unfamiliar if, for every kind, it lies too far along these or too far off them. "Too far" is
judged on patients that the components were not fitted to.

Another person or scanner moves all spectra of a scan alike, and a larger lesion lies further along
the same components. Neither makes a voxel foreign, so a `relative` model takes out what a scan's
voxels share, and looks only off the components.
"""

import attrs
import numpy as np

from claret import Array

_COMPONENTS = 12
_FOLDS = 4
_QUANTILE, _MARGIN = 0.99, 1.5
FEWEST_SPECTRA = 20
_MOST_SHARED = 0.35
"""Of the mean spectrum's length. A scan whose voxels share more than this is foreign as a whole."""
_OVER_TYPICAL = 3.0
"""In a scan that is noisier than the training data, a foreign voxel is this far past the median."""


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

    def strangeness_in_scan(self, features: Array, limit: float) -> Array:
        """Each row's distance from the subspace over its limit, less what the rows share."""
        centered = features - self.mean
        off = centered - centered @ self.directions @ self.directions.T
        length = np.linalg.norm(self.mean)
        if len(features) < FEWEST_SPECTRA:  # too few to tell what they share
            return np.asarray(np.linalg.norm(off, axis=1) / max(limit, _MOST_SHARED * length))
        shared = np.median(off, axis=0)
        plain = np.linalg.norm(off, axis=1)
        if np.linalg.norm(shared) > _MOST_SHARED * length:
            return np.asarray(plain / limit)
        own = np.minimum(plain, np.linalg.norm(off - shared, axis=1))
        typical = min(_OVER_TYPICAL * np.median(own), 1.5 * _MOST_SHARED * length)
        return np.asarray(own / max(limit, typical))


@attrs.frozen(eq=False)
class Familiarity:
    """Means and directions only: no patient's spectrum is kept."""

    subspaces: tuple[Subspace, ...]
    limits: Array
    """(kinds, 2)."""
    relative: bool = False

    @classmethod
    def of(cls, features: Array, kinds: Array, patients: Array) -> "Familiarity":
        """Kinds with few spectra count as one."""
        _, codes, counts = np.unique(kinds, return_inverse=True, return_counts=True)
        codes = np.where(counts[codes] < 3 * FEWEST_SPECTRA, counts.argmax(), codes)
        groups = [codes == code for code in np.unique(codes)]
        return cls(
            tuple(Subspace.of(features[rows]) for rows in groups),
            np.array([_limits(features[rows], patients[rows]) for rows in groups]),
            relative=True,
        )

    def strangeness(self, features: Array) -> Array:
        """The distance of each row of one scan from the nearest kind; above 1 it is unfamiliar."""
        pairs = zip(self.subspaces, self.limits, strict=True)
        if self.relative:
            return np.asarray(
                np.min([s.strangeness_in_scan(features, at[1]) for s, at in pairs], 0)
            )
        return np.asarray(np.min([(s.distances(features) / at).max(axis=1) for s, at in pairs], 0))


def _limits(features: Array, patients: Array) -> Array:
    numbers = np.unique(patients, return_inverse=True)[1]
    folds = (numbers if numbers.any() else np.arange(len(features))) % _FOLDS
    held_out = [
        Subspace.of(features[folds != fold]).distances(features[folds == fold])
        for fold in np.unique(folds)
    ]
    return np.asarray(_MARGIN * np.quantile(np.vstack(held_out), _QUANTILE, axis=0) + 1e-12)
