"""Single nuclei and their measurements."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_nuclei import texture
from claret_nuclei.grid import Box

_INTENSITY = ("mean", "variance", "skewness", "kurtosis", "min", "q1", "median", "q3", "max")


def columns(ndim: int) -> list[str]:
    """The names of `Nucleus.measures`."""
    axes = "zyx"[-ndim:]
    return [
        *axes,
        "volume",
        *(f"intensity_{name}" for name in _INTENSITY),
        *(f"box_{end}_{axis}" for end in ("start", "stop") for axis in axes),
        *(f"semiaxis_{rank}" for rank in range(1, ndim + 1)),
        *(f"axis_{rank}_{axis}" for rank in range(1, ndim + 1) for axis in axes),
        *texture.NAMES,
    ]


@attrs.frozen(eq=False)
class Nucleus:
    """A mask within a box of the image, at one bit per voxel."""

    box: Box
    bits: Array
    measures: Array

    @classmethod
    def of(cls, mask: Array, values: Array, box: Box, spacing: Sequence[float]) -> "Nucleus":
        """Measure the `values` under a mask. Lengths are in the spacing's unit."""
        start, stop = np.array([(part.start, part.stop) for part in box]).T
        places = (np.array(np.nonzero(mask)) + start[:, None]) * np.reshape(spacing, (-1, 1))
        center = places.mean(axis=1)
        places = places - center[:, None]
        spread = places @ places.T / places.shape[1] + np.diag(np.square(spacing) / 12)
        variances, directions = np.linalg.eigh(spread)
        directions = directions.T[::-1]
        directions *= np.sign(directions[range(mask.ndim), np.abs(directions).argmax(axis=1)])[
            :, None
        ]
        values = values.astype(float)
        measures = [
            center,
            [places.shape[1] * np.prod(spacing)],
            _intensity(values[mask]),
            start,
            stop,
            np.sqrt((mask.ndim + 2) * variances[::-1]),
            directions.ravel(),
            texture.texture(values, mask, spacing),
        ]
        return cls(box, np.packbits(mask), np.concatenate(measures))

    @property
    def mask(self) -> Array:
        shape = [part.stop - part.start for part in self.box]
        return np.unpackbits(self.bits, count=np.prod(shape)).reshape(shape).view(bool)


def _intensity(values: Array) -> Array:
    """The kurtosis is the excess over a Gaussian's. Equal values have a skewness of 0 too."""
    offsets = values - values.mean()
    squares = offsets * offsets
    variance = squares.mean()
    skewness = (squares * offsets).mean() / variance**1.5 if variance else 0
    kurtosis = (squares * squares).mean() / variance**2 - 3 if variance else 0
    at = np.linspace(0, len(values) - 1, 5)
    quartiles = np.interp(at, np.arange(len(values)), np.sort(values))
    return np.array([values.mean(), variance, skewness, kurtosis, *quartiles])
