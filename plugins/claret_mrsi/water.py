"""Water removal by HSVD (Pijnappel et al., J Magn Reson 97, 1992).

The signal is modeled as Σ aₖ zₖⁿ. The poles z follow from the leading left singular vectors of
its Hankel matrix, and the terms whose frequency lies in the water band are subtracted.
"""

import math

import numpy as np
from numpy.random import Generator

from claret import Array
from claret.runtime import parallel_stream
from claret_mrsi.hankel import leading_vectors
from claret_mrsi.scan import WATER_PPM

WATER_BAND_PPM = (4.15, 5.15)
_POINTS_PER_BATCH = 2**15
_INSTANT = -10.0
"""The log of a pole that is as good as zero, and stands for no component."""


def remove_water(
    fids: Array,
    dwell_s: float,
    frequency_mhz: float,
    band_ppm: tuple[float, float] = WATER_BAND_PPM,
    components: int = 15,
    exact: bool = True,
) -> Array:
    """(…, time) signals less their water. Those that are zero or not finite come back as zero.

    Without `exact`, components that fit only noise may be left out, which is three times faster.
    """
    rows = fids.reshape(-1, fids.shape[-1])
    live = np.flatnonzero(np.isfinite(rows).all(axis=1) & rows.any(axis=1))
    size = max(_POINTS_PER_BATCH // rows.shape[1], 1)
    batches = {start: live[start : start + size] for start in range(0, len(live), size)}
    low, high = sorted((WATER_PPM - ppm) * frequency_mhz * dwell_s for ppm in band_ppm)
    shared = rows, low, high, min(components, rows.shape[1] // 4), exact
    cleaned = np.zeros(rows.shape, np.result_type(rows, np.complex64))
    for start, result in parallel_stream(_clean, batches, shared):
        cleaned[batches[start]] = result
    return cleaned.reshape(fids.shape)


def _clean(batch: Array, shared: tuple[Array, float, float, int, bool], rng: Generator) -> Array:
    rows, low, high, components, exact = shared
    signals = rows[batch].astype(complex)
    rates = _rates(leading_vectors(signals, components, exact), signals.shape[1])
    cycles = rates.imag / (2 * np.pi)
    return np.asarray(signals - _fitted(signals, rates, (low <= cycles) & (cycles <= high)))


def _rates(vectors: Array, points: int) -> Array:
    """log z. The poles are the eigenvalues of the matrix that moves the vectors on by one point."""
    early = vectors[:, :, :-1].conj()
    gram = early @ vectors[:, :, :-1].mT + 1e-13 * np.eye(vectors.shape[1])
    poles = np.linalg.eigvals(np.linalg.solve(gram, early @ vectors[:, :, 1:].mT))
    growth = np.clip(np.log(np.abs(poles) + 1e-300), _INSTANT, 200 / points)
    return np.asarray(growth + 1j * np.angle(poles))


def _fitted(signals: Array, rates: Array, wanted: Array) -> Array:
    """The sum of the wanted terms, with all amplitudes fitted by least squares.

    With n = i·w + j, zⁿ = (z^w)ⁱ zʲ: two small tables stand for the Vandermonde matrix, and its
    Gram matrix is a geometric sum.
    """
    count, points = signals.shape
    width = math.isqrt(points - 1) + 1
    fine, coarse = (_powers(np.exp(rates * step), width) for step in (1, width))
    sums = rates.conj()[:, :, None] + rates[:, None, :] - 1e-100
    gram = np.expm1(points * sums) / np.expm1(sums)
    scale = np.einsum("bkk->bk", gram).real[:, :, None] ** -0.5
    folded = np.pad(signals, [(0, 0), (0, width**2 - points)]).reshape(count, width, width)
    moments = (coarse.conj() @ folded * fine.conj()).sum(axis=2, keepdims=True)
    scale *= (rates.real > _INSTANT)[:, :, None]
    balanced = scale * gram * scale.mT + 1e-13 * np.eye(rates.shape[1])
    amplitudes = scale * np.linalg.solve(balanced, scale * moments) * wanted[:, :, None]
    return np.asarray((amplitudes * coarse).mT @ fine).reshape(count, -1)[:, :points]


def _powers(bases: Array, count: int) -> Array:
    return np.vander(bases.ravel(), count, increasing=True).reshape(*bases.shape, count)
