"""A dividing embryo under a light sheet, with the six difficulties of the thesis's figure 4.1.

Nuclei differ in brightness and have texture, stripes cross the illumination, speckles lie near
the nuclei, dye leaks into the cytoplasm, and neighbors touch.
"""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from claret import Array
from claret.imaging import FilterBank


@attrs.frozen(eq=False)
class SimulatedFrame:
    """One time point. Nucleus i has the label i + 1."""

    image: Array
    """Photon counts along [z,] y, x."""
    labels: Array
    """The truth, of the same shape."""
    centers: Array
    """(nuclei, axes), in the spacing's unit."""
    parents: Array
    """Each nucleus's index in the frame before; -1 in the first."""


def simulate(
    shape: Sequence[int] = (32, 128, 128),
    nuclei: int = 40,
    frames: int = 1,
    *,
    spacing: Sequence[float] | None = None,
    radius: float = 7,
    division: float = 0.03,
    seed: int = 0,
) -> Iterator[SimulatedFrame]:
    """Simulate a movie of dividing nuclei, with its truth.

    Args:
        shape: Of a frame, along [z,] y, x.
        nuclei: How many the first frame has.
        frames: How many frames to yield.
        spacing: The voxel size along [z,] y, x.
        radius: The typical one, in the spacing's unit.
        division: The chance per nucleus and frame.
        seed: Of the random numbers.

    Yields:
        The frames in their order.
    """
    rng = np.random.default_rng(seed)
    steps = np.ones(len(shape)) if spacing is None else np.array(spacing, float)
    room = np.multiply(shape, steps)
    centers = rng.uniform(radius, room - radius, (nuclei, len(shape)))
    axes = radius * rng.lognormal(0, 0.1, centers.shape) * rng.lognormal(0, 0.07, (nuclei, 1))
    full, brightness = axes.copy(), rng.lognormal(0, 0.4, nuclei)
    parents = np.full(nuclei, -1)
    for _ in range(frames):
        centers = _pushed_apart(centers, axes.mean(axis=1), room)
        image, labels = _render(centers, axes, brightness, tuple(shape), steps, radius, rng)
        yield SimulatedFrame(image, labels, centers, parents)
        divides = (rng.random(len(centers)) < division) & (axes[:, 0] > 0.95 * full[:, 0])
        parents = np.concatenate([np.arange(len(centers)), np.flatnonzero(divides)])
        apart = rng.normal(size=centers.shape) * divides[:, None]
        apart *= radius / np.maximum(np.linalg.norm(apart, axis=1, keepdims=True), 1e-9)
        centers = np.vstack([centers + apart, (centers - apart)[divides]])
        flow = 0.2 * radius * np.sin(np.roll(centers / room, 1, axis=1) * 2 * np.pi)
        centers += flow + rng.normal(0, 0.1 * radius, centers.shape)
        axes = np.where(divides[:, None], 0.8 * axes, np.minimum(1.03 * axes, full))[parents]
        full, brightness = full[parents], brightness[parents] * rng.lognormal(0, 0.04, len(axes))


def _pushed_apart(centers: Array, radii: Array, room: Array) -> Array:
    for _ in range(30):
        one, other = KDTree(centers).query_pairs(2 * radii.max(), output_type="ndarray").T
        offset = centers[one] - centers[other]
        distance = np.maximum(np.linalg.norm(offset, axis=1), 1e-9)
        push = offset * (np.maximum(radii[one] + radii[other] - distance, 0) / distance)[:, None]
        np.add.at(centers, one, push / 2)
        np.add.at(centers, other, -push / 2)
        centers = np.clip(centers, radii[:, None], room - radii[:, None])
    return centers


def _render(
    centers: Array,
    axes: Array,
    brightness: Array,
    shape: tuple[int, ...],
    steps: Array,
    radius: float,
    rng: Generator,
) -> tuple[Array, Array]:
    def grain(size: tuple[int, ...], sigma: float) -> Array:
        white = rng.standard_normal(size, np.float32)
        field = FilterBank.of(white, steps.tolist()).gaussian(sigma * radius)
        return np.asarray(field / field.std())

    labels, nearest = np.zeros(shape, np.int32), np.ones(shape, np.float32)
    for label, (center, semiaxes) in enumerate(zip(centers, axes, strict=True), 1):
        box, squares = _ellipsoid(center, semiaxes, shape, steps)
        labels[box][squares < nearest[box]] = label
        nearest[box] = np.minimum(nearest[box], squares)
    dye = np.append(0, brightness).astype(np.float32)[labels] * (1 - 0.25 * nearest**2)
    dye *= np.maximum(1 + 0.2 * grain(shape, 0.15), 0.2)
    dye += 0.04 + 0.4 * FilterBank.of(dye, steps.tolist()).gaussian(1.5 * radius)
    for center in centers[rng.random(len(centers)) < 0.3]:
        place = center + rng.normal(0, 1.5 * radius, len(shape))
        box, squares = _ellipsoid(place, np.full(len(shape), 0.22 * radius), shape, steps)
        dye[box] += rng.uniform(1.5, 4) * (squares < 1)
    dye *= np.exp(0.12 * grain((*shape[:-1], 1), 0.4))
    dye *= np.linspace(1.2, 0.7, shape[-1], dtype=np.float32)
    photons = 60 * FilterBank.of(dye, steps.tolist()).gaussian(0.1 * radius)
    noise = np.sqrt(photons + 9) * rng.standard_normal(shape, np.float32)
    return np.rint(100 + photons + noise).astype(np.uint16), labels


def _ellipsoid(
    center: Array, semiaxes: Array, shape: tuple[int, ...], steps: Array
) -> tuple[tuple[slice, ...], Array]:
    """Its box, and in that the squared distance from its center, which is 1 on its surface."""
    ends = np.clip([(center - semiaxes) / steps, (center + semiaxes) / steps + 1], 0, shape)
    box = tuple(slice(int(low), int(high)) for low, high in ends.T)
    parts = zip(np.ogrid[box], steps, center, semiaxes, strict=True)
    return box, np.asarray(sum(((i * step - at) / half) ** 2 for i, step, at, half in parts))
