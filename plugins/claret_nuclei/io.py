"""From a file to a stack: its axes, channel and spacing."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import InputError
from claret_nuclei.formats import Stored, open_stored
from claret_nuclei.stack import Scene, Stack

_IMAGES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".nii", ".nii.gz")
_STRAY_COLOR = 0.1
"""JPEG leaves up to this share of one color's contrast in the others."""


def image_files(path: Path) -> list[Path]:
    """The images in a folder that is no Zarr store; otherwise the path itself."""
    files = sorted(path.iterdir()) if path.is_dir() else []
    images = [f for f in files if f.name.lower().endswith(_IMAGES) and not f.name.startswith(".")]
    return images or [path]


def open_stack(
    path: Path | str,
    spacing: Sequence[float] | None = None,
    axes: str | None = None,
    channel: int | None = None,
    dataset: str | None = None,
) -> Stack:
    """Open TIFF, OME-TIFF, HDF5, OME-Zarr, NIfTI or PNG. What is given overrides the file."""
    path = Path(path)
    stored = open_stored(path, dataset)
    letters = _given_axes(path, stored, axes) if axes else _stated_axes(path, stored, spacing)
    colors = "s" in letters and "c" not in letters
    letters = letters.replace("s", "c") if colors else letters
    lengths = dict(zip(letters, stored.source.shape, strict=True))
    space = "zyx" if lengths.get("z", 1) > 1 else "yx"
    if spacing is None:
        spacing = [stored.steps.get(axis, stored.steps.get("x", 1.0)) for axis in space]
    steps = tuple(map(float, spacing))[-2 if space == "yx" else 0 :]
    stack = Stack(stored.source, letters, steps, channel or 0, str(path))
    channels = stack.length("c")
    if channel is None and colors and _is_one_stain(stack):
        return stack if channels == 2 else attrs.evolve(stack, channel=None)
    if channels > 1 if channel is None else not 0 <= channel < channels:
        raise InputError(
            f"{path}: it has {channels} channel(s). "
            f"Choose that of the nuclei with --channel, from 0 to {channels - 1}"
        )
    return stack


def open_labels(path: Path, like: Stack) -> list[Scene]:
    """Scribbles or a truth, for all frames of an image or for its first."""
    stored = open_stored(path)
    found = [length for length in stored.source.shape if length > 1]
    in_file_order = "".join(axis for axis in like.axes if axis in "tzyx")
    for order in ("tzyx", in_file_order, "zyx", in_file_order.replace("t", "")):
        wanted = [axis for axis in order if like.length(axis) > 1]
        if found == [like.length(axis) for axis in wanted]:
            letters = "".join(wanted.pop(0) if n > 1 else "?" for n in stored.source.shape)
            stated = sorted(stored.axes.replace("?", "")) == sorted(letters.replace("?", ""))
            stack = Stack(
                stored.source, stored.axes if stated else letters, like.spacing, 0, str(path)
            )
            if stack.shape == like.shape:
                return stack.scenes
    raise InputError(
        f"{path}: its shape {stored.source.shape} does not fit {like.name}, which has {like.shape}"
    )


def _given_axes(path: Path, stored: Stored, axes: str) -> str:
    letters, shape = axes.lower(), stored.source.shape
    if len(letters) != len(shape) or len(set(letters)) < len(shape):
        raise InputError(f"{path}: --axes {axes} must name each axis of the shape {shape} once")
    if not {"y", "x"} <= set(letters) <= set("tczyx"):
        raise InputError(f"{path}: --axes {axes} must have y and x, and may have t, z and c")
    return letters


def _stated_axes(path: Path, stored: Stored, spacing: Sequence[float] | None) -> str:
    """An unnamed third axis is z if there is a spacing for it. Nothing else is guessed."""
    letters, shape = list(stored.axes), stored.source.shape
    deep = len(spacing) == 3 if spacing is not None else "z" in stored.steps
    if len(letters) == len(shape):
        unnamed = [i for i, letter in enumerate(letters) if letter == "?" and shape[i] > 1]
        for letter in "xyz" if deep else "xy":
            if letter not in letters and unnamed:
                letters[unnamed.pop()] = letter
        several_colors = {"s", "c"} <= set(letters)
        if not unnamed and not several_colors and {"y", "x"} <= set(letters):
            return "".join(letters)
    raise InputError(
        f"{path}: the file does not say what the axes of its shape {shape} are. "
        "Name them with --axes, as in zyx, tyx, tzyx or cyx"
    )


def _is_one_stain(stack: Stack) -> bool:
    """Whether a color picture is one gray image, shown in gray or in a single color."""
    count = 1 if stack.length("c") < 3 else 3  # without the alpha channel
    colors = [Scene(attrs.evolve(stack, channel=c)).read().ravel() for c in range(count)]
    deviations = np.std(colors, axis=1)
    used = np.compress(deviations > _STRAY_COLOR * deviations.max(), colors, axis=0)
    return len(used) < 2 or bool(np.corrcoef(used).min() > 0.98)
