"""Masks, images and tables of votes from files."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import naming
from claret.io import Image, enclosing_grid, on_grid, open_image, write_image
from claret.runtime import parallel_each
from claret_fusion.colors import as_labels
from claret_fusion.panel import Panel, plain_mask
from claret_fusion.votes import Votes

_ITEM = ("item", "task")


@attrs.frozen(eq=False)
class MaskGrid:
    """The voxels that all of a case's files share, in the first one's axis order."""

    image: Image
    palette: Array | None = None
    """The color of each label, if the masks have colors."""

    @property
    def axes(self) -> str:
        """The letters of the masks' axes."""
        return "".join(axis for axis in self.image.axes if axis in "zyx")

    @property
    def spacing(self) -> tuple[float, ...]:
        """The voxel size along `axes`."""
        return self.image.sizes(self.axes)

    def values_of(self, image: Image) -> Array:
        """A mask or image along `axes`."""
        values = on_grid(image, self.image)
        if values.dtype.kind not in "buif":
            raise InputError(f"{image.name}: holds values of type {values.dtype}, not real numbers")
        return values

    def write(self, values: Array, path: Path, labels: bool = False) -> None:
        """Write values along `axes`, or a stack of such along a first axis, as calibrated."""
        if values.ndim > len(self.axes) and self.image.affine is None:
            axes = "c" + self.axes
        else:
            axes = "t" * (values.ndim - len(self.axes)) + self.axes
        meta = {"palette": self.palette} if labels and self.palette is not None else {}
        write_image(
            attrs.evolve(self.image, source=values, axes=axes, times_s=None, meta=meta), path
        )


def read_images(
    paths: Sequence[Path], spacing: Sequence[float] | None = None, axes: str | None = None
) -> tuple[list[Array], MaskGrid]:
    """One image per modality, on the first one's grid."""
    images = [_open_picture(path, axes) for path in paths]
    grid = MaskGrid(images[0].with_spacing(spacing))
    return parallel_each(grid.values_of, images), grid


def _open_picture(path: Path | str, axes: str | None) -> Image:
    return open_image(path, axes=axes).gray().with_axes("z")


def read_panel(
    masks: Sequence[Path | str],
    images: Sequence[Path | str] = (),
    spacing: Sequence[float] | None = None,
    unrated: int | None = None,
    skipped_slices: int | None = None,
    stack: bool = False,
    axes: str | None = None,
    dataset: str | None = None,
) -> tuple[Panel, MaskGrid]:
    """Read the masks of one case.

    Args:
        masks: One file per rater, or one file that stacks them along a fourth axis.
        images: One file per modality, on the same voxels.
        spacing: The voxel size along [z,] y, x, in place of the files'.
        unrated: The value that marks what a rater skipped.
        skipped_slices: An axis, along which a slice that only some raters left blank is unrated.
        stack: The one file stacks 2D masks along its third axis.
        axes: The masks' axes, if the files do not name them; the raters of a stack are c.
        dataset: The segment or array to read, if the files hold several.

    Returns:
        The masks in the first file's axis order, and their grid.
    """
    paths = [Path(mask) for mask in masks]
    if stack and len(paths) > 1:
        raise InputError(f"a stack of raters is one file, but there are {len(paths)}")
    opened = parallel_each(lambda path: _read_mask(path, dataset, axes), paths)
    layers, palette = as_labels(opened)
    stacked = len(paths) == 1 and (stack or len(layers[0].shape) == 4)
    layers = _unstacked(layers[0]) if stacked else [layer.with_axes("z") for layer in layers]
    pictures = [_open_picture(path, None if stacked else axes) for path in images]
    grid = MaskGrid(enclosing_grid([*layers, *pictures]).with_spacing(spacing), palette)
    values = parallel_each(grid.values_of, [*layers, *pictures])
    names = None if stacked else [str(path) for path in paths]
    try:
        panel = Panel.of(values[: len(layers)], grid.spacing, values[len(layers) :], names, unrated)
    except InputError as error:
        raise (error if names else InputError(f"{paths[0]}, {error}")) from None
    if names:
        panel = attrs.evolve(panel, raters=_short_names(paths))
    return panel if skipped_slices is None else panel.without_blank_slices(skipped_slices), grid


