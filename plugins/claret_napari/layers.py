"""Images and labels as the tuples from which napari makes its layers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret_napari.lazy_frames import Box, LazyFrames
from claret_napari.series import ImageSeries, Key

LayerData = tuple[Any, dict[str, Any], str]
"""The data, the keywords and the kind of a layer."""

_COLORS = ("green", "magenta", "cyan", "yellow", "red", "blue")
_SAMPLED_SLICES = 3
_SAMPLED_WIDTH = 2048


def image_layers(series: ImageSeries, name: str) -> list[LayerData]:
    """A layer per channel, with that of the nuclei in gray on top. A section keeps its colors."""
    stack, files = series.stack, {scene.stack for scene in series.scenes.values()}
    if stack.stained:
        return [_in_color(series, name)]
    others = [channel for channel in range(stack.channels) if channel != stack.channel]
    layers: list[LayerData] = []
    for n, channel in enumerate([*others, stack.channel]):
        shown = series.changed(partial(attrs.evolve, channel=channel)) if others else series
        values = sample(shown)
        low, high = np.percentile(values.astype(float), [0.1, 99.95]).tolist()
        keywords = {
            "name": f"{name} channel {channel}" if others else name,
            "colormap": _COLORS[n % len(_COLORS)] if n < len(others) else "gray",
            "blending": "additive" if others else "translucent",
            "contrast_limits": (low, high if high > low else low + 1),
            "rgb": False,
        }
        data = LazyFrames(shown, reader_of(shown), values.dtype if len(files) == 1 else np.float32)
        layers.append((data, keywords | series.placement(), "image"))
    return layers


def _in_color(series: ImageSeries, name: str) -> LayerData:
    def read(key: Key, box: Box) -> Array:
        return np.moveaxis(series.scenes[key].read_channels(box[:-1]), 0, -1)[..., box[-1]]

    dtype = read(next(iter(series.scenes)), (slice(1),) * 3).dtype
    data = LazyFrames(series, read, dtype, (*series.shape, 3))
    return data, {"name": name, "rgb": True} | series.placement(), "image"


def labels_layer(series: ImageSeries, read: Callable[[Key, Box], Array], name: str) -> LayerData:
    """Labels on the voxels of a series, which can be corrected with napari's brush."""
    keywords = {"name": name, "opacity": 0.4} | series.placement()
    return LazyFrames(series, read, np.uint32), keywords, "labels"


def uncertainty_layer(series: ImageSeries, name: str) -> LayerData:
    """Hidden at first, since it covers the image."""
    keywords = {"name": name, "colormap": "yellow", "blending": "additive", "visible": False}
    keywords |= {"contrast_limits": (0, 255), "rgb": False} | series.placement()
    return LazyFrames(series, reader_of(series), np.uint8), keywords, "image"


def reader_of(series: ImageSeries) -> Callable[[Key, Box], Array]:
    return lambda key, box: series.scenes[key].read(box)


def sample(series: ImageSeries) -> Array:
    """The middle of a few slices of the middle frame, along z, y and x."""
    scene = list(series.scenes.values())[len(series.scenes) // 2]
    box = [slice(max(n - _SAMPLED_WIDTH, 0) // 2, (n + _SAMPLED_WIDTH) // 2) for n in scene.shape]
    if len(box) == 2:
        return scene.read(tuple(box))[None]
    slices = np.linspace(0, scene.shape[0], _SAMPLED_SLICES + 2, dtype=int)[1:-1].tolist()
    return np.concatenate([scene.read((slice(z, z + 1), *box[1:])) for z in slices])
