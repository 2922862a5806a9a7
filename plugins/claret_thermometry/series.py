"""Temperature maps over time, and when the heat was on."""

import enum

import attrs
import numpy as np

from claret import Array, InputError

BODY_C = 37.0
EARLIEST_S, LATEST_S = -6.0, 8.0
"""How much earlier and later than stated the heating may really be."""


def blank_frames(values: Array) -> Array:
    """Which frames of (x, y, slice, time) a scanner lost: a slice is all NaN, or suddenly all 0.

    One such frame would make all pixels look noisy. Rises start at 0, and may stay there.
    """
    finite = np.isfinite(np.fmax.reduce(values.real, axis=(0, 1)))
    filled = np.asarray(values.any(axis=(0, 1)))
    lost = (~finite & finite.any(axis=1, keepdims=True)) | (~filled & filled[:, :1])
    return np.asarray(lost.any(axis=0))


class Verdict(enum.IntEnum):
    """A pixel's class."""

    NOT_HEAT = 0
    HEAT = 1
    DOUBTFUL = 2
    TOO_NOISY = 3


@attrs.frozen
class Heating:
    """When the heat was on: from `start_s` to `end_s`, in seconds from the first frame."""

    start_s: float
    end_s: float

    def __attrs_post_init__(self) -> None:
        if not -np.inf < self.start_s < self.end_s < np.inf:
            raise InputError(
                f"Heating must end after it starts, not {self.start_s} to {self.end_s}"
            )

    def delayed(self, seconds: float) -> "Heating":
        return Heating(self.start_s + seconds, self.end_s + seconds)


@attrs.frozen(eq=False)
class Series:
    """Temperature maps over time.

    Attributes:
        celsius: (x, y, slice, time). NaN marks pixels without signal.
        times_s: Of the frames, from the first.
        affine: 4 × 4, from voxel indices to millimeters.
    """

    celsius: Array
    times_s: Array
    affine: Array = attrs.field(factory=lambda: np.eye(4))
    magnitude: Array | None = None
    """(x, y, slice): the anatomy."""
    blank: tuple[int, ...] = ()
    """The numbers of the file's frames that were left out."""

    @property
    def pixel_mm(self) -> tuple[float, float]:
        x, y = np.linalg.norm(self.affine[:3, :2], axis=0).tolist()
        return x, y

    @property
    def voxel_ml(self) -> float:
        """The volume of a voxel."""
        return float(abs(np.linalg.det(self.affine[:3, :3]))) / 1000

    def frames(self, number: int) -> Array:
        """One slice as a (time, x, y) view."""
        return np.moveaxis(self.celsius[:, :, number], -1, 0)
