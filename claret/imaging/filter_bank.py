"""Local features of 2D and 3D images, from separable Gaussian derivatives.

Scales and derivatives are in the unit of the voxel spacing. Borders are mirrored, as in
``scipy.ndimage``. Results are float32, with the components of a vector or tensor on the first axis.
"""

import functools
import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import attrs
import numpy as np

from claret.base.data import Array
from claret.imaging import filter_kernels
from claret.imaging.morphology import dilation, erosion
from claret.runtime import parallel_runs

_TRUNCATE = 4
_VOXELS_AT_ONCE = 2**20
_NARROWEST = 0.1
"""In voxels. Below this the taps are finite differences already, and would underflow."""


def filter_radius(sigma: float) -> int:
    """How far a filter of `sigma` voxels reaches: the overlap that tiles of an image need."""
    return max(1, int(_TRUNCATE * sigma + 0.5))


def _taps(sigma: float, order: int) -> Array:
    """A sampled Gaussian derivative, scaled to be exact on polynomials of its order.

    Without that, the second derivative across thick slices would respond to a constant.
    """
    offsets = np.arange(-filter_radius(sigma), filter_radius(sigma) + 1.0)
    bell = np.exp(-0.5 * (offsets / max(sigma, _NARROWEST)) ** 2)
    bell /= bell.sum()
    taps = bell * (1, offsets, offsets**2 - bell @ offsets**2)[order]
    return np.asarray(taps * math.factorial(order) / (taps @ offsets**order))


def correlate1d(values: Array, taps: Array, axis: int) -> Array:
    """``scipy.ndimage.correlate1d`` with mirrored borders, several times as fast.

    Args:
        values: A contiguous array of floats.
        taps: An odd number of weights, of the same type.
        axis: Counted from 0.

    Returns:
        An array like `values`.
    """
    out = np.empty_like(values)
    lines = math.prod(values.shape[:axis]), values.shape[axis], -1
    source, target = values.reshape(lines), out.reshape(lines)
    before, length, after = source.shape

    def along(run: slice) -> None:
        filter_kernels.correlate_along(source[run].squeeze(2), taps, target[run].squeeze(2))

    def across(run: slice) -> None:
        filter_kernels.correlate_across(source, taps, run.start, run.stop, target)

    if axis == values.ndim - 1:
        parallel_runs(along, before, _VOXELS_AT_ONCE // length)
    else:
        width = filter_kernels.STRIP
        parallel_runs(across, before * -(-after // width), _VOXELS_AT_ONCE // (length * width))
    return out


def symmetric_eigenvalues(tensor: Array) -> Array:
    """The eigenvalues of symmetric 2 × 2 or 3 × 3 matrices, in closed form.

    Args:
        tensor: (3 or 6, …), the upper triangles row by row.

    Returns:
        (2 or 3, …) in float32, the largest first.
    """
    size = {3: 2, 6: 3}[len(tensor)]
    solve = filter_kernels.eigenvalues_2d if size == 2 else filter_kernels.eigenvalues_3d
    out = np.empty((size, *tensor.shape[1:]), np.float32)
    solve(np.ascontiguousarray(tensor, np.float32).reshape(len(tensor), -1), out.reshape(size, -1))
    return out


@attrs.frozen(eq=False)
class FilterBank:
    """The features of one image: ``FilterBank.of(image, spacing).hessian_eigenvalues(2.0)``."""

    image: Array
    spacing: tuple[float, ...]

    @classmethod
    def of(cls, image: Array, spacing: Sequence[float] | None = None) -> "FilterBank":
        sizes = (1.0,) * image.ndim if spacing is None else tuple(map(float, spacing))
        if len(sizes) != image.ndim or not all(size > 0 for size in sizes):
            raise ValueError(f"the spacing {sizes} does not suit an image of shape {image.shape}")
        return cls(np.ascontiguousarray(image, np.float32), sizes)

    def derivatives(self, sigma: float, wanted: Sequence[tuple[int, ...]]) -> list[Array]:
        """One image per tuple of axes to differentiate along: (), (0,), (0, 0), (0, 1), …

        Derivatives that begin with the same passes share them.
        """
        orders = [tuple(map(axes.count, range(self.image.ndim))) for axes in wanted]
        done: dict[tuple[int, ...], Array] = {(): self.image}
        for axis, size in enumerate(self.spacing):
            taps = [(_taps(sigma / size, n) / size**n).astype(np.float32) for n in range(3)]
            passes = {order[: axis + 1] for order in orders}
            done = {key: correlate1d(done[key[:-1]], taps[key[-1]], axis) for key in passes}
        return [done[order] for order in orders]

    def gaussian(self, sigma: float) -> Array:
        return self.derivatives(sigma, [()])[0]

    def difference_of_gaussians(self, sigma: float, ratio: float = 0.66) -> Array:
        """The image at `sigma` less that at `ratio` × `sigma`."""
        return np.asarray(self.gaussian(sigma) - self.gaussian(ratio * sigma))

    def gradient(self, sigma: float) -> Array:
        return np.stack(self.derivatives(sigma, [(axis,) for axis in range(self.image.ndim)]))

    def gradient_magnitude(self, sigma: float) -> Array:
        gradient = self.gradient(sigma)
        return np.asarray(np.sqrt(np.einsum("i...,i...->...", gradient, gradient)))

    def laplacian(self, sigma: float) -> Array:
        diagonal = [(axis, axis) for axis in range(self.image.ndim)]
        return np.asarray(functools.reduce(np.add, self.derivatives(sigma, diagonal)))

    def hessian(self, sigma: float) -> Array:
        """The upper triangle, row by row."""
        return np.stack(self.derivatives(sigma, self._upper_triangle()))

    def hessian_eigenvalues(self, sigma: float) -> Array:
        return symmetric_eigenvalues(self.hessian(sigma))

    def structure_tensor(self, inner: float, outer: float) -> Array:
        """The upper triangle of the gradient's outer product at `inner`, averaged over `outer`."""
        gradient = self.gradient(inner)
        products = (gradient[a] * gradient[b] for a, b in self._upper_triangle())
        return np.stack([FilterBank(each, self.spacing).gaussian(outer) for each in products])

    def structure_tensor_eigenvalues(self, inner: float, outer: float) -> Array:
        return symmetric_eigenvalues(self.structure_tensor(inner, outer))

    def local_minimum(self) -> Array:
        """The least value within three voxels along each axis."""
        return erosion(self.image, [1] * self.image.ndim)

    def local_maximum(self) -> Array:
        """The greatest value within three voxels along each axis."""
        return dilation(self.image, [1] * self.image.ndim)

    def _upper_triangle(self) -> list[tuple[int, int]]:
        return list(combinations_with_replacement(range(self.image.ndim), 2))
