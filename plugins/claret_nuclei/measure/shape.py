"""What is measured of each nucleus. Lengths are in the spacing's unit."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret_nuclei.measure import texture
from claret_nuclei.measure.voxels import NucleusVoxels

_INTENSITY = ("mean", "variance", "skewness", "kurtosis", "min", "q1", "median", "q3", "max")
CHANNEL_STATISTICS = ("mean", "sd", "min", "median", "max", "total")


def columns(ndim: int) -> list[str]:
    """The names of what `measure` returns."""
    axes = "zyx"[-ndim:]
    return [
        *axes,
        "volume",
        *(f"intensity_{name}" for name in _INTENSITY),
        *(f"box_{end}_{axis}" for end in ("start", "stop") for axis in axes),
        *(f"semiaxis_{rank}" for rank in range(1, ndim + 1)),
        *(f"axis_{rank}_{axis}" for rank in range(1, ndim + 1) for axis in axes),
        *texture.NAMES,
    ]


def measure(voxels: NucleusVoxels, values: Array, spacing: Sequence[float]) -> Array:
    """(nuclei, columns), from the image's `values` at the voxels."""
    ndim, values = len(spacing), values.astype(float)
    places = voxels.places[-ndim:] * np.reshape(spacing, (-1, 1))
    centers, quartiles = voxels.means(places), _quartiles(voxels, values)
    return np.column_stack(
        [
            centers.T,
            voxels.sizes * np.prod(spacing),
            *_moments(voxels, values),
            quartiles,
            *voxels.boxes()[..., -ndim:].swapaxes(0, 1),
            *_ellipsoids(voxels, places - voxels.each(centers), spacing),
            texture.texture(voxels, values, quartiles[:, 0], quartiles[:, -1], spacing),
        ]
    )


def measure_channel(voxels: NucleusVoxels, values: Array) -> Array:
    """(nuclei, `CHANNEL_STATISTICS`), from a channel's `values` at the voxels."""
    values = values.astype(float)
    mean = voxels.means(values)
    deviation = np.sqrt(voxels.means((values - voxels.each(mean)) ** 2))
    return np.column_stack(
        [mean, deviation, _quartiles(voxels, values)[:, ::2], mean * voxels.sizes]
    )


def _ellipsoids(
    voxels: NucleusVoxels, offsets: Array, spacing: Sequence[float]
) -> tuple[Array, Array]:
    """The semiaxes of the ellipsoids of equal moments, longest first, and their directions."""
    spread = np.array([voxels.means(offsets * each) for each in offsets]).T
    variances, directions = np.linalg.eigh(spread + np.diag(np.square(spacing) / 12))
    directions = directions.mT[:, ::-1]
    largest = np.take_along_axis(directions, np.abs(directions).argmax(2, keepdims=True), 2)
    semiaxes = np.sqrt((len(spacing) + 2) * variances[:, ::-1])
    return semiaxes, (directions * np.sign(largest)).reshape(-1, len(spacing) ** 2)


def _moments(voxels: NucleusVoxels, values: Array) -> tuple[Array, ...]:
    """The kurtosis is the excess over a Gaussian's. Equal values have a skewness of 0 too."""
    mean = voxels.means(values)
    offsets = values - voxels.each(mean)
    squares = offsets * offsets
    variance = voxels.means(squares)
    scale = np.where(variance > 0, variance, np.inf)
    kurtosis = voxels.means(squares * squares) / scale**2 - 3 * (variance > 0)
    return mean, variance, voxels.means(squares * offsets) / scale**1.5, kurtosis


def _quartiles(voxels: NucleusVoxels, values: Array) -> Array:
    """(nuclei, 5), with the extremes. Each nucleus is one row to sort, filled up with infinity."""
    used = np.arange(voxels.sizes.max(initial=1)) < voxels.sizes[:, None]
    rows = np.full(used.shape, np.inf)
    rows[used] = values
    rows.sort()
    at = np.outer(voxels.sizes - 1, np.linspace(0, 1, 5))
    low, high = (np.take_along_axis(rows, f(at).astype(int), 1) for f in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (at % 1))
