"""Layers of a volume, by their depth below the tissue's surface."""

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array, InputError
from claret.runtime import parallel_stream
from claret_angiography.angiogram import Angiogram
from claret_angiography.volume import Volume

_SURFACE_SHARE = 0.3
"""Tissue begins where the structure first rises this far from the frame's dark to its bright."""


def find_surface(volume: Volume) -> Array:
    """(position, x): the z at which the tissue of a `volume` begins, without outliers."""
    runs = {run.start: run for run in volume.slabs()}
    found = [
        z
        for _, part in parallel_stream(_surfaces, runs, volume, "Finding the surface")
        for z in part
    ]
    return np.asarray(ndimage.median_filter(np.array(found), (3, 9)))


def _surfaces(run: range, volume: Volume, rng: Generator) -> list[Array]:
    found = []
    for frame in volume.frames(run, correct_phase=False):
        smooth = ndimage.uniform_filter(frame.structure, (3, 9))
        dark, bright = np.quantile(smooth[::2, ::4], [0.02, 0.98])
        found.append(np.argmax(smooth > dark + _SURFACE_SHARE * (bright - dark), axis=0))
    return found


def depth_slab(
    angiogram: Angiogram, start: int, stop: int, surface: Array | None = None
) -> Angiogram:
    """The part of an angiogram between two depths.

    Args:
        angiogram: From `clean`.
        start: The first depth, in pixels.
        stop: The first that is left out.
        surface: (position, x) from `find_surface`. Without it, depths count from the frames' top.

    Returns:
        An angiogram whose mask and projection are those of the slab alone.
    """
    positions, depth, width = angiogram.mask.shape
    if not 0 <= start < min(stop, depth):
        raise InputError(f"A slab from {start} to {stop} is not within the {depth} pixels of depth")
    mask, projection, inside = np.zeros_like(angiogram.mask), np.zeros((positions, width), "f4"), []
    for n, (frame, flow) in enumerate(zip(angiogram.mask, angiogram.inside, strict=True)):
        z, x = np.nonzero(frame)
        below = z if surface is None else z - surface[n, x]
        kept = (below >= start) & (below < stop)
        mask[n, z[kept], x[kept]] = True
        np.maximum.at(projection[n], x[kept], flow[kept])
        inside.append(flow[kept])
    return attrs.evolve(angiogram, mask=mask, projection=projection, inside=inside)
