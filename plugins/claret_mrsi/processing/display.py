"""Spectra as a spectroscopist reads them: without water, aligned, and phased to absorption."""

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi.processing.alignment import BRAIN_PEAKS_PPM, align
from claret_mrsi.processing.water import remove_water
from claret_mrsi.scan import WATER_PPM, Scan, ppm_axis

PEAK_NAMES = {
    "brain": {"Cho": 3.21, "Cr": 3.03, "NAA": 2.01, "Lip, Lac": 1.3},
    "prostate": {"Cho": 3.21, "Cr": 3.03, "Cit": 2.62, "Lip": 1.3},
}
_MAIN_PEAKS_PPM = {"brain": BRAIN_PEAKS_PPM, "prostate": (3.21, 3.03, 2.62)}
_NAA_PPM, _CITRATE_PPM = (1.85, 2.15), (2.5, 2.72)
_CITRATE_OVER_NAA, _SAMPLED_VOXELS = 1.5, 40
"""In a brain, that band holds under a third of NAA's height. Noise gives 1, and stays a brain."""
_ABOVE_NOISE = 5.0
"""Times the median magnitude: twice what the highest point of noise reaches."""
_LEAST_CITRATE = 0.6
"""Of the highest peak. A brain tumor without NAA has far less beside its choline."""
_BROADENING_HZ, _PHASING_BROADENING_HZ = 2.0, 6.0
_FADE_S = 0.012
"""The phase is taken from narrow lines only, which outlast this."""
_LIPID_WEIGHT = 0.05
"""Lipid from the scalp has any phase, so it decides only where there is little else."""


@attrs.frozen(eq=False)
class PhasedSpectra:
    """Real spectra for display, on one scale.

    Attributes:
        ppm: (points,), falling, as spectra are drawn.
        values: (x, y, z, points). Empty voxels are zero.
        peaks: The places of the organ's peaks in ppm, by name.
    """

    ppm: Array
    values: Array
    peaks: dict[str, float]


def phased_spectra(
    scan: Scan, organ: str | None = None, range_ppm: tuple[float, float] = (0.6, 4.1)
) -> PhasedSpectra:
    """Remove the water, move the peaks into place, correct the zero-order phase, and broaden 2 Hz.

    Args:
        scan: A ¹H scan. Of another nucleus, the whole magnitude spectrum is given.
        organ: ``brain`` or ``prostate``; by default as `organ_of` tells.
        range_ppm: The part to return, as far as the scan covers it.

    Returns:
        The spectra, with their axis.
    """
    if scan.nucleus != "1H":
        return PhasedSpectra(scan.ppm, np.abs(scan.spectra()), {})
    if organ not in (None, *PEAK_NAMES):
        raise InputError(f"there is no organ {organ!r}. Choose brain or prostate")
    acquisition, time = (scan.dwell_s, scan.frequency_mhz), np.arange(scan.points) * scan.dwell_s
    fids = remove_water(scan.fids, *acquisition, exact=False, widen=True, trim=True)
    organ = organ or organ_of(scan)
    fids = align(fids, *acquisition, _MAIN_PEAKS_PPM[organ])
    hz = (WATER_PPM - np.array([*_MAIN_PEAKS_PPM[organ], 1.3])) * scan.frequency_mhz
    heights = fids @ (_narrow_lines(time)[:, None] * np.exp(-2j * np.pi * np.outer(time, hz)))
    heights[..., -1] *= _LIPID_WEIGHT
    phase = np.angle((heights * np.abs(heights)).sum(axis=-1, keepdims=True))
    window = np.exp(-np.pi * _BROADENING_HZ * time)
    window[0] = 0.5
    ppm = ppm_axis(2 * scan.points, *acquisition)
    order = np.argsort(-ppm)
    shown = order[(min(range_ppm) <= ppm[order]) & (ppm[order] <= max(range_ppm))]
    spectra = np.fft.fft((fids * window * np.exp(-1j * phase)).astype(np.complex64), len(ppm))
    values = spectra[..., shown].real
    if len(shown):  # first points that ring lift the whole spectrum
        values -= np.quantile(values, 0.2, axis=-1, keepdims=True)
    return PhasedSpectra(ppm[shown], values, dict(PEAK_NAMES[organ]))


def organ_of(scan: Scan) -> str:
    """``prostate`` if citrate stands out and NAA does not, and else ``brain``.

    Args:
        scan: Up to 40 of its excited voxels are looked at.
    """
    fids = scan.fids[scan.excited & scan.fids[..., :8].any(axis=-1)]
    if scan.nucleus != "1H" or not len(fids):
        return "brain"
    fids = fids[np.unique(np.linspace(0, len(fids) - 1, _SAMPLED_VOXELS).astype(int))]
    acquisition, time = (scan.dwell_s, scan.frequency_mhz), np.arange(scan.points) * scan.dwell_s
    fids = remove_water(fids, *acquisition, exact=False, widen=True, trim=True)
    sizes = np.abs(np.fft.fft(fids * _narrow_lines(time, 2 * _FADE_S)))
    ppm = ppm_axis(scan.points, *acquisition)
    tops = sizes[:, (ppm > _NAA_PPM[0]) & (ppm < 3.4)].max(axis=1, keepdims=True, initial=1e-30)
    shares = sizes / np.maximum(tops, _ABOVE_NOISE * np.median(sizes, axis=1, keepdims=True))
    naa, citrate = (
        shares[:, (low < ppm) & (ppm < high)].max(axis=1, initial=0).mean()
        for low, high in (_NAA_PPM, _CITRATE_PPM)
    )
    return "prostate" if citrate > max(_CITRATE_OVER_NAA * naa, _LEAST_CITRATE) else "brain"


def _narrow_lines(time: Array, fade_s: float = _FADE_S) -> Array:
    return np.asarray(
        np.exp(-np.pi * _PHASING_BROADENING_HZ * time) * -np.expm1(-((time / fade_s) ** 2))
    )
