"""The frames of classic and enhanced DICOM images, and the grid that they lie on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError

LPS = np.diag([-1.0, -1, 1, 1])
"""From DICOM's left, posterior, superior to RAS, and back."""
_SAME_MM = 0.01
_ON_GRID = 0.05
"""In slices: how far from an even spacing a slice may lie."""


@attrs.frozen(eq=False)
class DicomFrame:
    """One plane of a file."""

    path: Path
    header: Any
    index: int

    @classmethod
    def all_of(cls, path: Path, header: Any) -> list["DicomFrame"]:
        return [cls(path, header, n) for n in range(int(header.get("NumberOfFrames") or 1))]

    def get(self, group: str, keyword: str, default: Any = None) -> Any:
        """From the frame's own functional group, the shared one, or else the file's top level."""
        own = self.header.get("PerFrameFunctionalGroupsSequence", [])[self.index : self.index + 1]
        groups = [*own, *self.header.get("SharedFunctionalGroupsSequence", [])]
        for item in [*(each[group][0] for each in groups if each.get(group)), self.header]:
            if item.get(keyword) not in (None, ""):
                return item.get(keyword)
        return default

    @property
    def position(self) -> Array:
        return np.array(self.get("PlanePositionSequence", "ImagePositionPatient", [0] * 3), float)

    @property
    def directions(self) -> Array:
        """(2, 3): along a row, and down a column."""
        stated = self.get("PlaneOrientationSequence", "ImageOrientationPatient", np.eye(3)[:2])
        return np.array(stated, float).reshape(2, 3)

    @property
    def is_placed(self) -> bool:
        return self.get("PlanePositionSequence", "ImagePositionPatient") is not None

    def measure(self, keyword: str, default: Any = None) -> Any:
        return self.get("PixelMeasuresSequence", keyword, default)


@attrs.frozen(eq=False)
class SliceGrid:
    """Where parallel frames lie."""

    affine: Array
    slice_of: Array
    """The slice of each frame."""
    even: bool
    """Whether all frames lie on the affine's slices."""

    @classmethod
    def of(cls, frames: Sequence[DicomFrame], gaps: bool = False) -> "SliceGrid":
        """With `gaps` slices may be missing, as the empty ones of a segmentation are."""
        first = frames[0]
        along, down = first.directions
        normal, positions = np.cross(along, down), np.array([f.position for f in frames])
        heights = positions @ normal
        origin, span = positions[heights.argmin()], float(np.ptp(heights))
        steps = np.diff(np.sort(heights))
        steps = steps[steps > _SAME_MM]
        between = first.measure("SpacingBetweenSlices")
        thickness = abs(float(between or first.measure("SliceThickness") or 1))
        last = len(steps)
        if gaps and last:
            last = round(span / min(steps.min(), thickness if between else np.inf))
        step = (positions[heights.argmax()] - origin) / last if last else normal * thickness
        slices = (heights - heights.min()) / (step @ normal)
        row_mm, column_mm = map(float, first.measure("PixelSpacing", (1, 1)))
        affine = np.eye(4)
        affine[:3] = np.column_stack([along * column_mm, down * row_mm, step, origin])
        even = np.abs(slices - np.rint(slices)).max() <= _ON_GRID
        return cls(LPS @ affine, np.rint(slices).astype(int), bool(even))


def uneven_slices(path: Path) -> Array:
    """Stands for the values of an image whose slices make no volume."""
    raise InputError(f"{path}: its slices are not evenly spaced, or some are missing")


def pixels(path: Path) -> Array:
    """(frames, rows, columns[, colors]) as they are stored."""
    import pydicom

    dataset = pydicom.dcmread(path, force=True)
    values = dataset.pixel_array
    return values if int(dataset.get("NumberOfFrames") or 1) > 1 else values[None]
