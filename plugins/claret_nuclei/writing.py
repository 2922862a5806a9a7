"""Label images and the table of objects."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret.io import write_image
from claret_nuclei.segmentation.pipeline import Segmentation

Paint = Callable[[Segmentation, slice], Array]


def write_frames(frames: Sequence[Segmentation], paint: Paint, path: Path) -> None:
    """Write what `paint` gives with the image's calibration, a few slices at a time."""
    image = frames[0].scene.stack.image
    dtype = np.result_type(*(paint(frame, slice(0, 0)) for frame in frames))
    source = _Painted(frames, paint, dtype, (len(frames), *map(image.length, "zyx")))
    write_image(attrs.evolve(image, source=source, axes="tzyx", meta={}), path)


@attrs.frozen
class _Painted:
    """Along t, z, y and x. It is indexed by one frame and whole slices."""

    frames: Sequence[Segmentation]
    paint: Paint
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def __getitem__(self, index: tuple[Any, ...]) -> Array:
        slab = self.paint(self.frames[index[0]], index[1] if self.shape[1] > 1 else slice(None))
        return slab.astype(self.dtype, copy=False).reshape(-1, *self.shape[2:])


def object_table(images: dict[str, list[Segmentation]]) -> Any:
    """All frames of all images, with one running `id` and one running `t`."""
    import pandas as pd

    frames = [(name, frame) for name, each in images.items() for frame in each]
    parts = [
        pd.DataFrame({"t": t, "image": name, **frame.objects()})
        for t, (name, frame) in enumerate(frames)
    ]
    table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    table.insert(0, "id", np.arange(1, len(table) + 1))
    first = [name for name in ("id", "t", "z", "y", "x", "volume") if name in table]
    return table[first + [name for name in table if name not in first]]
