"""Label images and the table of objects."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from claret import Array
from claret.runtime import check_abort
from claret_nuclei.segmentation.pipeline import Segmentation

_SLAB_VOXELS = 2**24


def write_frames(
    frames: Sequence[Segmentation], paint: Callable[[Segmentation, slice], Array], path: Path
) -> None:
    """Write what `paint` gives as one OME-TIFF with axes and spacing, a few slices at a time."""
    stack = frames[0].scene.stack
    shape, space = stack.shape, stack.space.upper()
    dtype = np.result_type(*(paint(frame, slice(0, 0)) for frame in frames))
    thickness = shape[0] if len(shape) == 2 else max(_SLAB_VOXELS // math.prod(shape[1:]), 1)

    def planes() -> Iterator[Array]:
        for frame in frames:
            for start in range(0, shape[0], thickness):
                check_abort()
                slab = paint(frame, slice(start, start + thickness)).astype(dtype, copy=False)
                yield from slab.reshape(-1, *shape[-2:])

    series = len(frames) > 1
    sizes = {f"PhysicalSize{a}": step for a, step in zip(space, stack.spacing, strict=True)}
    options: dict[str, Any] = {
        "shape": (len(frames),) * series + shape,
        "metadata": {"axes": "T" * series + space, "UUID": "0"}
        | (sizes if set(stack.spacing) != {1} else {}),
        "bigtiff": len(frames) * math.prod(shape) > 2**32,
        "compression": "zlib",
        "compressionargs": {"level": 1},
    }
    tifffile.imwrite(path, planes(), dtype=dtype, photometric="minisblack", ome=True, **options)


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
