"""What a slice does apart from heat: noise, drift of the field, and sudden motion."""

import attrs
import numpy as np

from claret import Array
from claret_thermometry.detection.filters import binned, smooth

NOISE_FLOOR_C = 0.25
"""Exported maps are rounded or clipped, so that most pixels may never change."""
_NO_SIGNAL = 1e6
_SAMPLES = 5000


@attrs.frozen(eq=False)
class Nuisance:
    """Of one slice."""

    rise: Array
    """(time, x, y), less the drift and each pixel's mean."""
    drift: Array
    variance: Array
    usual_variance: float
    """That of quiet tissue."""
    motion: Array
    """(time, n) orthonormal courses, free of a constant, of creep and of sudden movements."""


def separate(frames: Array, times_s: Array, pixel_mm: tuple[float, float], heat: Array) -> Nuisance:
    """`frames` is (time, x, y), and `heat` holds courses in time that must not count as noise."""
    void = ~np.isfinite(frames.sum(axis=0))
    rise = np.where(void, np.float32(0), frames) if void.any() else frames
    rise = rise - rise[0]
    varies = rise.any(axis=0)
    stride = max(int(np.sqrt(void.size / _SAMPLES)), 1)
    sample = np.s_[stride // 2 :: stride, stride // 2 :: stride]
    drift = _drift(rise, varies, ~void, sample, pixel_mm)
    rise -= drift
    rise -= rise.mean(axis=0)

    steps = [np.arange(len(rise)) > k for k in _movements(rise)]
    slow = np.linalg.qr(np.column_stack([np.ones(len(rise)), times_s, *steps]))[0]
    variance = _noise(rise, slow, heat)
    quiet = variance[sample][varies[sample]]
    usual = np.median(quiet[quiet <= 3 * np.quantile(quiet, 0.1)]) if quiet.size else 0
    usual = max(float(usual), NOISE_FLOOR_C**2)
    variance = np.where(variance > 1.6 * usual, variance, np.float32(usual))
    variance[void] = _NO_SIGNAL
    return Nuisance(rise, drift, variance, usual, slow[:, 1:])


def _drift(
    rise: Array,
    varies: Array,
    valid: Array,
    sample: tuple[slice, ...],
    pixel_mm: tuple[float, float],
) -> Array:
    """A polynomial per frame through the quietest pixels, stiffer for a smaller piece of tissue."""
    usable = varies if varies.mean() > 0.1 else valid  # else only the heat may have changed
    x, y = (np.linspace(-1, 1, n, dtype=np.float32) for n in varies.shape)
    terms = np.stack(
        np.broadcast_arrays(x[:, None] ** 0, x[:, None], y, x[:, None] ** 2, x[:, None] * y, y**2)
    )
    values, design = (a[:, *sample][:, usable[sample]].T.astype(float) for a in (rise, terms))
    if len(values) < 20:
        return np.zeros_like(rise)
    roughness = np.diff(values, 2, axis=1).var(axis=1) + NOISE_FLOOR_C**2
    tissue = roughness < 6 * np.quantile(roughness, 0.15)
    values, design = values[tissue], design[tissue]
    extent_mm = np.sqrt(tissue.mean() * usable.sum() * np.prod(pixel_mm))
    count = 6 if extent_mm > 100 else 3 if extent_mm > 50 else 1
    design, fitted = design[:, :count], np.median(values, axis=0)
    for _ in range(3):
        misfit = (values - fitted).var(axis=1)
        weighted = design.T * (misfit <= 1.5 * np.median(misfit))
        coefficients = np.linalg.lstsq(weighted @ design, weighted @ values)[0]
        fitted = design @ coefficients
    return np.tensordot(coefficients.T.astype(np.float32), terms[:count] * varies, 1)


def _movements(rise: Array) -> list[int]:
    """The frames after which far more places jump than after the others."""
    if len(rise) < 6:
        return []
    jumps = np.diff(binned(rise).reshape(len(rise), -1) / 4, axis=0)
    jumps = np.square(jumps - jumps.mean(axis=0))
    total = jumps.sum(axis=0)
    usual = max(np.quantile(total[::7], 0.15) / len(jumps), NOISE_FLOOR_C**2)
    others = (total - jumps) / (len(jumps) - 1)
    counts = ((jumps > 12 * np.maximum(others, usual)) & (others < 5 * usual)).sum(axis=1)
    typical, most = np.median(counts), np.argsort(-counts)[: 1 + (len(rise) >= 20)]
    return [int(k) for k in most if counts[k] > typical + 3.5 * np.sqrt(typical) + 2]


def _noise(rise: Array, slow: Array, heat: Array) -> Array:
    """The variance that neither heat nor motion explains, over 3 × 3 pixels."""
    frames = len(rise)
    heat = heat - slow @ (slow.T @ heat)
    explained = np.column_stack([slow, np.linalg.svd(heat, full_matrices=False).U])
    used = min(slow.shape[1] + 3, max(frames - 3, frames // 2 + 1))
    rest = np.linalg.qr(explained[:, :used], "complete")[0][:, used:].astype(np.float32)
    residuals = np.tensordot(rest.T, rise, 1)
    own = np.einsum("txy,txy->xy", residuals, residuals) / len(residuals)
    third = np.full(2, 1 / 3, np.float32)
    return np.asarray(
        np.maximum(smooth(np.pad(own, 1, "edge")[None], third, third)[0, 1:-1, 1:-1], own / 3)
    )
