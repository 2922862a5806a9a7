"""Masks, images and tables of votes from files."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import naming
from claret.io import Image, read_image
from claret.runtime import parallel_each
from claret_fusion.panel import Panel, plain_mask
from claret_fusion.votes import Votes

_ROUNDING = 0.05
"""In voxels: how far two grids may be apart anywhere and still count as one."""
_ITEM = ("item", "task")


@attrs.frozen(eq=False)
class Grid:
    """The first file's voxels, onto which all others are turned."""

    path: Path
    shape: tuple[int, ...]
    affine: Array | None
    spacing: tuple[float, ...]

    @classmethod
    def of(cls, path: Path, image: Image, spacing: Sequence[float] | None = None) -> "Grid":
        shape, sizes = image.values.shape, tuple(spacing or image.spacing)
        if len(shape) not in (2, 3):
            raise InputError(f"{path}: its shape is {shape}, but a mask or image has 2 or 3 axes")
        if len(sizes) != len(shape) or not all(0 < size < np.inf for size in sizes):
            raise InputError(f"{path}: the spacing {sizes} does not suit its shape {shape}")
        return cls(path, shape, image.affine, sizes)

    def align(self, path: Path, image: Image) -> Array:
        """The image's values in this grid's axis order and directions."""
        values = image.values
        if self.affine is not None and image.affine is not None and values.ndim <= 3:
            values = self._turned(path, np.atleast_3d(values), image.affine)
            values = values[..., 0] if len(self.shape) == 2 and values.shape[2] == 1 else values
        elif (self.affine is None) != (image.affine is None):
            raise InputError(
                f"{path}: cannot be matched with {self.path}, because only one of them is NIfTI "
                "and the axis order of the other is unknown. Save both in one format"
            )
        if values.shape != self.shape:
            raise InputError(
                f"{path}: its shape is {values.shape}, but {self.path} has {self.shape}"
            )
        return values

    def read(self, path: Path) -> Array:
        """One mask or image on this grid."""
        return self.align(path, read_plain(path))

    def _turned(self, path: Path, values: Array, affine: Array) -> Array:
        assert self.affine is not None
        to_grid = np.linalg.pinv(self.affine) @ affine
        turn, last = np.rint(to_grid[:3, :3]), np.array(values.shape) - 1
        shift = (turn < 0) @ last
        apart = np.abs(to_grid[:3, :3] - turn) @ last + np.abs(to_grid[:3, 3] - shift)
        if not np.array_equal(turn @ turn.T, np.eye(3)) or not apart.max() <= _ROUNDING:
            raise InputError(
                f"{path}: its voxels are not those of {self.path}: the size, origin, direction or "
                "number differs. Resample it onto that grid"
            )
        turned = values.transpose(np.abs(turn).argmax(axis=1))
        return np.flip(turned, tuple(np.flatnonzero(turn.sum(axis=1) < 0).tolist()))


def read_plain(path: Path, picture: bool = False) -> Image:
    """An image with no color axis and no idle fourth axis. A `picture` may be in color."""
    image = read_image(path)
    values = image.values
    if values.dtype.kind not in "buif":
        raise InputError(f"{path}: holds values of type {values.dtype}, not real numbers")
    if image.affine is not None:
        idle = tuple(axis for axis in range(3, values.ndim) if values.shape[axis] == 1)
        return Image(values.squeeze(idle), image.affine)
    channels = (3, 4) if path.suffix.lower() in (".tif", ".tiff") else (2, 3, 4)
    if values.ndim != 3 or values.shape[2] not in channels:
        return image
    colors = values[..., :1] if values.shape[2] == 2 else values[..., :3]
    if picture:
        return Image(colors.mean(axis=2))
    if values.shape[2] != 3 and np.ptp(values[..., -1]) > 0:  # painted on a transparent layer
        colors = np.where(values[..., -1:] > 0, colors if colors.any() else 255, 0).astype(
            values.dtype
        )
    if (colors == colors[..., :1]).all():
        return Image(colors[..., 0])
    if len(np.unique(colors[colors.any(axis=2)], axis=0)) > 1:
        raise InputError(
            f"{path}: a mask of several colors has no label values. Use gray or a palette"
        )
    return Image(np.where(colors.any(axis=2), 255, 0).astype(np.uint8))


def read_images(
    paths: Sequence[Path], grid: Grid | None = None, spacing: Sequence[float] | None = None
) -> tuple[list[Array], Grid]:
    """One image per modality, on the given grid or else the first one's."""
    images = parallel_each(lambda path: read_plain(path, picture=True), paths)
    grid = grid or Grid.of(paths[0], images[0], spacing)
    return [grid.align(path, image) for path, image in zip(paths, images, strict=True)], grid


def read_panel(
    masks: Sequence[Path | str],
    images: Sequence[Path | str] = (),
    spacing: Sequence[float] | None = None,
    unrated: int | None = None,
    skipped_slices: int | None = None,
    stack: bool = False,
) -> tuple[Panel, Grid]:
    """From one file per rater, or one file of four axes, or with `stack` one of three.

    The raters are a stack's last axis in NIfTI and its first in TIFF. With `skipped_slices`, an
    axis, a slice that a rater left blank and another did not counts as unrated.
    """
    paths = [Path(mask) for mask in masks]
    if stack and len(paths) > 1:
        raise InputError(f"a stack of raters is one file, but there are {len(paths)}")
    first, *others = parallel_each(read_plain, paths)
    if stack or (len(paths) == 1 and first.values.ndim == 4):
        layers = list(first.values if first.affine is None else np.moveaxis(first.values, -1, 0))
        grid, names = Grid.of(paths[0], Image(layers[0], first.affine), spacing), None
    else:
        grid, names = Grid.of(paths[0], first, spacing), [str(path) for path in paths]
        layers = [first.values, *map(grid.align, paths[1:], others)]
    pictures, _ = read_images([Path(image) for image in images], grid)
    try:
        panel = Panel.of(layers, grid.spacing, pictures, names, unrated)
    except InputError as error:
        raise (error if names else InputError(f"{paths[0]}, {error}")) from None
    if names:
        panel = attrs.evolve(panel, raters=_short_names(paths))
    return panel if skipped_slices is None else panel.without_blank_slices(skipped_slices), grid


def read_reference(path: Path, grid: Grid, unrated: int | None = None) -> Array:
    """A label image, with NaN where it is unrated; or a map of probabilities, cut at ½."""
    values = plain_mask(grid.read(path))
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
    """From the columns item, rater (or worker) and label. An empty label is no vote."""
    from claret.io import read_table

    table = read_table(path)
    columns = table.require(*_ITEM), table.require("rater", "worker"), table.require("label")
    table = table.take(np.flatnonzero(table.names(columns[2]) != ""))
    if not len(table):
        raise InputError(f"{path}: the column {columns[2]!r} holds no votes")
    items, raters, labels = (table.names(column, required=True) for column in columns)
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
