"""A scan's slice as a picture in world coordinates, turned as radiologists read it."""

import itertools
from pathlib import Path

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret.io import Image, open_image

_SCREEN = {0: ((0, -1, 0), (0, 0, -1)), 1: ((-1, 0, 0), (0, 0, -1)), 2: ((-1, 0, 0), (0, -1, 0))}
"""By the world axis nearest to the slice's normal, where right and down point in RAS."""
_WIDEST_MM = 130.0


def read_anatomy(path: Path | str, dataset: str | None = None) -> Image:
    """Read an image to draw maps on.

    Args:
        path: A file or folder of any medical format.
        dataset: Which image, if it holds several.

    Returns:
        The first volume, in gray, along x, y and z, with its position.
    """
    return as_anatomy(open_image(path, dataset))


def as_anatomy(image: Image) -> Image:
    """The first volume in memory, with nothing of its header but the affine."""
    name, image = image.name, image.gray()
    if (
        image.affine is None
        or image.meta.get("unplaced")
        or not abs(np.linalg.det(image.affine)) > 0
    ):
        raise InputError(f"{name}: the image states no position, so no map can be laid over it")
    values = image.read("xyz", t=0, c=0)
    if values.dtype.kind not in "buif":
        raise InputError(f"{name}: this is no anatomical image of gray values")
    return Image(values, image.affine)


def anatomy_under(affine: Array | None, grid: tuple[int, ...], path: Path) -> Image:
    """`read_anatomy`, which refuses an image that shows none of a scan's grid."""
    if affine is None:
        raise InputError(f"{path}: the scan states no position, so it cannot be laid over this")
    image = read_anatomy(path)
    views = (SliceView.of(affine, grid, z, pixels=32) for z in range(grid[2]))
    if not any(np.isfinite(view.resample(image)).any() for view in views):
        raise InputError(f"{path}: the scan lies outside this image. Are both of one visit?")
    return image


def _apply(affine: Array, points: Array) -> Array:
    return np.asarray(points @ affine[:3, :3].T + affine[:3, 3])


def _corners(shape: tuple[int, ...]) -> Array:
    return np.array(list(itertools.product(*[(-0.5, size - 0.5) for size in shape])))


@attrs.frozen(eq=False)
class SliceView:
    """Square pixels in the plane of one slice. Row 0 is at the top."""

    shape: tuple[int, int]
    """Rows and columns."""
    to_world: Array
    """4 × 4, from (column, row, 0) to RAS millimeters."""
    to_voxel: Array
    """4 × 4, from (column, row, 0) to the scan's voxel indices."""
    grid: tuple[int, ...]
    """The scan's voxels along x, y and z."""
    sides: str
    """The letters at the left, right, top and bottom, such as RLAP; empty without a position."""

    @classmethod
    def of(
        cls,
        affine: Array | None,
        grid: tuple[int, ...],
        z: int,
        anatomy: Image | None = None,
        pixels: int = 400,
    ) -> "SliceView":
        """The view of slice `z`, wide enough for the grid and for the anatomy around it.

        Args:
            affine: The scan's. Without one, x runs to the right and y down.
            grid: The scan's voxels along x, y and z.
            z: The slice.
            anatomy: An image from `read_anatomy`.
            pixels: Along the longer side.
        """
        placed = np.diag([-1.0, -1, 1, 1]) if affine is None else affine
        normal = _unit(np.cross(placed[:3, 0], placed[:3, 1]))
        right, down = np.array(_SCREEN[int(np.abs(normal).argmax())], float)
        sides = "".join(map(_letter, (-right, right, -down, down)))
        right = _unit(right - (right @ normal) * normal)
        down = _unit(down - (down @ normal) * normal - (down @ right) * right)
        axes = np.column_stack([right, down])
        center = _apply(placed, np.array([(grid[0] - 1) / 2, (grid[1] - 1) / 2, z]))
        outline = np.column_stack([_corners(grid[:2]), np.full(4, z)])
        seen = 1.05 * (_apply(placed, outline) - center) @ axes
        if anatomy is not None and anatomy.affine is not None:
            box = (_apply(anatomy.affine, _corners(anatomy.values.shape)) - center) @ axes
            seen = np.vstack([seen, box.clip(-_WIDEST_MM, _WIDEST_MM)])
        low, span = seen.min(axis=0), np.ptp(seen, axis=0)
        step = span.max() / pixels
        to_world = np.eye(4)
        to_world[:3] = np.column_stack([axes * step, normal, center + axes @ (low + step / 2)])
        columns, rows = np.maximum(np.rint(span / step), 1).astype(int).tolist()
        to_voxel = np.linalg.inv(placed) @ to_world
        return cls((rows, columns), to_world, to_voxel, grid, "" if affine is None else sides)

    def _places(self, affine: Array) -> Array:
        """(3, rows, columns): where the affine takes each pixel."""
        across, down, _, origin = affine[:3].T[..., None, None]
        rows, columns = np.ogrid[: self.shape[0], : self.shape[1]]
        return np.asarray(origin + columns * across + rows * down)

    def resample(self, anatomy: Image) -> Array:
        """(rows, columns) of an image from `read_anatomy`; NaN where it does not reach."""
        assert anatomy.affine is not None
        places = self._places(np.linalg.inv(anatomy.affine) @ self.to_world)
        ends = np.reshape(anatomy.values.shape, (3, 1, 1)) - 0.5
        values = ndimage.map_coordinates(anatomy.values, places, float, order=1, mode="nearest")
        return np.where(((places >= -0.5) & (places <= ends)).all(axis=0), values, np.nan)

    def gray(self, anatomy: Image | None) -> Array | None:
        """The anatomy from its 0.5 to its 99.5 percentile as 0 to 1; None if out of view."""
        if anatomy is None or not np.isfinite(values := self.resample(anatomy)).any():
            return None
        low, high = np.percentile(values[np.isfinite(values)], [0.5, 99.5])
        return np.asarray(np.nan_to_num((values - low) / (high - low or 1)).clip(0, 1))

    def paint(self, values: Array) -> Array:
        """(x, y, …) values of the slice's voxels as (rows, columns, …); zero outside the grid."""
        x, y = np.floor(self._places(self.to_voxel)[:2] + 1.5).astype(int)
        framed = np.pad(values, [(1, 1), (1, 1), *[(0, 0)] * (values.ndim - 2)])
        return np.asarray(framed[x.clip(0, self.grid[0] + 1), y.clip(0, self.grid[1] + 1)])

    def blend(self, colors: Array, anatomy: Image | None) -> Array:
        """(rows, columns, 3) bytes: the slice's (x, y, 4) RGBA from 0 to 1, over the anatomy."""
        gray, over = self.gray(anatomy), self.paint(colors.astype(np.float32))
        under = 0 if gray is None else gray[..., None]
        blended = under * (1 - over[..., 3:]) + over[..., :3] * over[..., 3:]
        return np.asarray(np.rint(255 * blended), np.uint8)

    def pixel_of(self, voxels: Array) -> Array:
        """(…, 2) voxel coordinates x, y as column, row."""
        return np.asarray((voxels - self.to_voxel[:2, 3]) @ np.linalg.inv(self.to_voxel[:2, :2]).T)


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))


def _letter(direction: Array) -> str:
    axis = int(np.abs(direction).argmax())
    return ("RAS" if direction[axis] > 0 else "LPI")[axis]
