"""Images over time, as one stack or as a folder, and the detections in label images."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from claret import Array, InputError
from claret.io import Image, list_images, open_image
from claret.runtime import parallel_map
from claret_tracking.io.tables import DetectionTable, check_spacing
from claret_tracking.lineage import Detections


@attrs.frozen(eq=False)
class ImageSequence:
    """Frames as ([z,] y, x), which are read when they are needed."""

    image: Image
    """The whole sequence, or the first of `files`."""
    files: tuple[Path, ...] = ()
    """One per frame, if the sequence is a folder."""
    channel: int = 0
    """The one that is read."""
    reading: Mapping[str, Any] = attrs.field(factory=dict)
    """Options of `claret.io.open_image` for each file."""

    @classmethod
    def open(cls, path: Path | str, channel: int | None = None, **reading: Any) -> Self:
        """Open a stack, or a folder with a file per frame in numerical order.

        Args:
            path: A file of any image format, or a folder.
            channel: Which to read, if there are several.
            reading: `dataset` and `axes`, as for `claret.io.open_image`.
        """
        files = _frame_files(Path(path))
        image = open_image(files[0], **reading)
        if len(files) > 1:
            image = image.with_axes("z")
        else:
            image = (image if reading.get("axes") else _with_time(image)).with_axes("t", "z", "tz")
        if image.length("s") > 1 and issubclass(cls, LabelSeries):
            raise InputError(f"{image.name}: it has color channels. Save one value per pixel")
        if (channel is None and image.length("c") > 1) or (channel or 0) >= image.length("c"):
            raise InputError(
                f"{image.name}: it has {image.length('c')} channel(s). Choose one with --channel, "
                f"from 0 to {image.length('c') - 1}, or name the axes with --axes"
            )
        return cls(image, tuple(files) if len(files) > 1 else (), channel or 0, reading)

    @property
    def name(self) -> str:
        """For messages."""
        return str(self.files[0].parent) if self.files else self.image.name

    def __len__(self) -> int:
        return len(self.files) or self.image.length("t")

    def frame(self, t: int) -> Array:
        """The values of one frame; of colors, the brightest."""
        image = (
            open_image(self.files[t], **self.reading).with_axes("z") if self.files else self.image
        )
        at = {"c": self.channel} if self.files else {"c": self.channel, "t": t}
        colors = image.read("s" + image.space, s=slice(3), **at)
        return np.asarray(colors.max(axis=0) if len(colors) > 2 else colors[0])

    def place(self, t: int) -> str:
        """A frame's name in messages."""
        return str(self.files[t]) if self.files else f"{self.name}, frame {t}"


@attrs.frozen(eq=False)
class LabelSeries(ImageSequence):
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

    def measure(
        self, spacing: Sequence[float] = (), image: ImageSequence | None = None
    ) -> DetectionTable:
        """Each cell's center and volume, and the frames' times if the file has them.

        Args:
            spacing: Along [z,] y, x, in place of the file's.
            image: Frames in which to measure each cell's mean intensity, if they are of this shape.

        Returns:
            A row per cell, in the unit of the spacing.
        """
        shape = self.frame(0).shape
        if image and (len(image) < len(self) or image.frame(0).shape != shape):
            image = None
        scale = check_spacing(spacing or self.image.sizes(self.image.space), len(shape), self.name)
        frames = {t: t for t in range(len(self))}
        found = parallel_map(_measure, frames, (self, shape, image), "Measuring").values()
        t, label, centers, voxels, intensities = map(np.concatenate, zip(*found, strict=True))
        if not len(t):
            raise InputError(f"{self.name}: there are no labels in any frame")
        axes, volume = "zyx"[-len(shape) :], voxels * np.prod(scale)
        positions = dict(zip(axes, (centers * scale).T, strict=True))
        ids = np.arange(len(t))
        rows = pd.DataFrame({"id": ids, "t": t, **positions, "label": label, "volume": volume})
        timed = (each.image.times_s for each in (self, image) if each and not each.files)
        if (times := next((each for each in timed if each is not None), None)) is not None:
            rows.insert(2, "time_s", times[t])
        for channel, means in enumerate(intensities.T):
            rows["intensity_mean" if len(intensities.T) == 1 else f"intensity_mean_c{channel}"] = (
                means
            )
        detections = Detections(t, centers * scale, {"volume": volume}, interval=1)
        return DetectionTable(rows, ids, detections, scale, ("t", *axes, "volume"), self.image.unit)


def _measure(
    t: int,
    shared: tuple[ImageSequence, tuple[int, ...], ImageSequence | None],
    rng: np.random.Generator,
) -> tuple[Array, ...]:
    series, shape, image = shared
    values = series.frame(t)
    if values.shape != shape:
        raise InputError(f"{series.place(t)}: its shape is {values.shape}, the first one's {shape}")
    inside = np.flatnonzero(values != 0)
    if 2 * len(inside) > values.size > 1000 and np.mean(values[..., 1:] == values[..., :-1]) < 0.4:
        raise InputError(f"{series.place(t)}: this is a gray image, not labels. Segment it first")
    cell, labels = pd.factorize(values.ravel()[inside].astype(np.int64), sort=True)
    voxels = np.bincount(cell)
    sums = [np.bincount(cell, index) for index in np.unravel_index(inside, shape)]
    channels = (
        [attrs.evolve(image, channel=c) for c in range(image.image.length("c"))] if image else []
    )
    totals = [np.bincount(cell, channel.frame(t).ravel()[inside]) for channel in channels]
    means = np.reshape(totals, (len(channels), len(voxels))).T / voxels[:, None]
    return np.full(len(labels), t), labels, np.column_stack(sums) / voxels[:, None], voxels, means


def _with_time(image: Image) -> Image:
    """Programs call the planes of a plain stack slices or channels. Here they are its frames."""
    stacked = [axis for axis, n in zip(image.axes, image.shape, strict=True) if n > 1][:-2]
    is_volume = "z" in image.spacing and not image.meta.get("plain_stack")
    if image.affine is None and (stacked == ["c"] or (stacked == ["z"] and not is_volume)):
        return attrs.evolve(image, axes=image.axes.replace("t", "?").replace(stacked[0], "t"))
    return image


def _frame_files(path: Path) -> list[Path]:
    """Those named as ``claret segment`` names label images, if there are any, or else all."""
    files = list_images(path)
    files = [file for file in files if "_labels." in file.name] or files
    if len(kinds := {re.sub(r"\d+", "#", file.name.lower()) for file in files}) > 1:
        a, b, *_ = sorted(kinds)
        raise InputError(f"{path}: frames' names may differ only in numbers, unlike {a} and {b}")
    return files
