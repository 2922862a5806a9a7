"""Images that share their voxels, brought into one axis order and extent. Nothing is resampled."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError
from claret.io.images.image import Image

_ROUNDING = 0.05
"""In voxels: how far two grids may be apart anywhere and still count as one."""


def on_grid(image: Image, grid: Image) -> Array:
    """The values of one plane or volume on the voxels of another.

    Axes are swapped and flipped as the affines say. A mask that its format crops is padded with
    zeros, and contours are filled.

    Args:
        image: With named axes, and one frame and channel.
        grid: The same; its values are not read.

    Returns:
        The values along the spatial axes of `grid`, in its file's order.

    Raises:
        InputError: The two do not share their voxels.
    """
    order, shape = [a for a in grid.axes if a in "xyz"], tuple(map(grid.length, "xyz"))
    if "contours" in image.meta and grid.affine is not None:
        values = fill_contours(image.name, image.meta["contours"], grid.affine, shape)
    elif image.affine is not None and grid.affine is not None:
        values = _turned(image, grid, shape)
    elif (image.affine is None) != (grid.affine is None) and not _same_spacing(image, grid):
        raise InputError(
            f"{image.name}: cannot be matched with {grid.name}, because only one of them states "
            "its place, and their voxel sizes differ or are unknown. Save both in one format"
        )
    else:
        values = image.read("xyz")
    if values.shape != shape:
        raise InputError(
            f"{image.name}: its shape is {image.shape}, but {grid.name} has {grid.shape}"
        )
    return Image(values, axes="xyz").read("".join(order))


def enclosing_grid(images: Sequence[Image]) -> Image:
    """The first of the `images` that is not cropped, or else a grid that holds them all."""
    whole = [image for image in images if not image.meta.get("cropped") or image.affine is None]
    if whole:
        return whole[0]
    ends = np.hstack([_to_grid(each, images[0]) @ _corners(each) for each in images])[:3]
    low, high = np.rint(ends.min(axis=1)), np.rint(ends.max(axis=1))
    affine = images[0].placement().copy()
    affine[:, 3] = affine @ [*low, 1]
    empty = np.broadcast_to(np.uint8(0), (high - low + 1).astype(int))
    return attrs.evolve(images[0], source=empty, affine=affine, axes="xyz", meta={})


def fill_contours(
    name: object, contours: Sequence[Array], affine: Array, shape: tuple[int, ...]
) -> Array:
    """1 where a voxel's center is inside an odd number of its slice's contours, as (x, y, z)."""
    from skimage.draw import polygon

    mask, to_voxels = np.zeros(shape, np.uint8), np.linalg.inv(affine)
    for contour in contours:
        points = contour @ to_voxels[:3, :3].T + to_voxels[:3, 3]
        z = round(points[0, 2])
        if np.abs(points[:, 2] - z).max() > 0.25 or not 0 <= z < shape[2]:
            raise InputError(
                f"{name}: its contours do not lie in the slices. "
                "Give the series that they were drawn on with --image"
            )
        mask[*polygon(points[:, 0], points[:, 1], shape[:2]), z] ^= 1
    return mask


def _same_spacing(image: Image, grid: Image) -> bool:
    ours, theirs = [each.in_unit("mm").sizes(grid.space) for each in (image, grid)]
    return bool(image.unit and grid.unit and np.allclose(ours, theirs, rtol=1e-3, atol=0))


def _to_grid(image: Image, grid: Image) -> Array:
    return np.asarray(np.linalg.pinv(grid.placement()) @ image.placement())


def _corners(image: Image) -> Array:
    """(4, 2): the first voxel and the last."""
    return np.array([[0, 0, 0, 1], [*(image.length(axis) - 1 for axis in "xyz"), 1]]).T


def _turned(image: Image, grid: Image, shape: tuple[int, ...]) -> Array:
    to_grid, corners = _to_grid(image, grid), _corners(image)
    whole = np.rint(to_grid)
    if image.length("z") == 1 and not whole[:2, 2].any():  # one slice's thickness does not matter
        whole[2, 2] = 1
    turn, start = whole[:3, :3], (whole @ corners)[:3].min(axis=1).astype(int)
    apart = np.abs(to_grid - whole) @ corners[:, 1]
    shifted = start.any() and not image.meta.get("cropped")
    if not np.array_equal(turn @ turn.T, np.eye(3)) or not apart.max() <= _ROUNDING or shifted:
        raise InputError(
            f"{image.name}: its voxels are not those of {grid.name}: the size, origin, direction "
            "or number differs. Resample it onto that grid"
        )
    values = image.read("xyz").transpose(np.abs(turn).argmax(axis=1))
    values = np.flip(values, tuple(np.flatnonzero(turn.sum(axis=1) < 0).tolist()))
    if not image.meta.get("cropped"):
        return values
    margins = np.column_stack([start, np.subtract(shape, start) - values.shape])
    if (margins < 0).any():
        raise InputError(f"{image.name}: it reaches beyond {grid.name}")
    return np.pad(values, margins)
