"""From a file to a stack: its axes, channel and spacing."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from claret import InputError
from claret.io import open_image
from claret_nuclei.stack import ImageScene, Stack, stack_of


def open_stack(
    path: Path | str,
    spacing: Sequence[float] | None = None,
    axes: str | None = None,
    channel: int | None = None,
    dataset: str | None = None,
) -> Stack:
    """Open an image of any format, with its spacing in µm. What is given overrides the file.

    Args:
        path: A file, an OME-Zarr store or a folder of DICOM.
        spacing: The voxel size along [z,] y, x. With one for z, an unnamed third axis is z.
        axes: A letter for each of the file's axes, as in "tcyx".
        channel: That of the nuclei, from 0. A picture of one dye or a section needs none.
        dataset: Which image, if the file holds several.

    Returns:
        The stack. Its values are read when they are needed.

    Raises:
        InputError: The file cannot be read, or leaves its axes or the nuclei's channel open.
    """
    image = open_image(path, dataset, axes).in_unit("µm")
    deep = len(spacing) == 3 if spacing else "z" in image.spacing
    stack = stack_of(image.with_axes("z" if deep else "").with_spacing(spacing), channel)
    return attrs.evolve(stack, opened_with={"axes": axes, "dataset": dataset}).unread()


def open_labels(path: Path, like: Stack) -> list[ImageScene]:
    """Scribbles, masks or a truth, for all frames of an image or for its first."""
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