def _read_mask(path: Path, dataset: str | None, axes: str | None) -> Image:
    mask = open_image(path, dataset, axes)
    if mask.axes in ("cyx", "tyx") and not axes:  # what programs call the planes of a plain stack
        mask = attrs.evolve(mask, axes="zyx")
    return attrs.evolve(mask, source=mask.values)


def _unstacked(stack: Image) -> list[Image]:
    """The raters are the axis that is none of space, or else the file's slowest."""
    others = [n for n, axis in enumerate(stack.axes) if axis in "tc" and stack.shape[n] > 1]
    at = others[0] if others else 0 if stack.affine is None else len(stack.axes) - 1
    axes = stack.axes[:at] + stack.axes[at + 1 :]
    layers = np.moveaxis(stack.values, at, 0)
    return [attrs.evolve(stack, source=each, axes=axes).with_axes("z") for each in layers]


def read_reference(
    path: Path, grid: MaskGrid, unrated: int | None = None, dataset: str | None = None
) -> Array:
    """A label image, with NaN where it is unrated; or a map of probabilities, cut at ½."""
    [mask], palette = as_labels([_read_mask(path, dataset, None)])
    values = plain_mask(grid.values_of(mask.with_axes("z")))
    if palette is not None and grid.palette is not None:  # its colors name the labels
        values = np.abs(palette[:, None] - grid.palette).sum(axis=2).argmin(axis=1)[values]
    if values.dtype.kind == "f" and (values % 1 > 0).any():
        if np.nanmin(values) < 0 or np.nanmax(values) > 1:
            raise InputError(f"{path}: a reference holds whole numbers, or probabilities")
        values = np.rint(values)
    return values if unrated is None else np.where(values == unrated, np.float32("nan"), values)


def _short_names(paths: Sequence[Path]) -> tuple[str, ...]:
    """As few of the paths' last parts as tell them apart."""
    for length in range(1, max(len(path.parts) for path in paths) + 1):
        names = tuple(Path(*path.parts[-length:]).as_posix() for path in paths)
        if len(set(names)) == len(set(paths)):
            break
    return names


def read_votes(path: Path | str) -> Votes:
    """Read the columns item, rater (or worker) and label at `path`. An empty label is no vote."""
    from claret.io import read_table

    table = read_table(path)
    columns = table.require(*_ITEM), table.require("rater", "worker"), table.require("label")
    table = table.take(np.flatnonzero(table.names(columns[2]) != ""))
    if not len(table):
        raise InputError(f"{path}: the column {columns[2]!r} holds no votes")
    items, raters, labels = (table.names(column, required=True) for column in columns)
    spellings: dict[str, str] = {}
    for label in np.unique(labels).tolist():
        if (other := spellings.setdefault(label.rstrip(".,;!"), label)) != label:
            row = int(np.argmax(labels == label))
            raise table.error(row, columns[2], f"{label!r} and {other!r} look like one label")
    with naming(f"{path}, column {columns[2]!r}"):
        return Votes.of(items, raters, labels)


def read_truth(path: Path, votes: Votes) -> Array:
    """Each item's label in a table of item and truth (or label); "" where it has none."""
    from claret.io import fold_case, read_table

    table = read_table(path)
    item, label = table.require(*_ITEM), table.require("truth", "label")
    spelling = {fold_case(name): name for name in votes.classes}
    known: dict[str, str] = {}
    for row, (name, given) in enumerate(zip(table.names(item), table.names(label), strict=True)):
        truth = spelling.get(fold_case(given), given)
        if truth and known.setdefault(fold_case(name), truth) != truth:
            raise table.error(row, label, f"item {str(name)!r} has another label further up")
    truths = np.array([known.get(fold_case(name), "") for name in votes.items])
    if not np.isin(truths, votes.classes).any():
        raise InputError(f"{path}: none of its items and labels occur among the votes")
    return truths
