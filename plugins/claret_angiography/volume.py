"""A scan whose frames are read and computed when they are asked for."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import naming
from claret_angiography.flow import Frame, depth_profiles
from claret_angiography.masking.background import BLOCK, block_means

_SMALLEST = 2 * BLOCK


@attrs.frozen(eq=False)
class Volume:
    """Repeats as (position, repeat, z, x), or ready flow with its `structure` as (position, z, x).

    Either may be an array or anything with a shape that is sliced like one.

    Attributes:
        values: The repeats, or the flow.
    """

    values: Any
    structure: Any = None
    spectra: bool = False
    """The repeats are real spectra, as (position, repeat, k, x)."""

    def __attrs_post_init__(self) -> None:
        shape = self.values.shape
        if self.structure is None and (len(shape) != 4 or shape[1] < 2):
            raise InputError(f"the shape {shape} is not (position, two or more repeats, z, x)")
        if self.structure is not None and (len(shape) != 3 or self.structure.shape != shape):
            raise InputError(
                f"flow has the shape {shape} and structure {self.structure.shape}, "
                "but both must be the same (position, z, x)"
            )
        if not shape[0] or min(self.shape[1:]) < _SMALLEST:
            raise InputError(
                f"the shape {shape} has no frame of at least {_SMALLEST} × {_SMALLEST} pixels"
            )

    @property
    def shape(self) -> tuple[int, int, int]:
        """Positions, z and x."""
        positions, *_, depth, width = self.values.shape
        return positions, depth // 2 if self.spectra else depth, width

    def slabs(self) -> list[range]:
        """The runs of positions that are best read together."""
        step, count = getattr(self.values, "slab", 1), self.shape[0]
        return [range(start, min(start + step, count)) for start in range(0, count, step)]

    def frame(self, position: int, correct_phase: bool = True) -> Frame:
        """Flow and structure at one position."""
        return next(self.frames(range(position, position + 1), correct_phase))

    def frames(self, slab: range, correct_phase: bool = True) -> Iterator[Frame]:
        """Flow and structure at a run of positions."""
        values = self.values[slab.start : slab.stop]
        structures = None if self.structure is None else self.structure[slab.start : slab.stop]
        for n, position in enumerate(slab):
            with naming(f"position {position}"):
                if structures is None:
                    frame = Frame.of(self._profiles(values[n]), correct_phase)
                else:
                    frame = _ready(values[n], structures[n])
                if not np.isfinite(frame.flow.max() + frame.structure.max()):
                    raise InputError("it holds NaN or infinite values")
            yield frame

    def _profiles(self, repeats: Array) -> Array:
        if self.spectra and np.iscomplexobj(repeats):
            raise InputError("it is complex, and spectra are real. Leave out --spectra")
        if self.spectra:
            return depth_profiles(repeats)
        if not np.iscomplexobj(repeats) and repeats.min() < 0:
            raise InputError(
                "it has negative values, so it is no amplitude. Give --spectra for spectra, "
                "and convert decibels to amplitude"
            )
        return repeats


def _ready(flow: Array, structure: Array) -> Frame:
    """Flow comes on any scale, and is brought to the structure's where it decorrelates most."""
    if any(np.iscomplexobj(image) or image.min() < 0 for image in (flow, structure)):
        raise InputError("flow and structure must be amplitudes: neither negative nor complex")
    frame = Frame(np.array(flow, np.float32, order="C"), np.array(structure, np.float32, order="C"))
    flows, structures = block_means(frame.flow), block_means(frame.structure)
    ratios = flows[structures > 0] / structures[structures > 0]
    if not ratios.any():
        return frame
    return attrs.evolve(frame, full_flow=float(np.quantile(ratios[ratios > 0], 0.97) / 1.05))
