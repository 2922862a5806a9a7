"""For the threshold method: the size and brightness of nuclei, and whether there are any."""

from collections.abc import Sequence

import numpy as np

from claret import Array
from claret.imaging import FilterBank, opening, symmetric_eigenvalues
from claret_nuclei.segmentation.contrast import Appearance, Contrast, contrast, noise_gain
from claret_nuclei.segmentation.grid import binned, binning
from claret_nuclei.segmentation.outlines import outline
from claret_nuclei.segmentation.splitting import ball_radius

_STEP = 2 ** (1 / 2)
_SIGNIFICANT = 6.0
"""In deviations of the noise, for a blob to have a say in the radius."""
_SMALLEST_RADIUS = 2.0
"""In voxels."""
_ROUND_SCALE = 0.6
"""In radii."""
_CLEAR = 0.2
"""The share of the typical curvature from which a peak counts as a nucleus."""
_SKEW = 0.4
"""Blobs of noise have a lower skewness than this, since as many are dark as are bright."""
_FAR_OUT, _BEYOND_DARKEST = 6.5, 1.5
"""A blob is no noise if it exceeds this many deviations, and the darkest blob by this factor."""
_SPECK, _FLAT = 8, 2
"""In deviations of the noise: a speck exceeds the first, and an empty ground not the second."""
_LOWER_RMS = 0.789
"""Of the 90% of a unit Gaussian that are nearest to 0."""


def estimate_appearance(
    image: Array, spacing: Sequence[float], radius: float | None = None, has_nuclei: bool = False
) -> Appearance | None:
    """Guess the radius from the blobs at all scales, then correct it by trial segmentations.

    The noise is that of the voxels of `grid.binning`. None means that nothing stands out from it;
    `has_nuclei` skips that test, which a tightly packed sheet fails.
    """
    guess = radius or _blob_radius(image, spacing)
    for _ in range(0 if radius else 2):
        if not guess or not (looks := _appearance(image, spacing, guess)):
            return None
        factors = binning(spacing, guess)
        steps = np.multiply(spacing, factors).tolist()
        seen = contrast(binned(image, factors), steps, looks)
        volumes = np.bincount(outline(seen, steps, looks).ravel())[1:]
        if not len(volumes):
            return None
        radii = ball_radius(volumes * np.prod(steps), image.ndim)
        before, guess = guess, max(_median(radii, radii**2), _SMALLEST_RADIUS * min(spacing))
        if abs(np.log(guess / before)) < 0.1:
            break
    return _appearance(image, spacing, guess, has_nuclei) if guess else None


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
    rounding = 1e-4 * np.ptp(image) + 1e-6 * np.abs(image).max()
    return float(max(np.sqrt(np.mean(lower.astype(float) ** 2)) / _LOWER_RMS, rounding))


def _appearance(
    image: Array, spacing: Sequence[float], radius: float, has_nuclei: bool = False
) -> Appearance | None:
    factors = binning(spacing, radius)
    image, steps = binned(image, factors), np.multiply(spacing, factors).tolist()
    noise = voxel_noise(image)
    seen = contrast(image, steps, Appearance(radius, noise))
    if not len(seen.peaks):
        return None
    if not has_nuclei and (_is_noise(image, steps, radius) or _only_specks(image, noise)):
        return None
    clear = _like_nuclei(seen, steps, radius)
    values = seen.blobs.flat[seen.peaks], seen.brightnesses
    response, brightness = (float(np.median(each[clear])) for each in values)
    return Appearance(radius, noise, response, brightness, int(clear.sum()))


def _like_nuclei(seen: Contrast, spacing: Sequence[float], radius: float) -> Array:
    """Which peaks curve down clearly in every direction, as the rim of a glowing cell does not."""
    hessian = FilterBank.of(seen.signal, spacing).hessian(_ROUND_SCALE * radius)
    curvatures = -symmetric_eigenvalues(hessian.reshape(len(hessian), -1)[:, seen.peaks])
    least, most = np.maximum(curvatures[[0, -1]].astype(float), 1e-60)
    return np.asarray(least >= _CLEAR * _median(least, least * (least / most) ** 2))


def _only_specks(image: Array, noise: float) -> bool:
    """Whether what stands out is hot pixels or lone counts, of which none fills 3 × 3 voxels."""
    typical, filled = np.median(image), opening(image, (0, 1, 1)[-image.ndim :]).max()
    return bool(image.max() > typical + _SPECK * noise and filled <= typical + _FLAT * noise)


def _is_noise(image: Array, spacing: Sequence[float], radius: float) -> bool:
    """Noise of any grain gives as many dark blobs as bright ones, and none far out."""
    blobs = -FilterBank.of(image, spacing).difference_of_gaussians(0.5 * radius)
    values = blobs.ravel()[:: max(1, blobs.size // 2**20)].astype(float)
    values -= values.mean()
    deviation = values.std()
    far_out = blobs.max() > max(_FAR_OUT * deviation, -_BEYOND_DARKEST * blobs.min())
    return bool(not far_out and np.mean(values**3) < _SKEW * deviation**3)


def _blob_radius(image: Array, spacing: Sequence[float]) -> float | None:
    """The typical size of the maxima over position and scale of a difference of Gaussians."""
    steps, noise = list(spacing), voxel_noise(image)
    sigma = min(steps)
    widest = np.sort(np.multiply(image.shape, spacing))[-2] / 7
    smooth = FilterBank.of(image, steps).gaussian(sigma)
    layers: list[Array] = []
    radii, weights = [np.empty(0)], [np.empty(0)]
    while sigma < widest * _STEP:
        wider = FilterBank.of(smooth, steps).gaussian(sigma * np.sqrt(_STEP**2 - 1))
        layers = [*layers[-2:], smooth - wider]
        if len(layers) == 3:
            scale, middle = sigma / _STEP, layers[1]
            floor = _SIGNIFICANT * noise * noise_gain(spacing, scale, _STEP)
            around = FilterBank.of(np.maximum.reduce(layers), steps).local_maximum()
            peaks = middle[(middle >= around) & (middle > floor)].astype(float)
            radii.append(np.full(len(peaks), 1.15 * scale * np.sqrt(_STEP * image.ndim)))
            weights.append(peaks * scale)
        smooth, sigma = wider, sigma * _STEP
        halved = tuple(slice(None, None, 2 if sigma > 3.9 * step else 1) for step in steps)
        smooth, layers = smooth[halved], [layer[halved] for layer in layers]
        steps = [step * each.step for step, each in zip(steps, halved, strict=True)]
    found = np.concatenate(radii)
    return _median(found, np.concatenate(weights)) if len(found) else None


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights.astype(float), method="inverted_cdf"))
