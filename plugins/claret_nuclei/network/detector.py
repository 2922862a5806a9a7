"""The network, set up for one image: it finds the nuclei of any of that image's blocks."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_nuclei.network.artifacts import Margin, without_hot_pixels
from claret_nuclei.network.criteria import CONVINCING, Criteria
from claret_nuclei.network.flows import Segments, follow_flows
from claret_nuclei.network.inputs import Light, intensity_range, stain_planes
from claret_nuclei.network.maps import Presentation, image_maps, volume_maps
from claret_nuclei.network.resampling import reduced
from claret_nuclei.network.scale import Scale, find_scale
from claret_nuclei.segmentation import grid
from claret_nuclei.stack import ImageScene

_LIGHTS = {None: tuple(Light), False: (Light.EMITTED,), True: (Light.ABSORBED, Light.INVERTED)}
"""What is tried, by what the user says about the nuclei being dark."""
_SHOWN_RADII = {2: (8.0, 13.0), 3: (7.0, 8.0)}
"""In pixels, by the number of dimensions. Images are zoomed so that the radius is in this range."""
_SMALL_RADIUS = 4.0
"""In pixels: what is assumed if the reduced images show no nucleus."""
_SPARE_PIXELS = 2**18
"""A tenth of a second of the network. Only within that is an image enlarged or mirrored.

Mirror images help with stains, and not with fluorescence.
"""
_DIMMEST, _MOST_GAIN = 0.4, 20
"""Bright debris widens the intensity range. It is narrowed until nuclei have this share."""


@attrs.frozen
class Detector:
    """The settings that all blocks of an image share."""

    shown: Presentation
    criteria: Criteria
    scale: Scale | None
    """What the reduced images showed; None if they showed no nucleus, or the radius was given."""
    margin: Margin | None

    @classmethod
    def of(
        cls, scene: ImageScene, sample: grid.Box, dark: bool | None, radius: float | None
    ) -> "Detector | None":
        """From a `sample` of the scene. None if that is constant. What is None is found."""
        lights = (Light.ABSORBED,) if scene.stack.stained else _LIGHTS[dark]
        planes, spacing = _planes(scene, sample, scene.read(sample)), scene.spacing
        scale, margin = _scale_and_margin(planes, spacing, lights)
        light, gain = scale.light if scale else lights[0], 1.0
        if radius:
            criteria, scale = Criteria(radius), None
        elif scale:
            gain = min(max(_DIMMEST / scale.brightness, 1), _MOST_GAIN) if scale.convincing else 1
            criteria = Criteria.of(scale, gain)
        else:
            criteria = Criteria(_SMALL_RADIUS * max(spacing[-2:]), CONVINCING)
        pixel, turns = _pixel_and_turns(scene, criteria.radius, light)
        steps = np.maximum(np.divide(pixel, spacing), 1).tolist()
        seen = reduced(margin.filled(planes) if margin else planes, steps)
        low, high = intensity_range(light.with_bright_nuclei(seen)[0])
        shown = Presentation(pixel, light, low, low + (high - low) / gain, turns)
        return cls(shown, criteria, scale, margin) if high > low else None

    @property
    def radius(self) -> float:
        """The typical one, in the spacing's unit."""
        return self.criteria.radius

    def find(self, scene: ImageScene, box: grid.Box, values: Array) -> Segments:
        """The nuclei in a box with these `values`, on the working grid of `grid.binning`."""
        factors, ndim = grid.binning(scene.spacing, self.radius), len(box)
        planes = _planes(scene, box, values)
        planes = grid.binned(self.margin.filled(planes) if self.margin else planes, (1, *factors))
        planes = self.shown.light.with_bright_nuclei(planes)
        spacing = np.multiply(scene.spacing, factors).tolist()
        corner = [part.start // n for part, n in zip(box, factors, strict=True)]
        maps = (image_maps if ndim == 2 else volume_maps)(planes, spacing, self.shown, corner)
        found = follow_flows(maps, spacing)
        brightness = self.shown.normalized(found.means(planes[0]))
        return found.only(self.criteria.met_by(found, brightness, spacing))


def _planes(scene: ImageScene, box: grid.Box, values: Array) -> Array:
    """(1 or 2, *box)."""
    if scene.stack.stained:
        return stain_planes(scene.read_channels(box))
    return without_hot_pixels(values)[None]


def _scale_and_margin(
    planes: Array, spacing: Sequence[float], lights: Sequence[Light]
) -> tuple[Scale | None, Margin | None]:
    """A margin counts as one if the nuclei are clearer once it is filled."""
    scale = find_scale(planes, spacing, lights)
    if len(planes) == 1 and (margin := Margin.find(planes)):
        filled = find_scale(margin.filled(planes), spacing, lights)
        if filled and (scale is None or filled.support > scale.support):
            return filled, margin
    return scale, None


def _pixel_and_turns(scene: ImageScene, radius: float, light: Light) -> tuple[float, int]:
    smallest, largest = _SHOWN_RADII[len(scene.shape)]
    pixel = min(max(*scene.spacing[-2:], radius / largest), radius / smallest)
    if len(scene.shape) == 3:
        return pixel, 1
    area = math.prod(scene.shape) * math.prod(scene.spacing)
    if area / pixel**2 > _SPARE_PIXELS:
        pixel = max(pixel, *scene.spacing)
    most_turns = 4 if light is Light.ABSORBED else 1
    return pixel, int(np.clip(_SPARE_PIXELS * pixel**2 / area, 1, most_turns))
