"""Images and label images of any format, alone or as a folder."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import InputError
from claret.io import image_stem, open_image
from claret_napari.layers import LayerData, image_layers, labels_layer, reader_of, sample
from claret_napari.series import ImageSeries
from claret_nuclei import Listing, SeveralChannels, Stack, open_stack

_FEW_VALUES = 3
_FLAT = 0.7
"""In labels, more than this share of the marked voxels equal their neighbor; in noise few."""


def file_layers(paths: Sequence[Path]) -> list[LayerData]:
    """Labels or images, by what their values look like."""
    series, name = open_series(paths), image_stem(paths[0])
    if not are_labels(series):
        return image_layers(series, name)
    return [labels_layer(series, reader_of(series), name)]


def open_series(paths: Sequence[Path], movie: bool = False, **reading: Any) -> ImageSeries:
    """Several files are a movie or a plate as ``claret segment`` takes them, unless `movie`."""
    listing = Listing.of(paths, False if movie else None)
    one_movie = movie and len(listing.paths) == 1
    stacks = {name: _open(listing.paths[name], one_movie, **reading) for name in listing.in_order}
    if len({(stack.spacing, stack.channels, stack.stained) for stack in stacks.values()}) > 1:
        raise InputError(
            f"{paths[0]}: its images differ in voxel size or channels. Open each alone"
        )
    starts = [0, *accumulate(stack.length("t") for stack in stacks.values())][:-1]
    return ImageSeries.of(stacks, () if listing.independent else starts)


def _open(path: Path, movie: bool, channel: int | None = None, **reading: Any) -> Stack:
    """A viewer cannot ask: unnamed planes are slices, or the frames of a `movie`."""
    image = open_image(path, reading.get("dataset"), reading.get("axes"))
    if "palette" in image.meta and not movie:  # its indices are labels
        return Stack(attrs.evolve(image.with_axes("z"), meta={}))
    axes = image.with_axes("t" if movie else "z", "tz").axes
    if movie and "t" not in axes:
        axes = axes.replace("z" if image.length("z") > 1 else "c", "t")
    if axes != image.axes and "s" not in axes:
        reading["axes"] = "".join(a for a, n in zip(axes, image.shape, strict=True) if n > 1)
    try:
        return open_stack(path, channel=channel, **reading)
    except SeveralChannels:
        return open_stack(path, channel=0, **reading)


def are_labels(series: ImageSeries) -> bool:
    """Whether the values are whole numbers that are constant over regions."""
    if series.stack.channel is None or series.stack.channels:
        return False
    values = sample(series)
    if values.min() < 0 or (values.astype(float) % 1).any():
        return False
    marked = values[..., 1:] > 0
    equal = (values[..., 1:] == values[..., :-1])[marked]
    return len(np.unique(values)) <= _FEW_VALUES or bool(equal.mean() > _FLAT)
