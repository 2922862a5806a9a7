"""A consensus of ``claret fuse``, over the images that were given with it."""

import json
import warnings
from pathlib import Path

import attrs

from claret import ClaretWarning, InputError
from claret.errors import reading
from claret.io import image_stem, on_grid, open_image
from claret_napari.layers import LayerData, image_layers, labels_layer, reader_of
from claret_napari.series import ImageSeries
from claret_nuclei import Stack


def is_consensus(path: Path) -> bool:
    """Whether it has a record of its images. Without one it opens as any label image does."""
    return _record_of(path).exists()


def consensus_layers(path: Path) -> list[LayerData]:
    """The images are turned onto the voxels of the consensus, as they were for fusing."""
    with reading(file := _record_of(path), "a record of sources"):
        record = json.loads(file.read_text("utf-8"))
        sources, axes = [path.parent / each for each in record["images"]], record["axes"]
    grid = attrs.evolve(open_image(path).with_axes("z"), meta={})
    layers, order = [], "".join(axis for axis in grid.axes if axis in "zyx")
    for source in sources:
        try:
            values = on_grid(open_image(source, axes=axes).gray().with_axes("z"), grid)
        except InputError as error:
            warnings.warn(f"Shown without the image: {error}", ClaretWarning, stacklevel=1)
            continue
        stack = Stack(attrs.evolve(grid, source=values, axes=order))
        layers += image_layers(ImageSeries.of({image_stem(source): stack}), image_stem(source))
    labels = ImageSeries.of({image_stem(path): Stack(grid)})
    return [*layers, labels_layer(labels, reader_of(labels), image_stem(path))]


def _record_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sources.json")
