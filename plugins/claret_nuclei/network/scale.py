"""The size of an image's nuclei, and whether they are dark, from several reductions."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_nuclei.network.flows import Segments, follow_flows, sides_touched
from claret_nuclei.network.inputs import Light, intensity_range
from claret_nuclei.network.maps import Presentation, image_maps
from claret_nuclei.network.resampling import reduced

_SLICES = 5
_MOST_PIXELS = 2**22
"""Of all slices together."""
_SMALL_PIXELS = 2**15
"""Larger images are first tried at half their size, where small nuclei can still be measured."""
_SHORTEST_SIDE = 16
_CONFIDENCE_POWER = 8
"""So that a few clear nuclei outvote many doubtful fragments of them."""
_SIZE_POWER = 0.25
"""A large nucleus counts for more than a small one, but an embryo for less than its nuclei."""
_LEAST_SUPPORT = 0.02
"""About that of one small nucleus with a confidence of 0.6."""
_NOISE_SUPPORT = 0.2
"""Smoothed noise reaches about half of this."""
_RIVAL_FACTOR, _RIVAL_SUPPORT = 3, 0.5
"""A size is a rival if it differs by this factor, and has this share of the best one's support."""
_CROSS_SECTION = 0.8
"""The mean radius of a slice through a ball is π/4 of the ball's."""
_MARGIN = 1.75
"""A less usual kind of light must have this many times the support of a more usual one."""


@attrs.frozen
class Scale:
    """What the network makes of an image at one reduction."""

    radius: float
    """In the spacing's unit."""
    light: Light
    support: float
    """The number of nuclei found, each weighted by its confidence, brightness and size."""
    confidence: float = 0.0
    brightness: float = 0.0
    """Both are those of a typical nucleus, the second as a share of the intensity range."""
    rival_radius: float | None = None
    """A very different size that the image supports nearly as well."""
    convincing: bool = False
    """Whether the support is more than noise gets."""


def find_scale(planes: Array, spacing: Sequence[float], lights: Sequence[Light]) -> Scale | None:
    """For (1 or 2, [z,] y, x) planes. None if the network sees no nucleus.

    The `lights` are tried in their order. Dark nuclei are sought after bright ones only if most of
    the image is pale.
    """
    slices, best = _best_slices(planes) if planes.ndim == 4 else planes[:, None], None
    for light in lights if lights[0].dark or _is_pale(slices[0]) else lights[:1]:
        found = _best_scale(light.with_bright_nuclei(slices), spacing[-2:], light)
        if found and (best is None or found.support > _MARGIN * best.support):
            best = found
    if best and planes.ndim == 4:
        return attrs.evolve(best, radius=best.radius / _CROSS_SECTION)
    return best


def _best_slices(planes: Array) -> Array:
    """The slice with the most structure from each of several parts of a volume."""
    structure = np.abs(np.diff(reduced(planes[0], (4, 4)), axis=1)).sum(axis=(1, 2))
    count = np.clip(_MOST_PIXELS // planes[0, 0].size, 1, min(_SLICES, len(structure)))
    parts = np.array_split(np.arange(len(structure)), count)
    return planes[:, [part[structure[part].argmax()] for part in parts]]


def _is_pale(values: Array) -> bool:
    """Whether the median is nearer to the bright end than one would expect of fluorescence."""
    low, middle, high = np.percentile(reduced(values, (3, 3)), [0.1, 50, 99.9])
    return bool(middle - low > 0.45 * (high - low))


def _best_scale(slices: Array, spacing: Sequence[float], light: Light) -> Scale | None:
    pixel = max(spacing) * (1 if slices[0, 0].size <= _SMALL_PIXELS else 2)
    narrowest, tried = np.multiply(slices.shape[2:], spacing).min(), list[Scale]()
    while not tried or narrowest / pixel >= _SHORTEST_SIDE:
        tried.append(_scale_at(reduced(slices, np.divide(pixel, spacing).tolist()), pixel, light))
        pixel *= 2
    best = max(tried, key=lambda each: each.support)
    in_pixels = best.support / max(spacing) ** _SIZE_POWER
    if in_pixels < _LEAST_SUPPORT:
        return None
    rivals = [
        each.radius
        for each in tried
        if each.support > _RIVAL_SUPPORT * best.support
        and not 1 / _RIVAL_FACTOR < each.radius / best.radius < _RIVAL_FACTOR
    ]
    rival = rivals[0] if rivals else None
    return attrs.evolve(best, rival_radius=rival, convincing=bool(in_pixels > _NOISE_SUPPORT))


def _scale_at(slices: Array, pixel: float, light: Light) -> Scale:
    """That of the best slice. In a sum over slices, a large object would count several times."""
    low, high = intensity_range(slices[0])
    if low == high:
        return Scale(pixel, light, 0)
    shown = Presentation(pixel, light, low, high)
    return max((_in_slice(each, shown) for each in slices.swapaxes(0, 1)), key=lambda s: s.support)


def _in_slice(planes: Array, shown: Presentation) -> Scale:
    spacing = shown.pixel, shown.pixel
    found = follow_flows(image_maps(planes, spacing, shown), spacing)
    brightness = np.maximum(shown.normalized(found.means(planes[0])), 1e-3)
    votes = found.confidences**_CONFIDENCE_POWER * found.radii**_SIZE_POWER
    votes *= np.clip(brightness, 0.1, 1)
    votes[_is_uneven_light(found, shown.pixel)] = 0
    if not votes.any():
        return Scale(shown.pixel, shown.light, 0)
    radius, confidence, typical = (
        float(np.quantile(each, 0.5, weights=votes, method="inverted_cdf"))
        for each in (found.expected_radii, found.confidences, brightness)
    )
    return Scale(radius, shown.light, float(votes.sum()), confidence, typical)


def _is_uneven_light(found: Segments, pixel: float) -> Array:
    """Which segments fill much of the image and run out of it on several sides, as glare does."""
    return np.asarray(
        (sides_touched(found.labels)[1:] >= 2) & (found.radii / pixel > min(found.labels.shape) / 5)
    )
