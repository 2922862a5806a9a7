"""From a foreground to single nuclei: cut it into too many pieces, then join what belongs together.

Two pieces are joined if they meet at a wide neck, with no dark seam, and make a good ellipsoid.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret.imaging import FilterBank
from claret_nuclei.segmentation.watershed import distance_transform, steepest_ascent

# Lengths are in nucleus radii.
_SMALLEST = 0.12
_HOLE = 0.4
_DISTANCE_SMOOTHING = 0.1
_SIGNAL_SMOOTHING = 0.17
_SIGNAL_WEIGHT = 0.8
_WEIGHTS = np.array([-11.8, 3.54, -0.54, 4.19, 1.6, -25.06, 21.46, -2.28, -2.8, -4.13, 6.68])
"""Of a logistic regression on `Pieces.features`, for the odds that two pieces are one nucleus."""


def ball_radius(volume: Array, ndim: int) -> Array:
    """The radius of a disk or ball of this area or volume."""
    return np.asarray((volume / (np.pi if ndim == 2 else 4 / 3 * np.pi)) ** (1 / ndim))


@attrs.frozen(eq=False)
class Pieces:
    """Regions and their contacts, by sums that simply add when two regions are joined."""

    moments: Array
    """Per region, the sum of v vᵀ over its voxels, with v = (1, position in radii)."""
    light: Array
    inradius: Array
    pairs: Array
    """(contacts, 2) regions; the arrays below have one value per contact."""
    area: Array
    seam_light: Array
    neck: Array
    steps: Array
    """The voxel's size in radii."""

    @classmethod
    def of(cls, labels: Array, signal: Array, distances: Array, steps: Array) -> "Pieces":
        where = np.nonzero(labels)
        region, count = labels[where], labels.max() + 1
        terms = [np.ones(len(region)), *(i * step for i, step in zip(where, steps, strict=True))]
        moments = np.array([[np.bincount(region, a * b, count) for a in terms] for b in terms]).T
        contacts = []
        for axis in range(labels.ndim):
            ahead = tuple(
                np.minimum(i + 1, labels.shape[axis] - 1) if a == axis else i
                for a, i in enumerate(where)
            )
            other = labels[ahead]
            meets = np.flatnonzero((other != region) & (other > 0))
            here, there = tuple(i[meets] for i in where), tuple(i[meets] for i in ahead)
            face = np.full(len(meets), steps.prod() / steps[axis])
            light = face * (signal[here] + signal[there]) / 2
            neck = (distances[here] + distances[there]) / 2
            contacts.append((np.column_stack([region[meets], other[meets]]), face, light, neck))
        pairs, area, light, neck = (np.concatenate(each) for each in zip(*contacts, strict=True))
        sums = np.bincount(region, signal[where], count), _largest(region, distances[where], count)
        return cls(moments, *sums, pairs, area, light, neck, steps).joined(np.arange(count))

    def joined(self, into: Array) -> "Pieces":
        """With each region added to the one that `into` names."""
        count, moments = len(into), np.zeros_like(self.moments)
        np.add.at(moments, into, self.moments)
        ends = np.sort(into[self.pairs], axis=1).astype(np.int64)
        apart = ends[:, 0] != ends[:, 1]
        keys, contact = np.unique(ends[apart] @ [count, 1], return_inverse=True)
        return Pieces(
            moments,
            np.bincount(into, self.light, count),
            _largest(into, self.inradius, count),
            np.column_stack(np.divmod(keys, count)),
            np.bincount(contact, self.area[apart]),
            np.bincount(contact, self.seam_light[apart]),
            _largest(contact, self.neck[apart], len(keys)),
            self.steps,
        )

    def features(self) -> Array:
        """(contacts, features), all free of units and of the number of dimensions."""
        parts = self.moments[self.pairs]
        voxels, ndim = parts[..., 0, 0], len(self.steps)
        radii = ball_radius(voxels * self.steps.prod(), ndim)
        whole = ball_radius(voxels.sum(axis=1) * self.steps.prod(), ndim)
        brightness = np.maximum(self.light[self.pairs] / voxels, 1e-30)
        seam = self.seam_light / self.area
        width = self.area / 2 if ndim == 2 else np.sqrt(self.area / np.pi)
        misfit, elongation = self._shape(parts.sum(axis=1))
        own_misfit = (self._shape(parts)[0] * voxels).sum(axis=1) / voxels.sum(axis=1)
        features = [
            np.ones(len(seam)),
            self.neck / self.inradius[self.pairs].min(axis=1),
            np.minimum(width / radii.min(axis=1), 2),
            np.clip(seam / brightness.min(axis=1), 0, 1.3),
            np.clip(seam / brightness.max(axis=1), 0, 1.3),
            misfit,
            own_misfit,
            elongation,
            np.log(whole),
            np.log(radii.min(axis=1)),
            np.minimum(radii.min(axis=1), 0.6),
        ]
        return np.column_stack(features)

    def _shape(self, moments: Array) -> tuple[Array, Array]:
        """How far regions are from ellipsoids, and the log ratio of their last two axes' lengths.

        Of all shapes with a given covariance, the ellipsoid has the largest volume.
        """
        voxels, ndim = moments[..., 0, 0], len(self.steps)
        means = moments / voxels[..., None, None]
        spread = means[..., 1:, 1:] - means[..., 1:, :1] * means[..., :1, 1:]
        spread += np.diag(self.steps**2 / 12)
        ideal = np.sqrt(ndim + 2) * np.linalg.det(spread) ** (0.5 / ndim)
        excess = np.log(ideal / ball_radius(voxels * self.steps.prod(), ndim))
        axes = np.linalg.eigvalsh(spread[..., -2:, -2:])
        return np.sqrt(np.clip(excess, 0, 0.1)), np.log(axes[..., 1] / axes[..., 0]) / 2

    def best_joins(self, odds: Array) -> Array:
        """For `joined`: pairs with odds above 0 in which each is the other's best choice."""
        rank = np.where(odds > 0, np.argsort(np.argsort(odds, kind="stable")) + 1, -1)
        best = _largest(self.pairs.ravel(), rank.repeat(2), len(self.light))
        chosen = self.pairs[(best[self.pairs] == rank[:, None]).all(axis=1)]
        into = np.arange(len(self.light))
        into[chosen[:, 1]] = chosen[:, 0]
        return into


