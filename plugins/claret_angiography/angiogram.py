"""Mask every frame of a volume, and project it."""

from collections import deque
from itertools import chain, islice, repeat

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array
from claret.runtime import check_abort, parallel_stream
from claret_angiography.en_face.binarization import tidy
from claret_angiography.masking.levels import histogram_peak, structure_threshold
from claret_angiography.masking.masker import Masker
from claret_angiography.masking.paper import PaperMasker
from claret_angiography.masking.pooling import REACH
from claret_angiography.volume import Volume

_NOISY, _LONGEST_GAP = 1.5, 6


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
        """En face: where the mask covers most of a pixel's surroundings, however dim the flow.

        Short gaps are bridged across frames that motion made much noisier than the rest.
        """
        from scipy import ndimage

        seen, peaks = np.asarray(self.mask.any(axis=1)), np.nan_to_num(self.peaks)
        noisy = peaks > _NOISY * np.quantile(peaks, 0.25)
        seen[noisy] = ndimage.grey_closing(seen, (_LONGEST_GAP + 1, 1))[noisy]
        return tidy(ndimage.gaussian_filter(seen.astype(float), 1.2) > 0.5)


def clean(volume: Volume, masker: Masker | PaperMasker | None = None) -> Angiogram:
    """Mask and project every frame, on all cores and with few frames in memory.

    Args:
        volume: From `open_volume`, or made of an array.
        masker: From `train`. The default needs no labels.

    Returns:
        The mask and its projections.
    """
    positions, _, width = volume.shape
    images = np.zeros((2, positions, width), np.float32)
    result = Angiogram(np.zeros(volume.shape, bool), [], images[0], images[1], np.zeros(positions))
    masker, slabs = masker or Masker(), {slab.start: slab for slab in volume.slabs()}
    stream = parallel_stream(_look, slabs, (volume, masker), "Masking")
    looks = (look for _, part in stream for look in part)
    window = deque(
        [*[None] * (REACH + 1), *islice(chain(looks, repeat(None)), REACH)], 2 * REACH + 1
    )
    for position in range(positions):
        window.append(next(looks, None))
        now = window[REACH]
        assert now is not None
        around = [look.evidence for look in window if look and look is not now]
        mask = masker.decide(now.evidence, around)
        pixels = np.flatnonzero(mask)
        result.inside.append(now.flow.ravel()[pixels])
        np.maximum.at(result.projection[position], pixels % width, result.inside[-1])
        result.mask[position], result.unmasked[position] = mask, now.flow.max(axis=0)
        result.peaks[position] = now.peak
    return result


@attrs.frozen(eq=False)
class _Look:
    """What one frame shows by itself."""

    flow: Array
    evidence: Array
    peak: float


def _look(slab: range, shared: tuple[Volume, Masker | PaperMasker], rng: Generator) -> list[_Look]:
    (volume, masker), looks = shared, []
    for frame in volume.frames(slab, masker.corrects_phase):
        check_abort()
        peak = histogram_peak(frame, structure_threshold(frame))
        looks.append(_Look(frame.flow, masker.evidence(frame), peak))
    return looks
