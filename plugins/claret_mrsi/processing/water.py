"""Water removal by HSVD (Pijnappel et al., J Magn Reson 97, 1992).

The signal is modeled as Σ aₖ zₖⁿ. The poles z follow from the leading left singular vectors of
its Hankel matrix, and the terms whose frequency lies in the water band are subtracted.
"""

import math

import numpy as np
from scipy import fft

from claret import Array
from claret.runtime import parallel_runs
from claret_mrsi.processing.hankel import leading_vectors
from claret_mrsi.processing.tail import sound_points
from claret_mrsi.scan import WATER_PPM, ppm_axis

WATER_BAND_PPM = (4.15, 5.15)
_WIDENING_PPM = (0.2, 0.35)
_POINTS_PER_BATCH = 56_000
"""A batch's Lanczos vectors stay under 32 MiB, past which glibc maps fresh pages each time."""
_INSTANT = -10.0
"""The log of a pole that is as good as zero, and stands for no component."""


def remove_water(
    fids: Array,
    dwell_s: float,
    frequency_mhz: float,
    band_ppm: tuple[float, float] = WATER_BAND_PPM,
    components: int = 15,
    exact: bool = True,
    widen: bool = False,
    trim: bool = False,
) -> Array:
    """Subtract the residual water.

    Args:
        fids: (…, time), complex.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.
        band_ppm: The components that are subtracted.
        components: How many are fitted.
        exact: If false, components that fit only noise may be left out, which is faster.
        widen: Give a wider band to a signal whose water is still high beside it.
        trim: Leave an end that is no measurement out of the fit, and return it as zero.

    Returns:
        (…, time). Signals that are zero or not finite come back as zero.
    """
    rows = fids.reshape(-1, fids.shape[-1])
    live = np.flatnonzero(np.isfinite(rows).all(axis=1) & rows.any(axis=1))
    low, high = sorted(band_ppm)
    points = sound_points(rows, live) if trim else rows.shape[1]
    cleaned = np.zeros(rows.shape, np.result_type(rows, np.complex64))

    def water(signals: Array, rates: Array, low: float, high: float) -> Array:
        ppm = WATER_PPM - rates.imag / (2 * np.pi * dwell_s * frequency_mhz)
        return _fitted(signals, rates, (low <= ppm) & (ppm <= high))

    def clean(batch: slice) -> None:
        signals = rows[live[batch], :points].astype(complex)
        vectors = leading_vectors(signals, min(components, points // 4), exact)
        rates = _rates(vectors, points)
        dry = signals - water(signals, rates, low, high)
        if widen and (wet := _towers_at(low, dry, dwell_s, frequency_mhz)).any():
            wider = low - _WIDENING_PPM[0], high + _WIDENING_PPM[1]
            dry[wet] = signals[wet] - water(signals[wet], rates[wet], *wider)
        cleaned[live[batch], :points] = dry

    live = np.intersect1d(live, np.flatnonzero(rows[:, :points].any(axis=1)))
    if len(live):
        parallel_runs(clean, len(live), _POINTS_PER_BATCH // points)
    return cleaned.reshape(fids.shape)


def _towers_at(edge_ppm: float, signals: Array, dwell_s: float, frequency_mhz: float) -> Array:
    """Which spectra are three times as high at the band's edge as among the metabolites."""
    sizes = np.abs(fft.fft(signals[:, : round(0.1 / dwell_s)]))
    ppm = ppm_axis(sizes.shape[1], dwell_s, frequency_mhz)
    edge, rest = (
        sizes[:, (low < ppm) & (ppm < high)].max(axis=1, initial=0)
        for low, high in ((edge_ppm - _WIDENING_PPM[0], edge_ppm + 0.15), (0, edge_ppm - 0.55))
    )
    return np.asarray(edge > 3 * rest)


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
