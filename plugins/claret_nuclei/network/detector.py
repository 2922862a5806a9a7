"""The network, set up for one image: it finds the nuclei of any of that image's blocks."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_nuclei.network.flows import Candidates, follow_flows
from claret_nuclei.network.inputs import Light, intensity_range, stain_planes
from claret_nuclei.network.maps import Presentation, image_maps, volume_maps
from claret_nuclei.network.resampling import reduced
from claret_nuclei.network.scale import Scale, find_scale
from claret_nuclei.segmentation import grid
from claret_nuclei.stack import Scene

_LIGHTS = {None: tuple(Light), False: (Light.EMITTED,), True: (Light.ABSORBED, Light.INVERTED)}
"""What is tried, by what the user says about the nuclei being dark."""
_CELL_RADIUS, _CELL_BRIGHTNESS = 2.5, 0.35
"""A segment of more radii, and dimmer than this share of the intensity range, is a glowing cell."""
_SHOWN_RADII = {2: (6.0, 13.0), 3: (7.0, 8.0)}
"""In pixels, by the number of dimensions. Images are zoomed so that the radius is in this range."""
_SMALL_RADIUS = 4.0
"""In pixels: what is assumed if the reduced images show no nucleus."""
_SPARE_PIXELS = 2**18
"""A tenth of a second of the network. Only within that is an image enlarged or mirrored."""
_LEAST_CONFIDENCE = 0.5
"""About half of the segments with this confidence are nuclei."""
_CONFIDENCE_SPREAD = 0.35
_CONVINCING = 0.75
"""The confidence that is needed in an image whose reductions showed no clear nucleus."""
_FAINT_AT_BORDER = 0.5
"""Of the typical brightness. A fainter segment that the border cuts is taken as out of focus."""
_SMALLEST = {2: 0.2, 3: 0.4}
"""In typical radii: smaller segments are granules or debris."""
_SMALLEST_PIXELS = 1.5
"""A radius."""


@attrs.frozen
class Detector:
    """The settings that all blocks of an image share."""

    radius: float
    """The typical one, in the spacing's unit."""
    shown: Presentation
    scale: Scale | None
    """What the reduced images showed; None if they showed no nucleus, or were not needed."""
    least_confidence: float

    @classmethod
    def of(
        cls, scene: Scene, sample: grid.Box, dark: bool | None, radius: float | None
    ) -> "Detector | None":
        """From a `sample` of the scene. None if that is constant. What is None is found."""
        lights = (Light.ABSORBED,) if scene.stack.stained else _LIGHTS[dark]
        planes, spacing = _planes(scene, sample, scene.read(sample)), scene.spacing
        scale = None if radius and len(lights) == 1 else find_scale(planes, spacing, lights)
        least = _LEAST_CONFIDENCE if radius else _least_confidence(scale, max(spacing[-2:]))
        light, scale = scale.light if scale else lights[0], None if radius else scale
        radius = radius or (scale.radius if scale else _SMALL_RADIUS * max(spacing[-2:]))
        pixel, turns = _pixel_and_turns(scene, radius)
        steps = np.maximum(np.divide(pixel, spacing), 1).tolist()
        low, high = intensity_range(light.with_bright_nuclei(reduced(planes, steps))[0])
        shown = Presentation(pixel, light, low, high, turns)
        return cls(radius, shown, scale, least) if high > low else None

    def find(self, scene: Scene, box: grid.Box, values: Array) -> Candidates:
        """The nuclei in a box with these `values`, on the working grid of `grid.binning`."""
        factors, ndim = grid.binning(scene.spacing, self.radius), len(box)
        planes = grid.binned(_planes(scene, box, values), (1, *factors))
        planes = self.shown.light.with_bright_nuclei(planes)
        spacing = np.multiply(scene.spacing, factors).tolist()
        corner = [part.start // n for part, n in zip(box, factors, strict=True)]
        maps = (image_maps if ndim == 2 else volume_maps)(planes, spacing, self.shown, corner)
        found = follow_flows(maps, spacing)
        return found.only(self._are_nuclei(found, planes[0], spacing))

    def _are_nuclei(self, found: Candidates, plane: Array, spacing: Sequence[float]) -> Array:
        smallest = max(_SMALLEST[plane.ndim] * self.radius, _SMALLEST_PIXELS * min(spacing))
        kept = (found.radii >= smallest) & (found.confidences >= self.least_confidence)
        brightness = self.shown.normalized(found.means(plane))
        kept &= (found.radii < _CELL_RADIUS * self.radius) | (brightness > _CELL_BRIGHTNESS)
        if self.scale and plane.ndim == 2:
            kept &= (found.sides() == 0) | (brightness > _FAINT_AT_BORDER * self.scale.brightness)
        return np.asarray(kept)


def _least_confidence(scale: Scale | None, pixel: float) -> float:
    """Where the typical nucleus is clear, a doubtful segment is more likely something else."""
    if scale is None or not scale.is_convincing(pixel):
        return _CONVINCING
    return max(_LEAST_CONFIDENCE, scale.confidence - _CONFIDENCE_SPREAD)


def _planes(scene: Scene, box: grid.Box, values: Array) -> Array:
    """(1 or 2, *box)."""
    if scene.stack.stained:
        return stain_planes(scene.read_channels(box))
    return values.astype(np.float32)[None]


def _pixel_and_turns(scene: Scene, radius: float) -> tuple[float, int]:
    smallest, largest = _SHOWN_RADII[len(scene.shape)]
    pixel = _clipped(max(scene.spacing[-2:]), radius / largest, radius / smallest)
    if len(scene.shape) == 3:
        return pixel, 1
    area = math.prod(scene.shape) * math.prod(scene.spacing)
    if area / pixel**2 > _SPARE_PIXELS:
        pixel = max(pixel, *scene.spacing)
    return pixel, int(_clipped(_SPARE_PIXELS * pixel**2 / area, 1, 4))


def _clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
