"""Mask every frame of a volume, and project it."""

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array
from claret.runtime import check_abort, parallel_stream
from claret_angiography.binarization import tidy
from claret_angiography.levels import histogram_peak, structure_threshold
from claret_angiography.masker import Masker
from claret_angiography.paper import PaperMasker
from claret_angiography.volume import Volume


@attrs.frozen(eq=False)
class Angiogram:
    """A cleaned volume. En face images are (position, x)."""

    mask: Array
    """(position, z, x), true in vessels."""
    inside: list[Array]
    """For each position, the flow at the mask's pixels."""
    unmasked: Array
    """The maximum projection of all flow."""
    projection: Array
    """The maximum projection of the masked flow."""
    peaks: Array
    """Each frame's histogram peak, which measures its noise."""

    def masked_flow(self) -> Array:
        """(position, z, x): the flow in vessels, and 0 elsewhere."""
        flow = np.zeros(self.mask.shape, np.float32)
        for frame, mask, inside in zip(flow, self.mask, self.inside, strict=True):
            frame[mask] = inside
        return flow

    def vessels(self) -> Array:
        """En face: where the mask covers most of a pixel's surroundings, however dim the flow."""
        from scipy import ndimage

        return tidy(ndimage.gaussian_filter(self.mask.any(axis=1).astype(float), 1.2) > 0.5)


def clean(volume: Volume, masker: Masker | PaperMasker | None = None) -> Angiogram:
    """Work through the frames on all cores, with few in memory. The default needs no labels."""
    positions, _, width = volume.shape
    images = np.zeros((2, positions, width), np.float32)
    result = Angiogram(np.zeros(volume.shape, bool), [], images[0], images[1], np.zeros(positions))
    slabs = {slab.start: slab for slab in volume.slabs()}
    for start, parts in parallel_stream(_clean, slabs, (volume, masker or Masker()), "Masking"):
        for p, (mask, inside, unmasked, projection, peak) in enumerate(parts, start):
            result.mask[p], result.unmasked[p], result.projection[p] = mask, unmasked, projection
            result.peaks[p] = peak
            result.inside.append(inside)
    return result


def _clean(
    slab: range, shared: tuple[Volume, Masker | PaperMasker], rng: Generator
) -> list[tuple[Array, Array, Array, Array, float]]:
    (volume, masker), parts = shared, []
    for frame in volume.frames(slab, masker.corrects_phase):
        check_abort()
        mask, flow = masker.mask(frame), frame.flow
        peak = histogram_peak(frame, structure_threshold(frame))
        parts.append((mask, flow[mask], flow.max(axis=0), (flow * mask).max(axis=0), peak))
    return parts
