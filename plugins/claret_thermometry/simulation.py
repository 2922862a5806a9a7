"""Seeded scenes of a heated head, with the artifacts of MR thermometry and the true heat."""

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array
from claret_thermometry.bioheat import Tissue, temperature
from claret_thermometry.series import BODY_C, Heating, Series


@attrs.frozen(eq=False)
class SimulatedSeries:
    """One slice with its truth."""

    series: Series
    heating: Heating
    """As stated; the real one may be delayed."""
    tissue: Array
    true_rise_c: Array
    """Each pixel's highest."""
    spots: Array
    """(n, 4): x, y, peak rise and source width."""


def simulate_scene(
    seed: int = 0,
    spots: int = 4,
    size: int = 256,
    frames: int = 10,
    delay_s: float = 0,
    noise_c: float = 0.7,
    frame_s: float = 3.5,
    widths_mm: tuple[float, float] = (1, 5),
) -> SimulatedSeries:
    """A head with bone, vessels, drift, motion, and spots of 3 to 30 °C, in pixels of 1 mm.

    Args:
        seed: Of all that is random.
        spots: How many.
        size: Pixels along x and y.
        frames: How many. Heating is stated from the second frame to the seventh.
        delay_s: How much later it really is.
        noise_c: The deviation of a reading in tissue.
        frame_s: Seconds between frames; 240 makes a hyperthermia of 20 minutes.
        widths_mm: The range of the sources' deviations.

    Returns:
        The series with its truth.
    """
    rng, times = np.random.default_rng(seed), np.arange(frames) * frame_s
    heating, artifact_times = Heating(frame_s, 6 * frame_s), np.arange(frames) * 3.5
    x, y = np.mgrid[:size, :size].astype(float)
    radius = np.hypot(*((a - size / 2) / (size * rng.uniform(0.27, 0.36)) for a in (x, y)))
    radius += 0.015 * _smooth_field(rng, size, 14)
    tissue, bone, scalp = (
        radius < 1,
        (radius >= 1) & (radius < 1.08),
        (radius >= 1.08) & (radius < 1.14),
    )
    inside = np.argwhere(tissue)

    heat, listed = np.zeros((frames, size, size)), []
    kind = Tissue(rng.uniform(0.11, 0.16), rng.uniform(0, 0.02))
    for _ in range(spots):
        center = rng.choice(inside) + rng.uniform(-0.49, 0.49, 2)
        peak, width = np.exp(rng.uniform(np.log(3), np.log(30))), rng.uniform(*widths_mm)
        stretch = rng.uniform(0.8, 1.25)
        distance = np.hypot((x - center[0]) * stretch, (y - center[1]) / stretch).round(1)
        rise = temperature(
            distance.clip(0, 8 * widths_mm[1]), times, heating.delayed(delay_s), kind, width
        )
        heat += rise * (peak / rise.max()) * (tissue | bone)
        listed.append([*center, peak, width])

    gain = 1 + 0.1 * _smooth_field(rng, size, 40)
    noise = noise_c * gain * np.select([tissue, bone, scalp], [1, rng.uniform(4, 12), 2], 35)
    celsius = BODY_C + heat + noise * rng.normal(size=heat.shape)
    celsius += _drift(rng, artifact_times, x / size - 0.5, y / size - 0.5) + _motion(
        rng, artifact_times, radius, inside
    )
    celsius += _vessels(rng, times, x, y, inside)
    magnitude = np.select(
        [tissue, bone, scalp], [1 + 0.08 * _smooth_field(rng, size, 3), 0.12, 0.6], 0.02
    )
    series = Series(
        np.moveaxis(celsius, 0, -1)[:, :, None].astype(np.float32),
        times,
        np.eye(4),
        magnitude[..., None],
    )
    return SimulatedSeries(series, heating, tissue, heat.max(axis=0), np.reshape(listed, (-1, 4)))


def _smooth_field(rng: Generator, size: int, scale: float) -> Array:
    spectrum = ndimage.fourier_gaussian(np.fft.fft2(rng.normal(size=(size, size))), scale)
    field = np.fft.ifft2(spectrum).real
    return np.asarray((field - field.mean()) / field.std())


def _drift(rng: Generator, times: Array, x: Array, y: Array) -> Array:
    """A field that grows steadily, and one that breathes."""
    terms = np.stack([x**0, 2 * x, 2 * y, 3 * x * y])
    steady, breathing = (np.tensordot(rng.normal(size=4), terms, 1) for _ in range(2))
    breath = 0.4 * np.sin(times * rng.uniform(1, 2) + rng.uniform(0, 7))
    return np.asarray(np.multiply.outer(times / 30, steady) + np.multiply.outer(breath, breathing))


def _motion(rng: Generator, times: Array, radius: Array, inside: Array) -> Array:
    """Creep and a jolt shift a field map that is steep at the skull and around a few inclusions."""
    field = (
        14 * np.exp(-np.abs(radius - 1) / 0.035) * (1 + 0.4 * _smooth_field(rng, len(radius), 8))
    )
    points = np.zeros(radius.shape)
    points[*rng.choice(inside, 4).T] = rng.normal(0, 500, 4)
    gradient = np.gradient(field + ndimage.gaussian_filter(points, 2.5))
    creep, jolt = (np.tensordot(rng.normal(0, scale, 2), gradient, 1) for scale in (1, 1.2))
    after = np.arange(len(times)) >= rng.integers(1, len(times))
    return np.asarray(
        np.multiply.outer(times / 30, creep) + np.multiply.outer(after * (rng.random() < 0.7), jolt)
    )


def _vessels(rng: Generator, times: Array, x: Array, y: Array, inside: Array) -> Array:
    """Each frame catches the pulse at a random phase. Ghosts repeat it along y."""
    total = np.zeros((len(times), *x.shape))
    for cx, cy in rng.choice(inside, 5):
        width, height, gap = rng.uniform(0.8, 2), rng.uniform(3, 10), rng.uniform(15, 45)
        for order in range(-2, 3):
            shape = np.exp(-((x - cx) ** 2 + (y - cy - order * gap) ** 2) / (2 * width**2))
            pulse = np.sin(rng.uniform(0, 2 * np.pi, len(times)))
            total += np.multiply.outer(pulse * height * 0.5 ** abs(order), shape)
    return total
