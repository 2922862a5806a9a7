"""From a file to a stack: its axes, channel and spacing."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import InputError
from claret.io import open_image
from claret_nuclei.stack import Scene, Stack

_STRAY_COLOR = 0.1
"""JPEG leaves up to this share of one color's contrast in the others."""


def open_stack(
    path: Path | str,
    spacing: Sequence[float] | None = None,
    axes: str | None = None,
    channel: int | None = None,
    dataset: str | None = None,
) -> Stack:
    """Open an image of any format, with its spacing in µm. What is given overrides the file.

    An unnamed third axis is z if there is a spacing for it.
    """
    image = open_image(path, dataset, axes).in_unit("µm")
    deep = len(spacing) == 3 if spacing else "z" in image.spacing
    image = image.with_axes("z" if deep else "").with_spacing(spacing)
    image = image.gray() if "palette" in image.meta or {"s", "c"} <= set(image.axes) else image
    colors = "s" in image.axes
    stack = Stack(attrs.evolve(image, axes=image.axes.replace("s", "c")), channel or 0)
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
    labels = open_image(path)
    found = [length for length in labels.shape if length > 1]
    in_file_order = "".join(axis for axis in like.image.axes if axis in "tzyx")
    for order in ("tzyx", in_file_order, "zyx", in_file_order.replace("t", "")):
        wanted = [axis for axis in order if like.length(axis) > 1]
        if found == [like.length(axis) for axis in wanted]:
            letters = "".join(wanted.pop(0) if n > 1 else "?" for n in labels.shape)
            stated = sorted(labels.axes.replace("?", "")) == sorted(letters.replace("?", ""))
            axes = labels.axes if stated else letters
            stack = Stack(attrs.evolve(labels, axes=axes, spacing=like.image.spacing))
            if stack.shape == like.shape:
                return stack.scenes
    raise InputError(
        f"{path}: its shape {labels.shape} does not fit {like.name}, which has {like.shape}"
    )


def _is_one_stain(stack: Stack) -> bool:
    """Whether a color picture is one gray image, shown in gray or in a single color."""
    count = 1 if stack.length("c") < 3 else 3  # without the alpha channel
    colors = [Scene(attrs.evolve(stack, channel=c)).read().ravel() for c in range(count)]
    deviations = np.std(colors, axis=1)
    used = np.compress(deviations > _STRAY_COLOR * deviations.max(), colors, axis=0)
    return len(used) < 2 or bool(np.corrcoef(used).min() > 0.98)