def oversegment(
    mask: Array, signal: Array, spacing: Sequence[float], radius: float
) -> tuple[Array, Pieces]:
    """One piece for each maximum of the distance transform plus the log brightness."""
    mask, steps = _filled(mask, spacing, radius), [step / radius for step in spacing]
    distances = distance_transform(mask, steps)
    light = FilterBank.of(signal, steps).gaussian(_SIGNAL_SMOOTHING)
    height = FilterBank.of(distances, steps).gaussian(_DISTANCE_SMOOTHING)
    height[mask] += _SIGNAL_WEIGHT * np.log(np.maximum(light[mask], 1e-30))
    labels, _ = steepest_ascent(height, mask, steps)
    return labels, Pieces.of(labels, signal, distances, np.array(steps))


def split(mask: Array, signal: Array, spacing: Sequence[float], radius: float) -> Array:
    """Label the nuclei of about this `radius` in a mask, from 1. `signal` is bright in them."""
    labels, pieces = oversegment(mask, signal, spacing, radius)
    owner = np.arange(len(pieces.light))
    while ((odds := pieces.features() @ _WEIGHTS) > 0).any():
        into = pieces.best_joins(odds)
        pieces, owner = pieces.joined(into), into[owner]
    kept = ball_radius(pieces.moments[:, 0, 0] * pieces.steps.prod(), mask.ndim) >= _SMALLEST
    return np.asarray((np.cumsum(kept) * kept).astype(np.int32)[owner][labels])


def _filled(mask: Array, spacing: Sequence[float], radius: float) -> Array:
    """Without holes of the size of a nucleolus."""
    gaps, _ = ndimage.label(~mask)
    sizes = ball_radius(np.bincount(gaps.ravel()) * np.prod(spacing), mask.ndim)
    return np.asarray(mask | (sizes < _HOLE * radius)[gaps])


def _largest(groups: Array, values: Array, count: int) -> Array:
    out = np.zeros(count)
    np.maximum.at(out, groups, values.astype(float))
    return out
