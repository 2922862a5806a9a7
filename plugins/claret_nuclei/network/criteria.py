"""Which of the network's segments count as nuclei."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_nuclei.network.flows import Segments, sides_touched
from claret_nuclei.network.scale import Scale

_LEAST_CONFIDENCE = 0.5
"""About half of the segments with this confidence are nuclei."""
_CONFIDENCE_SPREAD = 0.35
"""How far below the typical confidence that of a nucleus may be."""
CONVINCING = 0.75
"""The confidence that is needed in an image whose reductions showed no clear nucleus."""
_SMALLEST = {2: 0.2, 3: 0.35}
"""In typical radii, by the number of dimensions. Smaller segments are granules or debris."""
_SMALLEST_PIXELS = 1.5
_CELL_RADIUS, _CELL_BRIGHTNESS = 2.0, 0.35
"""A segment of more radii, with under this share of the typical brightness, is a glowing cell."""
_FAINT, _CLEARLY_LESS = 0.5, 0.05
"""A segment that the border cuts is taken as out of focus if it has under this share of the typical
brightness, and a confidence this far below the typical one."""
_RIM = 0.6
"""In radii. A smaller segment at the border may be faint for being only a nucleus's rim."""


@attrs.frozen
class Criteria:
    """What a segment is compared with. The defaults are for a radius that the user gave."""

    radius: float
    least_confidence: float = _LEAST_CONFIDENCE
    typical_confidence: float = 0.0
    typical_brightness: float = 0.7
    """As a share of the intensity range."""

    @classmethod
    def of(cls, scale: Scale, gain: float) -> "Criteria":
        """`gain` is the factor by which the intensity range has been narrowed since."""
        least = max(_LEAST_CONFIDENCE, scale.confidence - _CONFIDENCE_SPREAD)
        least = least if scale.convincing else CONVINCING
        return cls(scale.radius, least, scale.confidence, gain * scale.brightness)

    def met_by(self, found: Segments, brightness: Array, spacing: Sequence[float]) -> Array:
        """For each segment, from its mean `brightness` as a share of the intensity range."""
        size, share = found.radii / self.radius, brightness / self.typical_brightness
        small = (size < _SMALLEST[len(spacing)]) | (found.radii < _SMALLEST_PIXELS * min(spacing))
        cell = (size > _CELL_RADIUS) & (share < _CELL_BRIGHTNESS)
        dropped = small | cell | (found.confidences < self.least_confidence)
        if len(spacing) == 2:
            unclear = found.confidences < self.typical_confidence - _CLEARLY_LESS
            dropped |= (
                unclear & (share < _FAINT) & (size > _RIM) & (sides_touched(found.labels)[1:] > 0)
            )
        return np.asarray(~dropped)
