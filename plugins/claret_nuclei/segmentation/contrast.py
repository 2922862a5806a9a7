"""Where nuclei stand out from their surroundings, each judged by its own brightness."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret.imaging import FilterBank, opening
from claret_nuclei.segmentation.watershed import steepest_ascent

# Lengths are in nucleus radii.
_SMOOTHING = 0.07
_BACKGROUND_REACH = {2: 2.5, 3: 1.25}
"""By the number of dimensions: clumps fill a square more often than a cube."""
_BLOB_SCALE = 0.3
_BLOB_RATIO = 1.6
_BODY_SCALE = 0.25
_SPECKLE_REACH = 0.12
_EDGE = 0.6
"""The foreground is above this share of a nucleus's brightness: high, to keep neighbors apart."""
_FAINTEST = 0.16
"""The weakest blob that counts, as a share of the typical one."""
_SIGNIFICANT = 5.5
"""In deviations of the noise."""
_LIKELY = 0.4
"""The share of that which is enough in an image that is known to have nuclei."""
_CLEAN = 0.06
"""The noise that smoothing may leave, as a share of the typical blob."""
_PULL = 0.25
"""How far a nucleus's brightness is drawn toward the typical one before its edge is set."""


@attrs.frozen
class Appearance:
    """What the nuclei of one image look like. All blocks of the image share it."""

    radius: float
    """In the spacing's unit."""
    noise: float
    """The deviation of a voxel."""
    response: float = 0.0
    """The blob filter's value at a typical nucleus; 0 if unknown."""
    brightness: float = 0.0
    """A typical nucleus's height above the background; 0 if unknown."""
    count: int = 0
    """How many nuclei these figures rest on."""


@attrs.frozen(eq=False)
class Contrast:
    """An image without its background, and the blobs in it."""

    signal: Array
    blobs: Array
    """A difference of Gaussians, which peaks in nuclei."""
    level: Array
    """The signal as a share of the nearest nucleus's brightness; 0 far from any."""
    peaks: Array
    """The flat indices of the blobs that stand out from the noise."""
    brightnesses: Array
    """The height above the background at those peaks."""

    @property
    def foreground(self) -> Array:
        return self.level > _EDGE


def noise_gain(spacing: Sequence[float], sigma: float, ratio: float) -> float:
    """The deviation of unit white noise after the Gaussians sigma less ratio × sigma."""

    def overlap(one: float, other: float) -> float:
        width = np.sqrt(2 * np.pi * (one**2 + other**2))
        return float(np.prod(np.minimum(np.asarray(spacing) / width, 1)))

    wide = ratio * sigma
    return float(np.sqrt(overlap(sigma, sigma) + overlap(wide, wide) - 2 * overlap(sigma, wide)))


def contrast(image: Array, spacing: Sequence[float], looks: Appearance) -> Contrast:
    """Share the image out among its blobs, and scale each share by that blob's brightness."""
    radius = looks.radius

    def blurred(values: Array, sigma: float) -> Array:
        return FilterBank.of(values, spacing).gaussian(sigma)

    def voxels(radii: float) -> list[int]:
        return [round(radii * radius / step) for step in spacing]

    sigma = _smoothing(spacing, looks)
    smooth = blurred(image, sigma)
    background = opening(
        blurred(image, max(sigma, _BODY_SCALE * radius)), voxels(_BACKGROUND_REACH[image.ndim])
    )
    signal = smooth - background
    plain = opening(signal, voxels(_SPECKLE_REACH))
    body = blurred(plain, _BODY_SCALE * radius)
    blobs = blurred(plain, _BLOB_SCALE * radius) - blurred(
        plain, _BLOB_RATIO * _BLOB_SCALE * radius
    )
    del smooth, background, plain

    gain = noise_gain(spacing, _BLOB_SCALE * radius, _BLOB_RATIO)
    floor = _SIGNIFICANT * gain * looks.noise
    faintest = max(_LIKELY * floor, _FAINTEST * looks.response) if looks.response else floor
    owner, maxima = steepest_ascent(blobs, body > faintest / 2, spacing)
    responses, brightness = blobs.flat[maxima], body.flat[maxima]
    scale = np.zeros(len(maxima) + 1, np.float32)
    reference = brightness ** (1 - _PULL) * (looks.brightness or brightness) ** _PULL
    scale[1:] = np.where(responses > faintest, 1 / reference, 0)
    clear = responses > floor
    return Contrast(signal, blobs, signal * scale[owner], maxima[clear], brightness[clear])


def _smoothing(spacing: Sequence[float], looks: Appearance) -> float:
    """As little as leaves the noise small beside a typical nucleus."""
    sigma = _SMOOTHING * looks.radius
    while sigma < _BLOB_SCALE * looks.radius:
        left = looks.noise * noise_gain(spacing, sigma, 1e3)
        if left <= _CLEAN * looks.response:
            break
        sigma *= 1.1
    return sigma
