"""The size and brightness of an image's nuclei, and whether it has any."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret.imaging import FilterBank
from claret_nuclei.contrast import Appearance, contrast, noise_gain
from claret_nuclei.grid import binned, binning
from claret_nuclei.outlines import outline
from claret_nuclei.splitting import ball_radius

_STEP = 2 ** (1 / 2)
_SIGNIFICANT = 6.0
_SMALLEST_RADIUS = 2.0
"""In voxels."""
_SIZE_POWER = 1.0
_CLEAR = 0.25


def survey(
    image: Array, spacing: Sequence[float], radius: float | None = None
) -> Appearance | None:
    """Guess the radius from the blobs at all scales, then correct it by trial segmentations.

    The noise is that of the voxels of `grid.binning`. None means that nothing stands out from it.
    """
    guess = radius or _blob_radius(image, spacing)
    for _ in range(0 if radius else 2):
        if not guess or not (looks := _appearance(image, spacing, guess)):
            return None
        factors = binning(spacing, guess)
        steps = np.multiply(spacing, factors)
        seen = contrast(binned(image, factors), steps, looks)
        volumes = np.bincount(outline(seen, steps, looks).ravel())[1:]
        if not len(volumes):
            return None
        radii = ball_radius(volumes * steps.prod(), image.ndim)
        before, guess = guess, max(_median(radii, radii**2), _SMALLEST_RADIUS * min(spacing))
        if abs(np.log(guess / before)) < 0.1:
            break
    return _appearance(image, spacing, guess) if guess else None


def voxel_noise(image: Array, lag: int = 2) -> float:
    """From mixed differences within slices, which skip a voxel since neighbors share noise.

    Their lower 90% give the deviation even where most voxels are equal.
    """
    planes = image[:: max(1, image.size // 2**21)] if image.ndim == 3 else image
    rows = planes[..., lag:, :] - planes[..., :-lag, :]
    mixed = np.abs(rows[..., lag:] - rows[..., :-lag]).ravel() / 2
    if not mixed.size:
        return 0.0
    lower = np.partition(mixed, int(0.9 * mixed.size))[: int(0.9 * mixed.size) + 1]
    return max(
        float(np.sqrt(np.mean(lower.astype(float) ** 2))) / 0.789, 1e-4 * float(np.abs(image).max())
    )


def _appearance(image: Array, spacing: Sequence[float], radius: float) -> Appearance | None:
    factors = binning(spacing, radius)
    image, steps = binned(image, factors), np.multiply(spacing, factors)
    noise = voxel_noise(image)
    seen = contrast(image, steps, Appearance(radius, noise))
    if not len(seen.responses) or _is_noise(seen.blobs):
        return None
    clear = seen.responses > _CLEAR * _median(seen.responses, seen.responses)
    typical = (float(np.median(each[clear])) for each in (seen.responses, seen.brightnesses))
    return Appearance(radius, noise, *typical)


def _is_noise(blobs: Array) -> bool:
    """Noise of any grain gives as many dark blobs as bright ones, and none far out."""
    values = blobs.ravel()[:: max(1, blobs.size // 2**20)].astype(float)
    values -= values.mean()
    deviation = values.std()
    return bool(blobs.max() < 6.5 * deviation and np.mean(values**3) < _SKEW * deviation**3)


_SKEW = 0.3


def _blob_radius(image: Array, spacing: Sequence[float]) -> float | None:
    """The typical size of the maxima over position and scale of a difference of Gaussians."""
    steps, noise = np.array(spacing, float), voxel_noise(image)
    sigma = steps.min()
    widest = np.sort(np.multiply(image.shape, spacing))[-2] / 4
    smooth = FilterBank.of(image, steps).gaussian(sigma)
    layers: list[Array] = []
    radii, weights = [np.empty(0)], [np.empty(0)]
    while sigma < widest * _STEP:
        wider = FilterBank.of(smooth, steps).gaussian(sigma * np.sqrt(_STEP**2 - 1))
        layers = [*layers[-2:], smooth - wider]
        if len(layers) == 3:
            scale, middle = sigma / _STEP, layers[1]
            floor = _SIGNIFICANT * noise * noise_gain(image.ndim, spacing, scale, _STEP)
            around = FilterBank.of(np.maximum.reduce(layers), steps).local_maximum()
            peaks = middle[(middle >= around) & (middle > floor)].astype(float)
            radii.append(np.full(len(peaks), 1.15 * scale * np.sqrt(_STEP * image.ndim)))
            weights.append(peaks * scale**_SIZE_POWER)
        smooth, sigma = wider, sigma * _STEP
        halved = tuple(slice(None, None, 2 if sigma > 3.9 * step else 1) for step in steps)
        smooth, layers = smooth[halved], [layer[halved] for layer in layers]
        steps = steps * [each.step for each in halved]
    found = np.concatenate(radii)
    return _median(found, np.concatenate(weights)) if len(found) else None


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights.astype(float), method="inverted_cdf"))
