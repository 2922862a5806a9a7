"""Simulated OCT of vessels in tissue, with speckle, attenuation, tails, bulk phase and motion."""

from typing import Any, Literal

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array

NOISE_LEVELS = (0.01, 0.06, 0.15, 0.3)
"""Four degrees of motion: the correlation that still tissue loses from repeat to repeat."""


@attrs.frozen
class Optics:
    """The scanner and the tissue. Lengths are in pixels.

    Attributes:
        snr_db: Of the tissue at its surface.
        layering: How much the layers differ in brightness.
        radii: The least and the greatest of the vessels.
        blood_brightness: Relative to the tissue's.
        blood_decorrelation: The share of blood's speckle that is renewed between repeats.
        doppler_rad: The phase that blood gains between repeats.
        tail_length: Over which a tail fades.
        shadow: How much a vessel dims what lies below it.
        blurred_walls: Whether the point spread function blurs the vessels' walls.
        bulk_phase_rad: The deviation of each A-line's phase between repeats.
        blurred_noise: Whether the noise has the speckle's grain.
        scale: A factor on all values.
    """

    speckle: tuple[float, float] = (0.8, 0.8)
    """The deviation of the point spread function along z and x."""
    snr_db: float = 30
    deep_snr_db: float = 13
    """At the deepest vessel."""
    surface: float = 0.12
    """The share of the depth that is air."""
    layering: float = 0.25
    radii: tuple[float, float] = (2, 6)
    aspect: float = 1
    """A vessel's height over its width."""
    blood_brightness: float = 0.9
    blood_decorrelation: float = 0.85
    doppler_rad: float = 0
    tail: float = 0.35
    """The decorrelation just below a vessel, as a share of the vessel's."""
    tail_length: float = 18
    shadow: float = 0.1
    blurred_walls: bool = True
    bulk_phase_rad: float = 1.5
    motion_noise: float = 0
    """How much motion also raises the noise floor."""
    phase_jitter: bool = False
    """Motion turns each pixel's phase, rather than renewing a part of its speckle."""
    blurred_noise: bool = False
    scale: float = 1

    @classmethod
    def random(cls, rng: Generator) -> "Optics":
        """One of a wide range of scanners and tissues."""
        draw, snr_db, smallest = rng.uniform, rng.uniform(16, 45), rng.uniform(1, 4)
        speckle = draw(0, 1.5)
        return cls(
            speckle=(speckle * draw(0.7, 1.3), speckle * draw(0.7, 1.3)),
            snr_db=snr_db,
            deep_snr_db=max(snr_db - draw(3, 28), draw(4, 12)),
            surface=draw(0.03, 0.25) * (draw() < 0.8),
            layering=draw(0, 0.5) * (draw() < 0.6),
            radii=(smallest, smallest * draw(1.3, 4)),
            aspect=float(np.exp(rng.normal(0, 0.25))),
            blood_brightness=float(np.exp(draw(-0.8, 0.5))),
            blood_decorrelation=min(draw(0.3, 1.4), 1),
            doppler_rad=draw(0, 1.5) * (draw() < 0.2),
            tail=draw(0, 0.7),
            tail_length=float(np.exp(draw(1.5, 4.2))),
            shadow=draw(0, 0.5) * (draw() < 0.5),
            blurred_walls=bool(draw() < 0.5),
            bulk_phase_rad=draw(0, 3),
            motion_noise=draw(0, 20) * (draw() < 0.3),
            phase_jitter=bool(draw() < 0.25),
            blurred_noise=bool(draw() < 0.3),
            scale=10 ** draw(-3, 4),
        )


@attrs.frozen(eq=False)
class Vessel:
    """A tube around (n, 3) points of position, z and x."""

    points: Array
    radius: float
    speed: float

    def section(self, position: int, shape: tuple[int, int], aspect: float) -> Array:
        """Which pixels of a B-frame lie inside."""
        near = self.points[np.abs(self.points[:, 0] - position) < self.radius]
        if not len(near):
            return np.zeros(shape, bool)
        across = (near[:, :1] - position) ** 2 + (near[:, 2:] - np.arange(shape[1])) ** 2
        down = (np.arange(shape[0])[:, None] - near[across.argmin(axis=0), 1]) / aspect
        return np.asarray(across.min(axis=0) + down**2 < self.radius**2)


