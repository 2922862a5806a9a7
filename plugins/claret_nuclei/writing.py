"""Label images and tables."""

import json
from collections.abc import Callable, Mapping, Sequence
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from claret import Array
from claret.io import image_stem, staged, write_image, write_table
from claret_nuclei.segmentation.result import Segmentation
from claret_nuclei.stack import Stack

if TYPE_CHECKING:
    from pandas import DataFrame

Paint = Callable[[Segmentation, slice], Array]


def write_folder(images: Mapping[str, Mapping[int, Segmentation]], folder: Path | str) -> None:
    """Write label images, `objects.csv` and `sources.json` as ``claret segment`` does.

    Args:
        images: For each image's name, its frames by their `t`.
        folder: A new one, or an earlier output, which is replaced.
    """
    with staged(folder) as scratch:
        fill_folder(images, scratch, Path(folder))


def fill_folder(
    images: Mapping[str, Mapping[int, Segmentation]], scratch: Path, folder: Path
) -> None:
    """`write_folder` into the `scratch` path that will become the `folder`."""
    sources = {}
    for name, by_time in images.items():
        frames = list(by_time.values())
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        write_labels(frames, scratch / f"{name}_labels.tif")
        if frames[0].method == "scribbles":
            _write_frames(frames, Segmentation.uncertainty, scratch / f"{name}_uncertainty.tif")
        sources[name] = {"t": min(by_time), "image": _source(frames[0].scene.stack, folder)}
    rows = [(name, t, found) for name, frames in images.items() for t, found in frames.items()]
    write_table(_table(rows), scratch / "objects.csv")
    (scratch / "sources.json").write_text(json.dumps(sources, indent=1), "utf-8")


def _source(stack: Stack, folder: Path) -> dict[str, Any] | None:
    """The arguments of `open_stack`, with a path from the folder if both are on one drive."""
    if stack.opened_with is None:
        return None
    path, folder = Path(stack.name).resolve(), folder.resolve()
    return {
        "path": Path(relpath(path, folder) if path.drive == folder.drive else path).as_posix(),
        "spacing": stack.spacing if stack.image.spacing else None,
        "channel": stack.channel,
        **stack.opened_with,
    }


def write_labels(frames: Sequence[Segmentation], path: Path | str) -> None:
    """Write a label image with the spacing and frame times of the image.

    Args:
        frames: All frames of one image or movie.
        path: Its ending names the format, such as `.tif` for OME-TIFF.
    """
    _write_frames(frames, Segmentation.labels, Path(path))


def _write_frames(frames: Sequence[Segmentation], paint: Paint, path: Path) -> None:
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


def object_table(frames: Sequence[Segmentation]) -> "DataFrame":
    """The table that `claret segment` writes as `objects.csv`, and that tracking takes.

    Args:
        frames: The consecutive frames of a movie, or just one.

    Returns:
        A row per nucleus, with a running `id`, and `t` from 0.
    """
    return _table([(image_stem(Path(f.scene.stack.name)), t, f) for t, f in enumerate(frames)])


def _table(frames: Sequence[tuple[str, int, Segmentation]]) -> "DataFrame":
    """From each frame's image name, `t` and nuclei."""
    import pandas as pd

    parts = []
    for name, t, found in frames:
        time = {} if found.scene.time_s is None else {"time_s": found.scene.time_s}
        parts.append(pd.DataFrame({"t": t, **time, "image": name, **found.objects()}))
    table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    table.insert(0, "id", np.arange(1, len(table) + 1))
    first = [name for name in ("id", "t", "z", "y", "x", "volume") if name in table]
    return table[first + [name for name in table if name not in first]]
