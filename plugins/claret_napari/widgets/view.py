"""What the viewer shows of a layer."""

from typing import Any

import numpy as np

from claret_napari.lazy_frames import Box
from claret_napari.series import ImageSeries, Key


def key_shown(viewer: Any, layer: Any, series: ImageSeries) -> Key:
    """The frame that the sliders stand at."""
    return tuple(_indices(viewer, layer)[: len(series.sliders)])


def box_shown(viewer: Any, layer: Any, series: ImageSeries) -> Box | None:
    """The part of that frame which is on the screen; None if there is none."""
    key, indices = key_shown(viewer, layer, series), _indices(viewer, layer)
    if key not in series.scenes:
        return None
    displayed = [axis - viewer.dims.ndim + layer.ndim for axis in viewer.dims.displayed]
    box = []
    for axis, length in enumerate(series.scenes[key].shape, len(key)):
        first = last = indices[axis]
        if axis in displayed:
            cut = viewer.dims.ndisplay == 2 and not layer.multiscale
            first, last = layer.corner_pixels[:, axis].tolist() if cut else (0, length)
        box.append(slice(max(first, 0), min(last + 1, length)))
    return tuple(box) if all(part.start < part.stop for part in box) else None


def placed_like(layer: Any) -> dict[str, Any]:
    """The keywords that put a new layer on the voxels of this one."""
    names = "scale", "translate", "rotate", "shear", "units", "axis_labels"
    return {name: getattr(layer, name) for name in names} | {"affine": layer.affine.affine_matrix}


def _indices(viewer: Any, layer: Any) -> list[int]:
    point = layer.world_to_data(viewer.dims.point)
    return [int(index) for index in np.rint(point)]
