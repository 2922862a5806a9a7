"""What a slice does apart from heat: noise, drift of the field, and sudden motion."""

import attrs
import numpy as np

from claret import Array
from claret_thermometry.detection.drift import NOISE_FLOOR_C, Drift, fit_drift, sampled
from claret_thermometry.detection.filters import binned, smooth
from claret_thermometry.series import Heating

_NO_SIGNAL = 1e6


@attrs.frozen(eq=False)
class Nuisance:
    """Of one slice."""

    rise: Array
    """(time, x, y), less the drift, wide heat and each pixel's mean."""
    drift: Drift
    variance: Array
    usual_variance: float
    """That of quiet tissue."""
    motion: Array
    """(time, n) orthonormal courses, free of a constant, of creep and of sudden movements."""

    @property
    def has_signal(self) -> Array:
        return self.variance < _NO_SIGNAL


def separate(
    frames: Array,
    times_s: Array,
    heating: Heating,
    pixel_mm: tuple[float, float],
    heat: Array,
    reference: Array | None,
) -> Nuisance:
    """`frames` is (time, x, y), and `heat` holds courses in time that must not count as noise."""
    void = ~np.isfinite(frames.sum(axis=0))
    rise = np.where(void, np.float32(0), frames) if void.any() else frames
    rise = rise - rise[0]
    varies = rise.any(axis=0)
    sample = sampled(void.shape)
    drift = fit_drift(rise, ~void, times_s, heating, pixel_mm, reference)
    rise -= drift.field
    if drift.wide_heat is not None:
        rise -= drift.wide_heat * varies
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
