"""Hot pixels and empty margins: they show nothing of the sample, but set its intensity range."""

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel

_SPREADS = 3
"""A pixel may exceed its brightest neighbor by this many times the range of its neighbors."""
_LEAST_SHARE = 0.005
_LEAST_STEP = 0.15
"""Of the intensity range. The network copes with a lower step from a margin to the background."""


@attrs.frozen
class Margin:
    """What stitching, rotating or registering leaves: one value, far below all others."""

    value: float
    background: float

    @classmethod
    def find(cls, values: Array) -> "Margin | None":
        """It may also be the true background, of an image that has been masked."""
        few = values.ravel()[:: 1 + 2 * (values.size // 2**19)]
        rest = few[few > (least := float(few.min()))]
        if not _LEAST_SHARE < len(rest) / len(few) < 1 - _LEAST_SHARE:
            return None
        low, background, high = np.percentile(rest, [1, 25, 99.9])
        return cls(least, float(background)) if low - least > _LEAST_STEP * (high - least) else None

    def filled(self, values: Array) -> Array:
        return np.where(values == self.value, np.float32(self.background), values)


def without_hot_pixels(values: Array) -> Array:
    """In float32, of a 2D image or of each slice."""
    slices = np.ascontiguousarray(values, np.float32).reshape(-1, *values.shape[-2:])
    return _clamped(np.pad(slices, [(0, 0), (1, 1), (1, 1)], "reflect")).reshape(values.shape)


@kernel(fastmath={"nnan", "nsz"})
def _clamped(padded: Array) -> Array:
    out = np.empty((len(padded), padded.shape[1] - 2, padded.shape[2] - 2), np.float32)
    for z, y in np.ndindex(out.shape[:2]):
        above, row, below = padded[z, y], padded[z, y + 1], padded[z, y + 2]
        for x in range(out.shape[2]):
            around = above[x + 1], row[x], row[x + 2], below[x + 1]
            corners = above[x], above[x + 2], below[x], below[x + 2]
            high, low = max(max(around), max(corners)), min(min(around), min(corners))
            out[z, y, x] = high if row[x + 1] - high > _SPREADS * (high - low) else row[x + 1]
    return out
