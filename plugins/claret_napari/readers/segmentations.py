"""The output folder of ``claret segment``, or one of its label images."""

import json
import warnings
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from claret import ClaretWarning, InputError
from claret.errors import listed, reading
from claret_napari.layers import (
    LayerData,
    image_layers,
    labels_layer,
    reader_of,
    uncertainty_layer,
)
from claret_napari.readers.images import open_series
from claret_napari.series import ImageSeries
from claret_nuclei import Stack, open_stack

_ENDINGS = ("_labels.tif", "_uncertainty.tif")


def segment_folder_of(path: Path) -> Path | None:
    """The output folder that a path is, or whose table or label image it is."""
    if path.name.endswith(_ENDINGS):
        owners = (folder for folder in path.parents if (folder / "objects.csv").exists())
        return next((folder for folder in owners if _name(path, folder) in _record(folder)), None)
    folder = path.parent if path.name in ("objects.csv", "images.csv") else path
    holds_labels = (folder / "objects.csv").exists() and any(folder.rglob(f"*{_ENDINGS[0]}"))
    return folder if holds_labels else None


def segmentation_layers(folder: Path, dropped: Path) -> list[LayerData]:
    """The images of a plate share layers as far as they agree in voxel size and channels."""
    record, name = _record(folder), folder.name
    if not record:
        labels = open_series(sorted(folder.glob(f"*{_ENDINGS[0]}")), movie=False)
        return [labels_layer(labels, reader_of(labels), f"{name} labels")]
    if dropped.name.endswith(_ENDINGS):
        name = _name(dropped, folder)
        record = {name: record[name] | {"t": 0}}
    masks = {each: open_stack(folder / f"{each}{_ENDINGS[0]}") for each in record}
    images, groups = _images(folder, record, masks), defaultdict(list)
    for each, mask in masks.items():
        image = images.get(each)
        groups[mask.spacing, image and (image.channels, image.stained)].append(each)
    layers: list[LayerData] = []
    for names in groups.values():
        starts = [record[each]["t"] for each in names]
        labels = series = ImageSeries.of({each: masks[each] for each in names}, starts)
        title, new = name if len(groups) == 1 else listed(names, 2), []
        if names[0] in images:
            series = ImageSeries.of({each: images[each] for each in names}, starts)
            new += image_layers(series, title)
        if (folder / f"{names[0]}{_ENDINGS[1]}").exists():
            stacks = {each: open_stack(folder / f"{each}{_ENDINGS[1]}") for each in names}
            new.append(uncertainty_layer(ImageSeries.of(stacks, starts), f"{title} uncertainty"))
        new.append(labels_layer(series, reader_of(labels), f"{title} labels"))
        hidden = {"visible": False} if layers else {}
        layers += [(data, keywords | hidden, kind) for data, keywords, kind in new]
    return layers


def _images(
    folder: Path, record: Mapping[str, Any], masks: Mapping[str, Stack]
) -> dict[str, Stack]:
    """Those that still lie where they did, with the voxel size and unit of their labels."""
    images, reasons = {}, []
    for name, entry in record.items():
        if not (source := entry["image"]):
            continue
        try:
            stack, mask = open_stack(**source | {"path": folder / source["path"]}), masks[name]
            if (stack.shape, stack.length("t")) != (mask.shape, mask.length("t")):
                raise InputError(f"{stack.name}: its shape is no longer that of the labels")
            images[name] = attrs.evolve(
                stack, image=attrs.evolve(stack.image, unit=mask.image.unit)
            )
        except InputError as error:
            reasons.append(error)
    if reasons:
        warnings.warn(f"Shown without the image: {listed(reasons, 2)}", ClaretWarning, stacklevel=1)
    return images


def _record(folder: Path) -> dict[str, Any]:
    if not (file := folder / "sources.json").exists():
        return {}
    with reading(file, "a record of sources"):
        return dict(json.loads(file.read_text("utf-8")))


def _name(file: Path, folder: Path) -> str:
    return file.relative_to(folder).as_posix().rpartition("_")[0]
