"""The frames of any image or labels layer, whichever plugin opened it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import InputError
from claret.io import Image
from claret_napari.lazy_frames import LazyFrames
from claret_napari.readers.images import are_labels, open_series
from claret_napari.series import ImageSeries
from claret_nuclei import ImageScene, Stack


def axes_of(series: ImageSeries) -> str:
    """Such as "t, z, y, x"."""
    return ", ".join([*series.sliders, *series.stack.space])


def file_series(layer: Any) -> ImageSeries | None:
    """The frames as their file describes them, if the layer shows a file as it is."""
    if isinstance(layer.data, LazyFrames):
        return layer.data.series
    if layer.source.path:
        with suppress(InputError):
            series = open_series([Path(layer.source.path)])
            if series.stack.channels and not getattr(layer, "rgb", False):
                return None
            return series if series.shape == _values(layer).shape[: layer.ndim] else None
    return None


def array_series(layer: Any, movie: bool) -> ImageSeries:
    """From the layer's values. Of three axes the first is time in a `movie`, and else z."""
    values, name = _values(layer), re.sub(r"[^\w.+-]", "_", layer.name)
    if getattr(layer, "rgb", False) and layer.ndim == 2:
        return ImageSeries.of({name: ImageScene.of(np.asarray(values)).stack})
    if len(values.shape) != layer.ndim or layer.ndim > 4 or 1 in values.shape[:-2]:
        raise InputError(
            f"{layer.name}: its axes are not [t,] [z,] y, x. Open it with CLARET's reader"
        )
    axes = "tyx" if movie and layer.ndim == 3 else "tzyx"[-layer.ndim :]
    stack = Stack(Image(values, axes=axes, name=layer.name))
    known = file_series(layer)
    if known and (opened_with := known.stack.opened_with) and not known.stack.channels:
        files = {scene.stack for scene in known.scenes.values()}
        if len(files) == 1:
            image = attrs.evolve(stack.image, name=known.stack.name)
            stack = Stack(image, opened_with={**opened_with, "axes": axes})
    return ImageSeries.of({name: stack})


def _values(layer: Any) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def labels_movie(layer: Any) -> tuple[Image, Path | None]:
    """A labels layer as a movie, and the file or folder of the images that it labels."""
    series = file_series(layer)
    if series and "image" in series.sliders:
        raise InputError(f"{layer.name} holds independent images. Open the labels of one movie")
    is_volume = series and "t" not in series.sliders and "z" in series.stack.image.spacing
    if layer.ndim not in (3, 4) or is_volume:
        raise InputError(f"{layer.name} has only one frame")
    axes = "tzyx" if layer.ndim == 4 else "tyx"
    spacing = dict(zip(axes[1:], np.abs(layer.scale[1:]).tolist(), strict=True))
    movie = Image(_values(layer), axes=axes, spacing=spacing, name=layer.name)
    if series is None:
        return movie, None
    stacks = {scene.stack for scene in series.scenes.values()}
    image, path = series.stack.image, Path(series.stack.name)
    unit = "" if str(layer.units[-1]) == "pixel" else image.unit
    movie = attrs.evolve(movie, unit=unit, times_s=image.times_s if len(stacks) == 1 else None)
    if not series.stack.opened_with or are_labels(series):
        return movie, None
    return movie, path if len(stacks) == 1 else path.parent
