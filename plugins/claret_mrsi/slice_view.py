"""A scan's slice as a picture in world coordinates, turned as radiologists read it."""

import itertools
from pathlib import Path

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret.io import Image, read_image, read_nifti

_SCREEN = {0: ((0, -1, 0), (0, 0, -1)), 1: ((-1, 0, 0), (0, 0, -1)), 2: ((-1, 0, 0), (0, -1, 0))}
"""By the world axis nearest to the slice's normal, where right and down point in RAS."""
_WIDEST_MM = 130.0


def read_anatomy(path: Path | str) -> Image:
    """A NIfTI image as one volume with its position."""
    header = read_nifti(Path(path))[1].header
    image = read_image(path)
    if np.iscomplexobj(image.values) or image.values.dtype.names:
        raise InputError(f"{path}: this is no anatomical image of gray values")
    placed = header["qform_code"] or header["sform_code"]
    if not placed or image.affine is None or not abs(np.linalg.det(image.affine)) > 0:
        raise InputError(f"{path}: the image states no position, so no map can be laid over it")
    volume = np.atleast_3d(image.values)
    return Image(volume.reshape(*volume.shape[:3], -1)[..., 0], image.affine)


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
        """The view of slice `z`, wide enough for the grid and for the anatomy around it."""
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

    def _pixels(self) -> Array:
        rows, columns = np.indices(self.shape)
        return np.stack([columns, rows, 0 * rows], axis=-1)

    def resample(self, anatomy: Image) -> Array:
        """(rows, columns) of an image from `read_anatomy`; NaN where it does not reach."""
        assert anatomy.affine is not None
        places = _apply(np.linalg.inv(anatomy.affine) @ self.to_world, self._pixels())
        inside = ((places >= -0.5) & (places <= np.subtract(anatomy.values.shape, 0.5))).all(-1)
        values = ndimage.map_coordinates(
            anatomy.values, np.moveaxis(places, -1, 0), float, order=1, mode="nearest"
        )
        return np.where(inside, values, np.nan)

    def paint(self, values: Array) -> Array:
        """(x, y, …) values of the slice's voxels as (rows, columns, …); zero outside the grid."""
        places = np.floor(_apply(self.to_voxel, self._pixels())[..., :2] + 0.5).astype(int)
        inside = ((places >= 0) & (places < self.grid[:2])).all(axis=-1)
        picture = np.zeros((*self.shape, *values.shape[2:]), values.dtype)
        picture[inside] = values[tuple(places[inside].T)]
        return picture

    def pixel_of(self, voxels: Array) -> Array:
        """(…, 2) voxel coordinates x, y as column, row."""
        return np.asarray((voxels - self.to_voxel[:2, 3]) @ np.linalg.inv(self.to_voxel[:2, :2]).T)


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))


def _letter(direction: Array) -> str:
    axis = int(np.abs(direction).argmax())
    return ("RAS" if direction[axis] > 0 else "LPI")[axis]
