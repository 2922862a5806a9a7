"""Coil combination by the leading singular vector, after whitening the noise."""

import numpy as np

from claret import Array


def combine_coils(fids: Array) -> Array:
    """(…, time, coils) to (…, time), in each voxel with the weights that give the best SNR.

    The noise is judged from the last eighth of the signals. The result has the phase of the
    voxel's strongest coil, and the root of the summed squares of the coils' amplitudes.
    """
    *grid, points, coils = fids.shape
    rows = fids.reshape(-1, points, coils)
    rows = np.where(np.isfinite(rows), rows, 0)
    tail = rows[:, -max(points // 8, 2) :]
    noise = np.diff(tail, axis=1).reshape(-1, coils).astype(complex)  # less the water's tail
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
