"""Images over time, as one stack or as a folder, and the detections in label images."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import attrs
import numpy as np
import pandas as pd

from claret import Array, InputError
from claret.io import read_image, tiff_spacing
from claret.runtime import parallel_map
from claret_tracking.io.tables import DetectionTable, check_spacing
from claret_tracking.lineage import Detections

IMAGE_SUFFIXES = (".tif", ".tiff", ".png", ".nii", ".nii.gz")


@attrs.frozen(eq=False)
class Series:
    """Frames as ([z,] y, x). Those of a folder are read when they are needed."""

    frames: Sequence[Path] | Array
    name: str = "the images"
    spacing: tuple[float, ...] = ()
    """The voxel size that the files state, if they do."""

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """A stack (t, [z,] y, x), or a folder with a file per frame in numerical order."""
        path = Path(path)
        files = _image_files(path) if path.is_dir() else [path]
        values, spacing = _read(files[0])
        is_one_frame = values.ndim == 2 or (bool(spacing) and values.ndim == 3)
        stated = tiff_spacing(files[0])
        if stated.keys() >= {"y", "x"}:
            spacing = tuple(stated.get(axis, stated["x"]) for axis in "zyx")
        if len(files) > 1:
            return cls(files, str(path), spacing[-values.ndim :])
        if values.ndim == 4 and values.shape[1] == 1:
            values = values[:, 0]
        elif is_one_frame:
            values = values[None]
        return cls(values, str(files[0]), spacing[1 - values.ndim :])

    def __len__(self) -> int:
        return len(self.frames)

    def frame(self, t: int) -> Array:
        """The values of one frame."""
        frame = self.frames[t]
        values = _read(frame)[0] if isinstance(frame, Path) else np.asarray(frame)
        if values.ndim not in (2, 3):
            raise InputError(f"{self.place(t)}: a frame must have 2 or 3 axes, not {values.shape}")
        return values

    def place(self, t: int) -> str:
        """A frame's name in messages."""
        return (
            str(self.frames[t]) if isinstance(self.frames[t], Path) else f"{self.name}, frame {t}"
        )


@attrs.frozen(eq=False)
class LabelSeries(Series):
    """0 is the background. A frame of only 0 and 1, or 0 and 255, is a mask of connected cells."""

    def frame(self, t: int) -> Array:
        values = super().frame(t)
        if values.dtype.kind not in "iub" and not (values % 1 == 0).all():
            raise InputError(f"{self.place(t)}: labels must be whole numbers. Segment it first")
        if values.min() < 0:
            raise InputError(f"{self.place(t)}: labels cannot be negative")
        if (top := values.max()) in (1, 255) and ((values == top) | (values == 0)).all():
            from scipy import ndimage

            cells, count = ndimage.label(values, np.ones((3,) * values.ndim))
            return np.asarray(cells if count > 1 else values)
        return values

    def measure(self, spacing: Sequence[float] = ()) -> DetectionTable:
        """Each cell's center and volume, in the units of `spacing`, ([z,] y, x)."""
        shape = self.frame(0).shape
        scale = check_spacing(spacing or self.spacing, len(shape), self.name)
        frames = {t: t for t in range(len(self))}
        found = parallel_map(_measure, frames, (self, shape), "Measuring").values()
        t, label, centers, voxels = map(np.concatenate, zip(*found, strict=True))
        if not len(t):
            raise InputError(f"{self.name}: there are no labels in any frame")
        axes, volume = "zyx"[-len(shape) :], voxels * np.prod(scale)
        positions = dict(zip(axes, (centers * scale).T, strict=True))
        ids = np.arange(len(t))
        rows = pd.DataFrame({"id": ids, "t": t, **positions, "label": label, "volume": volume})
        detections = Detections(t, centers * scale, {"volume": volume}, interval=1)
        return DetectionTable(rows, ids, detections, scale, ("t", *axes, "volume"))


def _measure(
    t: int, shared: tuple[Series, tuple[int, ...]], rng: np.random.Generator
) -> tuple[Array, ...]:
    series, shape = shared
    values = series.frame(t)
    if values.shape != shape:
        raise InputError(f"{series.place(t)}: its shape is {values.shape}, the first one's {shape}")
    inside = np.flatnonzero(values != 0)
    if 2 * len(inside) > values.size > 1000 and np.mean(values[..., 1:] == values[..., :-1]) < 0.4:
        raise InputError(f"{series.place(t)}: this is a gray image, not labels. Segment it first")
    cell, labels = pd.factorize(values.ravel()[inside].astype(np.int64), sort=True)
    voxels = np.bincount(cell)
    sums = [np.bincount(cell, index) for index in np.unravel_index(inside, shape)]
    return np.full(len(labels), t), labels, np.column_stack(sums) / voxels[:, None], voxels


def _read(path: Path) -> tuple[Array, tuple[float, ...]]:
    image = read_image(path)
    if image.affine is not None:
        return image.values.T, image.spacing[::-1]
    if image.values.ndim > 2 and image.values.shape[-1] <= 4:
        raise InputError(f"{path}: it has color channels. Save one value per pixel")
    return image.values, ()


def _image_files(folder: Path) -> list[Path]:
    """Those named as ``claret segment`` names label images, if there are any, or else all."""
    files = [f for f in folder.iterdir() if f.name.lower().endswith(IMAGE_SUFFIXES)]
    files = [file for file in files if not file.name.startswith(".")]
    files = [file for file in files if "_labels." in file.name] or files
    if not files:
        raise InputError(f"{folder}: it holds no TIFF, PNG or NIfTI images")
    if len(kinds := {re.sub(r"\d+", "#", file.name.lower()) for file in files}) > 1:
        a, b, *_ = sorted(kinds)
        raise InputError(f"{folder}: frames' names may differ only in numbers, unlike {a} and {b}")
    return sorted(files, key=lambda file: [int(n) for n in re.findall(r"\d+", file.name)])
