"""The features of Kaster (2011), section 3.5.1, computed a slab at a time.

Per modality: the gray value, the gradient's magnitude, and the local minimum and maximum.
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret.imaging import FilterBank, filter_radius

PER_MODALITY = 4
_GRADIENT_VOXELS = 0.7
_SLAB_VOXELS = 2**19


@attrs.frozen(eq=False)
class ImageFeatures:
    images: tuple[Array, ...]
    spacing: tuple[float, ...]
    levels: tuple[float, ...]
    """What each image is divided by."""

    @classmethod
    def of(
        cls, images: Sequence[Array], spacing: tuple[float, ...], normalize: bool
    ) -> "ImageFeatures":
        """With `normalize`, gray values count in units of their image's median magnitude."""
        return cls(tuple(images), spacing, tuple(_level(i) if normalize else 1.0 for i in images))

    def slabs(self) -> dict[int, slice]:
        """Ranges of the first axis, by their start."""
        length, *others = self.images[0].shape
        step = max(8, _SLAB_VOXELS // math.prod(others))
        return {start: slice(start, min(start + step, length)) for start in range(0, length, step)}

    def in_slab(self, slab: slice) -> Array:
        """(features, the slab's voxels in raster order)."""
        reach = filter_radius(_GRADIENT_VOXELS)
        start = max(slab.start - reach, 0)
        inner, rows = slice(slab.start - start, slab.stop - start), []
        for image, level in zip(self.images, self.levels, strict=True):
            gray = image[start : slab.stop + reach].astype(np.float32, order="C") / level
            gray[~np.isfinite(gray)] = 0
            bank = FilterBank.of(gray, self.spacing)
            edges = bank.gradient_magnitude(_GRADIENT_VOXELS * min(self.spacing))
            rows += [
                f[inner].ravel() for f in (gray, edges, bank.local_minimum(), bank.local_maximum())
            ]
        return np.array(rows)

    def at(self, voxels: Array) -> Array:
        """(voxels, features) at flat indices."""
        plane = math.prod(self.images[0].shape[1:])
        rows = np.empty((len(voxels), PER_MODALITY * len(self.images)))
        for slab in self.slabs().values():
            within = (voxels >= slab.start * plane) & (voxels < slab.stop * plane)
            if within.any():
                rows[within] = self.in_slab(slab)[:, voxels[within] - slab.start * plane].T
        return rows


def _level(image: Array) -> float:
    values = image.ravel("K")
    magnitudes = np.abs(values[(values != 0) & np.isfinite(values)].astype(np.float32))
    return float(np.median(magnitudes)) if len(magnitudes) else 1.0