@attrs.frozen(eq=False)
class Scene:
    """A piece of tissue that can be scanned with any motion.

    Attributes:
        optics: The scanner and the tissue.
        vessels: Their center lines and radii.
        seed: Of the speckle and the noise.
    """

    shape: tuple[int, int, int]
    """Positions, z and x."""
    optics: Optics
    vessels: list[Vessel]
    amplitude: Array
    """(z, x), in units of the noise."""
    seed: int

    @classmethod
    def random(
        cls,
        shape: tuple[int, int, int] = (96, 128, 128),
        optics: Optics | None = None,
        vessels: int = 9,
        seed: int = 0,
    ) -> "Scene":
        """Winding vessels under a wavy surface."""
        optics, rng = optics or Optics(), np.random.default_rng(seed)
        _, depth, width = shape
        top = optics.surface * depth
        wave = np.sin(np.arange(width) / width * rng.uniform(1, 7) + rng.uniform(0, 7))
        below = np.arange(depth)[:, None] - top * (1 + rng.uniform(0, 0.4) * wave)
        reach = top * 1.4 + optics.radii[1], rng.uniform(0.6, 0.9) * depth
        snr_db = optics.snr_db + (optics.deep_snr_db - optics.snr_db) * below / (reach[1] - top)
        layers = np.repeat(rng.normal(0, optics.layering, depth), rng.integers(5, 40, depth))
        amplitude = 10 ** (snr_db / 20) * np.exp(layers[below.clip(0).astype(int)]) * (below >= 0)
        tubes = [_winding_vessel(shape, reach, optics, rng) for _ in range(vessels)]
        return cls(shape, optics, tubes, amplitude.astype(np.float32), seed)

    def frame(self, position: int, motion: Any = 0.01, repeats: int = 5) -> tuple[Array, Array]:
        """Complex (repeat, z, x) and the true mask. `motion` is one value or one per A-line."""
        optics, rng = self.optics, np.random.default_rng([self.seed, position])
        blood = np.zeros(self.shape[1:], np.float32)
        for vessel in self.vessels:
            inside = vessel.section(position, self.shape[1:], optics.aspect)
            blood[inside] = optics.blood_decorrelation * vessel.speed
        truth, moving = blood > 0, blood.copy()
        fading = np.float32(np.exp(-1 / optics.tail_length))
        for z in range(1, len(blood)):
            above = np.where(truth[z - 1], optics.tail * blood[z - 1], fading * moving[z - 1])
            moving[z] = np.where(truth[z], blood[z], above)
        shade = np.exp(-optics.shadow * np.cumsum(truth, axis=0, dtype=np.float32) / 10)
        amplitude = self.amplitude * shade * np.where(truth, optics.blood_brightness, 1)
        kept = ((1 - moving) * (1 if optics.phase_jitter else 1 - motion)).astype(np.float32)
        turn = np.exp(1j * optics.doppler_rad * truth).astype(np.complex64)

        field = _white((repeats, *blood.shape), rng)
        field = field if optics.blurred_walls else _blur(field, optics.speckle)
        for repeat in range(1, repeats):
            field[repeat] = kept * turn * field[repeat - 1] + np.sqrt(1 - kept**2) * field[repeat]
        field *= amplitude
        field = _blur(field, optics.speckle) if optics.blurred_walls else field
        if optics.phase_jitter:
            field *= np.exp(1j * np.sqrt(-np.log1p(-motion)) * rng.normal(size=field.shape))
        noise = _white(field.shape, rng)
        noise = _blur(noise, optics.speckle) if optics.blurred_noise else noise
        field += noise * np.sqrt(1 + optics.motion_noise * motion)
        drift = np.cumsum(rng.normal(0, 0.1, (repeats, 1, blood.shape[1])), axis=2)
        phase = optics.bulk_phase_rad * (rng.normal(size=(repeats, 1, 1)) + drift)
        return field * (optics.scale * np.exp(1j * phase)).astype(np.complex64), truth

    def scan(self, motion: Array | None = None, repeats: int = 5) -> tuple[Array, Array]:
        """Complex (position, repeat, z, x) and the true mask. `motion` has a row per position."""
        motion = np.full(self.shape[0], NOISE_LEVELS[0]) if motion is None else motion
        frames = [self.frame(position, each, repeats) for position, each in enumerate(motion)]
        return np.stack([field for field, _ in frames]), np.stack([truth for _, truth in frames])

    def motion(self, kind: Literal["levels", "periodic", "irregular"]) -> Array:
        """(position, x): a quarter at each noise level, a heartbeat, or jerks of any width."""
        positions, _, width = self.shape
        rng, (least, *_, most) = np.random.default_rng(self.seed), NOISE_LEVELS
        motion = np.full((positions, width), least)
        if kind == "levels":
            motion[:] = np.take(NOISE_LEVELS, 4 * np.arange(positions) // positions)[:, None]
        elif kind == "periodic":
            beat = np.cos(np.pi * np.arange(positions) / rng.uniform(12, 30)) ** 16
            motion += (most - least) * beat[:, None]
        else:
            for start in rng.integers(positions, size=positions // 10):
                left, right = np.sort(rng.integers(-width // 2, 3 * width // 2, 2)).clip(0)
                motion[start : start + rng.integers(1, 4), left:right] = rng.uniform(0.1, most)
        return motion


def _winding_vessel(
    shape: tuple[int, int, int], reach: tuple[float, float], optics: Optics, rng: Generator
) -> Vessel:
    steps = 2 * max(shape[0], shape[2])
    bends = ndimage.gaussian_filter1d(rng.normal(0, 0.09, steps), 8).cumsum()
    heading = rng.normal(0, 0.7) + bends - bends[steps // 2]
    climb = np.full(steps, rng.normal(0, 0.08))
    points = np.column_stack([np.cos(heading), climb, np.sin(heading)]).cumsum(axis=0)
    points += rng.uniform((0, min(reach), 0), (shape[0], max(reach), shape[2])) - points[steps // 2]
    points[:, 1] = points[:, 1].clip(*reach)
    return Vessel(points, float(np.exp(rng.uniform(*np.log(optics.radii)))), rng.uniform(0.8, 1))


def _white(shape: tuple[int, ...], rng: Generator) -> Array:
    """Circular Gaussian noise of unit power."""
    parts = rng.standard_normal((*shape, 2), np.float32)
    return np.asarray(parts.view(np.complex64)[..., 0] * 0.5**0.5)


def _blur(field: Array, deviations: tuple[float, float]) -> Array:
    """The point spread function, which keeps the power of white noise."""
    for axis, deviation in enumerate(deviations, 1):
        taps = np.exp(-0.5 * (np.arange(-4, 5) / max(deviation, 0.01)) ** 2)
        field = ndimage.correlate1d(field, taps / np.linalg.norm(taps), axis, mode="wrap")
    return field
