"""Coil combination by the leading singular vector, after whitening the noise."""

import numpy as np

from claret import Array
from claret_mrsi.processing.tail import sound_points


def combine_coils(fids: Array) -> Array:
    """Combine the coils of each voxel with the weights that give the best SNR.

    Args:
        fids: (…, time, coils), complex.

    Returns:
        (…, time), with the phase of the voxel's strongest coil, and the root of the summed squares
        of the coils' amplitudes.
    """
    *grid, points, coils = fids.shape
    rows = fids.reshape(-1, points, coils)
    rows = np.where(np.isfinite(rows), rows, 0)
    noise = _noise(rows)
    covariance = noise.T @ noise.conj() / len(noise)
    ridge = (1e-3 if len(noise) > 10 * coils else 0.3) * np.trace(covariance).real / coils
    color = np.linalg.cholesky(covariance + (ridge or 1.0) * np.eye(coils))
    whiten = np.linalg.inv(color)
    combined = np.empty(rows.shape[:2], np.complex64)
    for row, signals in enumerate(rows):
        white = signals @ whiten.T
        early = white[: max(points // 4, 1)]
        direction = np.linalg.eigh(early.T @ early.conj())[1][:, -1]
        gains = color @ direction
        phase = np.exp(1j * np.angle(gains[np.abs(gains).argmax()]))
        combined[row] = white @ direction.conj() * np.linalg.norm(gains) * phase
    return combined.reshape(*grid, points)


def _noise(rows: Array) -> Array:
    """(samples, coils): the quieter frequencies of the signals' second half."""
    live = np.flatnonzero(rows.any(axis=(1, 2)))
    some = rows[live[:: len(live) // 256 + 1] if len(live) else [0]]
    points = sound_points(np.abs(some).sum(axis=2), np.arange(len(some)))
    tail = some[:, points // 2 : points]
    spectra = np.fft.fft(tail * np.hanning(tail.shape[1])[:, None], axis=1)
    power = (np.abs(spectra) ** 2).sum(axis=(0, 2))
    quiet = power <= 2 * np.median(power)
    return np.asarray(spectra[:, quiet]).reshape(-1, rows.shape[2])
