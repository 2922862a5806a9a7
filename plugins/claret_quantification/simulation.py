"""Long-echo brain grids with known amplitudes, and the oracle that knows all else."""

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array
from claret_mrsi import WATER_PPM, Scan

_PPM = np.array([3.21, 3.03, 2.01])
_HEALTHY, _TUMOR = np.array([0.55, 0.6, 1.0]), np.array([1.2, 0.45, 0.3])


@attrs.frozen(eq=False)
class SimulatedGrid:
    """A scan with its truth.

    Attributes:
        scan: The spectra.
        amplitudes: (x, y, z, 3), of Cho, Cr and NAA.
        shift_hz: (x, y, z), each voxel's offset.
    """

    scan: Scan
    amplitudes: Array
    oracle: Array
    """Least squares with the true frequencies, dampings and phase, and no water or lipids."""
    shift_hz: Array
    lipid: Array
    """(x, y, z): whether the voxel has a lipid artifact."""


def simulate_grid(
    grid: tuple[int, int, int] = (16, 16, 1),
    snr: float = 5,
    seed: int | Generator = 0,
    points: int = 512,
    dwell_s: float = 1e-3,
    frequency_mhz: float = 123.2,
    artifacts: bool = True,
    roughness: float = 0.0,
) -> SimulatedGrid:
    """A grid with a sharp lesion, offsets of up to ±25 Hz, and smooth widths and phases.

    Args:
        grid: The voxels along x, y and z.
        snr: The height of healthy NAA over the deviation of the real spectrum's noise.
        seed: Sets all that is random.
        points: The length of each signal.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.
        artifacts: Whether to add water, and lipids in a sixth of the voxels.
        roughness: 1 adds, in each voxel, 3 Hz of shift, 1 radian of phase and 15% of each width
            at random.

    Returns:
        The scan with its truth.
    """
    rng, time = np.random.default_rng(seed), np.arange(points) * dwell_s

    def smooth() -> Array:
        field = ndimage.gaussian_filter(rng.normal(size=grid), np.multiply(grid, 0.25))
        field -= field.mean()
        return np.asarray(field / (np.abs(field).max() or 1))[..., None]

    def rough(size: float, count: int = 1) -> Array:
        return roughness * rng.normal(0, size, (*grid, count))

    def lines(ppm: Array, width_hz: Array, phase: Array) -> Array:
        rates = 2j * np.pi * ((WATER_PPM - ppm) * frequency_mhz + shift) - np.pi * width_hz
        exponent = 1j * phase[..., None] + rates[..., None] * time - (blur * time) ** 2
        return np.asarray(np.exp(exponent.astype(np.complex64)))

    def uniform(low: float, high: float) -> Array:
        return rng.uniform(low, high, (*grid, 1))

    shift = (rng.uniform(-15, 15) + 10 * smooth() + rough(3)).clip(-25, 25)
    blur = 1.887 * rng.uniform(0, 4) * (1 + 0.3 * smooth()[..., None])
    widths = (rng.uniform(4, 7) + rng.uniform(-0.7, 0.7, 3)) * (1 + 0.25 * smooth())
    phase = rng.uniform(0, 2 * np.pi) + 0.8 * smooth() + rough(1)
    peaks = lines(_PPM + rng.normal(0, 0.004, 3), widths * np.exp(rough(0.15, 3)), phase)
    places = (np.moveaxis(np.indices(grid), 0, -1) + 0.5) / grid
    lesion = np.linalg.norm((places - rng.uniform(0.3, 0.7, 3))[..., :2], axis=-1) < 0.2
    amplitudes = np.where(lesion[..., None], _TUMOR, _HEALTHY) * rng.lognormal(0, 0.1, (*grid, 3))
    noise = np.abs(peaks[..., 2, :]).sum(axis=-1).mean() / (snr * np.sqrt(points))
    fids = noise * rng.standard_normal((*grid, 2 * points)).view(complex)
    fids += np.einsum("...m,...mt->...t", amplitudes, peaks)
    gram, moments = peaks.conj() @ peaks.mT, peaks.conj() @ fids[..., None]
    oracle = np.linalg.solve(gram.real, moments.real)[..., 0]
    lipid = artifacts * (uniform(0, 1) < 1 / 6)
    if artifacts:
        for width in (5, 15):
            water = lines(uniform(4.55, 4.75), width * uniform(0.8, 1.2), uniform(0, 7))
            fids += uniform(5, 30) * water[..., 0, :]
        fat = lines(uniform(-0.1, 0.35) + np.array([1.3, 0.9]), uniform(15, 50), uniform(0, 7))
        fids += lipid * uniform(3, 30) * (np.array([1, 0.15]) @ fat)
    scan = Scan(fids.astype(np.complex64), dwell_s, frequency_mhz, echo_time_ms=135.0)
    return SimulatedGrid(scan, amplitudes, oracle, shift[..., 0], lipid[..., 0])
