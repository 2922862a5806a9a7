"""Dropping segments that are no nuclei: small, faint, thin or soft-edged ones."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret.imaging import FilterBank
from claret_nuclei.segmentation.contrast import Appearance, Contrast
from claret_nuclei.segmentation.splitting import ball_radius

_WEIGHTS = np.array([8.35, 6.41, 7.11, 0.27, 0.91, 3.7, -2.13, 1.24, 1.93, 2.37])
"""Of a logistic regression on `features`, for the odds that a segment is a nucleus."""
_SHARE_NEEDED = 0.2
"""How much of a segment a classifier must accept."""


def features(labels: Array, seen: Contrast, spacing: Sequence[float], looks: Appearance) -> Array:
    """(segments, features). Each feature is capped where more of it says nothing."""
    inside = labels > 0
    region, count = labels[inside], labels.max() + 1
    voxels = np.maximum(np.bincount(region, minlength=count), 1)
    light = np.maximum(np.bincount(region, seen.signal[inside], count) / voxels, 1e-30)
    response = np.bincount(region, seen.blobs[inside], count) / voxels
    radii = ball_radius(voxels * np.prod(spacing), labels.ndim) / looks.radius
    sides = (labels.take([0, -1], axis).ravel() for axis in (-2, -1))
    at_border = sum(np.bincount(side, minlength=count) for side in sides) / voxels
    slope = FilterBank.of(seen.signal, spacing).gradient_magnitude(0.08 * looks.radius)[inside]
    sharpness = np.bincount(region, slope, count) / voxels * radii * looks.radius / light
    fill = np.bincount(region, seen.level[inside], count) / voxels
    columns = [
        np.ones(count),
        np.log(np.minimum(radii, 0.8)),
        np.log(np.clip(light / looks.brightness, 0.05, 0.35)),
        np.log(np.clip(response / looks.response, 0.02, 0.25)),
        at_border * radii * looks.radius / spacing[-1],
        np.log(np.minimum(radii * max(looks.radius / spacing[-1], 5), 5)),
        np.log(np.clip(sharpness, 0.2, 1.5)),
        np.log(np.clip(response / light, 0.02, 0.2)),
        np.clip(fill, 0.5, 1),
        np.log(np.maximum(light / looks.brightness, 1)),
    ]
    return np.column_stack(columns)


def accepted_segments(labels: Array, accepted: Array) -> Array:
    """For each label from 0, whether enough of its voxels are `accepted`."""
    sizes = np.maximum(np.bincount(labels.ravel()), 1)
    return np.asarray(np.bincount(labels[accepted], minlength=len(sizes)) / sizes > _SHARE_NEEDED)


def filtered(
    labels: Array,
    seen: Contrast,
    spacing: Sequence[float],
    looks: Appearance,
    accepted: Array | None = None,
) -> Array:
    """The likely nuclei, numbered anew. With `accepted` voxels, only those that have some."""
    kept = features(labels, seen, spacing, looks) @ _WEIGHTS > 0
    if accepted is not None:
        kept &= accepted_segments(labels, accepted)
    kept[0] = False
    return np.asarray((np.cumsum(kept) * kept).astype(np.int32)[labels])
