"""What napari calls when a file or folder is dropped on it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from claret import InputError
from claret.io import TABLE_SUFFIXES
from claret_napari.layers import LayerData
from claret_napari.lazy_frames import LazyFrames
from claret_napari.readers.consensus import consensus_layers, is_consensus
from claret_napari.readers.images import file_layers
from claret_napari.readers.segmentations import segment_folder_of, segmentation_layers
from claret_napari.readers.tracks import array_layers, is_challenge_folder, track_layers


def get_reader(path: str | list[str]) -> Callable[[Any], list[LayerData]]:
    """napari's hook. A file that cannot be read gets its reason from `read`."""
    return _read_and_caption


def read(path: Path | str) -> list[LayerData]:
    """The layers of an image, or of an output of ``segment``, ``track`` or ``fuse``.

    Args:
        path: A file or a folder.

    Returns:
        For each layer its data, keywords and kind. Images and labels are not yet read.

    Raises:
        InputError: It is nothing that can be shown.
    """
    path = Path(path).resolve()
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.name in ("res_track.txt", "man_track.txt"):
        return track_layers(path.parent)
    if path.suffix.lower() == ".npz" and (layers := array_layers(path)):
        return layers
    if folder := segment_folder_of(path):
        return segmentation_layers(folder, path)
    if is_challenge_folder(path) or path.name.lower().endswith((*TABLE_SUFFIXES, ".xml")):
        return track_layers(path)
    return consensus_layers(path) if is_consensus(path) else file_layers([path])


def _read_and_caption(paths: str | list[str]) -> list[LayerData]:
    """napari gives several paths if they are to be stacked."""
    files = [Path(path) for path in ([paths] if isinstance(paths, str) else paths)]
    layers = read(files[0]) if len(files) == 1 else file_layers(files)
    from napari import current_viewer

    plates = [d for d, *_ in layers if isinstance(d, LazyFrames) and "image" in d.series.sliders]
    if plates and (viewer := current_viewer()):
        from claret_napari.widgets.caption import name_the_image_shown

        name_the_image_shown(viewer)
    return layers
