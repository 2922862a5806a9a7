"""The basis and the signal under a line shape, and how both change with it.

The shape is a shift, a Lorentzian and a Gaussian width, and two phases. Lipids have a shift and a
width of their own, and the strong metabolites a further Lorentzian width.
"""

import numpy as np
from scipy import fft

from claret import Array
from claret.runtime import kernel
from claret_quantification.basis.design import WIDTH_GROUPS, BasisDesign
from claret_quantification.peaks.least_squares import GAUSS_RATE

SHAPE_SIZE = 7 + len(WIDTH_GROUPS)
PHASE, SLOPE, SHIFT, WIDTH, GAUSS, LIPID_SHIFT, LIPID_GAUSS, OWN_WIDTHS = range(8)
"""Places in a shape. The own widths run to its end."""
_PIVOT_PPM = 2.6


def shaped(design: BasisDesign, shape: Array) -> tuple[Array, Array]:
    """The basis's signals, and their real spectra as (signals, bins)."""
    fids = _damp(design.fids, design.time, design.frequency_mhz, design.groups, design.lipid, shape)
    return fids, _real_part(fft.fft(fids), fids, design.bins)


def shifted(design: BasisDesign, signal: Array, shift_hz: float) -> Array:
    """(2, bins): the complex spectrum without the shift, and minus its derivative in the shift."""
    signals = _unshift(signal, design.time, shift_hz)
    return _complex_part(fft.fft(signals), signals, design.bins)


def derivatives(design: BasisDesign, fids: Array, amplitudes: Array, data: Array) -> Array:
    """(shape, bins): of the model less the `data`, which are `shifted` and then `phased`."""
    parts = design.time, design.frequency_mhz, design.groups, design.lipid
    changes = _changes(fids, amplitudes, *parts)
    return _with_phases(_real_part(fft.fft(changes), changes, design.bins), data, design.ppm)


@kernel
def phased(spectra: Array, ppm: Array, shape: Array) -> Array:
    """`shifted` spectra without the shape's two phases."""
    turned = np.empty_like(spectra)
    for k in range(len(ppm)):
        turn = np.exp(-1j * (shape[PHASE] + shape[SLOPE] * (ppm[k] - _PIVOT_PPM)))
        turned[0, k], turned[1, k] = spectra[0, k] * turn, spectra[1, k] * turn
    return turned


@kernel(fastmath=True)
def _damp(fids: Array, time: Array, mhz: float, groups: Array, lipid: Array, shape: Array) -> Array:
    """As all signals here, the result is filled with zeros to twice its length."""
    out = np.zeros((len(fids), 2 * len(time)), np.complex64)
    own = np.empty(len(groups))
    for t in range(len(time)):
        common = np.exp(-(np.pi * shape[WIDTH] + GAUSS_RATE * shape[GAUSS] * time[t]) * time[t])
        for group in range(len(groups)):
            own[group] = np.exp(-np.pi * shape[OWN_WIDTHS + group] * time[t])
        cycles = min(time[t] * mhz, 30.0)  # by then the lipids are gone
        rate = 2j * np.pi * shape[LIPID_SHIFT] + GAUSS_RATE * shape[LIPID_GAUSS] * cycles
        of_lipids = np.exp(-rate * cycles)
        for n in range(len(fids)):
            factor = common
            for group in range(len(groups)):
                factor *= own[group] if groups[group, n] else 1.0
            out[n, t] = fids[n, t] * factor * (of_lipids if lipid[n] else 1.0)
    return out


@kernel
def _unshift(signal: Array, time: Array, shift_hz: float) -> Array:
    out = np.zeros((2, 2 * len(time)), np.complex128)
    for t in range(len(time)):
        out[0, t] = signal[t] * np.exp(-2j * np.pi * shift_hz * time[t])
        out[1, t] = out[0, t] * 2j * np.pi * time[t]
    return out


@kernel(fastmath=True)
def _changes(
    fids: Array, amplitudes: Array, time: Array, mhz: float, groups: Array, lipid: Array
) -> Array:
    """The model's derivatives in the shape from `WIDTH` on, as signals."""
    out = np.zeros((SHAPE_SIZE - WIDTH, fids.shape[1]), np.complex64)
    for n in range(len(fids)):
        for row in range(len(out) if amplitudes[n] > 0 else 0):
            place = WIDTH + row
            if place < LIPID_SHIFT or (lipid[n] if place < OWN_WIDTHS else groups[row - 4, n]):
                for t in range(len(time)):
                    out[row, t] += np.float32(amplitudes[n]) * fids[n, t]
    for t in range(len(time)):
        out[0, t] *= -np.pi * time[t]
        out[1, t] *= -GAUSS_RATE * time[t] ** 2
        out[2, t] *= -2j * np.pi * time[t] * mhz
        out[3, t] *= -GAUSS_RATE * (time[t] * mhz) ** 2
        for row in range(4, len(out)):
            out[row, t] *= -np.pi * time[t]
    return out


@kernel
def _with_phases(widths: Array, data: Array, ppm: Array) -> Array:
    out = np.empty((SHAPE_SIZE, len(ppm)))
    for k in range(len(ppm)):
        out[PHASE, k], out[SHIFT, k] = -data[0, k].imag, data[1, k].real
        out[SLOPE, k] = out[PHASE, k] * (ppm[k] - _PIVOT_PPM)
        for row in range(len(widths)):
            out[WIDTH + row, k] = widths[row, k]
    return out


@kernel
def _complex_part(spectra: Array, signals: Array, bins: Array) -> Array:
    """The fitted bins, scaled so that the noise of the real part is white, with variance 1."""
    out, scale = np.empty((len(spectra), len(bins)), np.complex128), (2 / spectra.shape[1]) ** 0.5
    for n in range(len(spectra)):
        for k in range(len(bins)):
            out[n, k] = (spectra[n, bins[k]] - 0.5 * signals[n, 0]) * scale
    return out


@kernel
def _real_part(spectra: Array, signals: Array, bins: Array) -> Array:
    return np.ascontiguousarray(_complex_part(spectra, signals, bins).real)
