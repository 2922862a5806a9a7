"""From repeated B-frames to flow and structure (Reif et al. 2014, eq. 2 and 3)."""

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel

_AMPLITUDE_CHANGE = 1 - np.pi / 4
"""Half the mean square difference of two independent Rayleigh amplitudes of unit power."""


@attrs.frozen(eq=False)
class Frame:
    """One position's (z, x) images, in float32.

    Attributes:
        has_phase: Whether the repeats were complex.
    """

    flow: Array
    """The mean of |I(t + 1) − I(t)| over the repeats."""
    structure: Array
    """The mean of |I(t)|."""
    has_phase: bool = True
    full_flow: float = 2**0.5
    """Flow over structure where nothing stays the same between repeats."""

    @classmethod
    def of(cls, repeats: Array, correct_phase: bool = True) -> "Frame":
        """From complex or amplitude (repeat, z, x)."""
        flow, structure = np.empty((2, *repeats.shape[1:]), np.float32)
        if not np.iscomplexobj(repeats):
            _amplitude_flow(_read_only(repeats, np.float32), flow, structure)
            return cls(flow, structure, has_phase=False, full_flow=(2 * _AMPLITUDE_CHANGE) ** 0.5)
        pairs = _read_only(repeats, np.complex64).view(np.float32)
        turns = np.ones((len(repeats) - 1, repeats.shape[2]), np.complex64)
        if correct_phase:
            turns = np.exp(1j * _bulk_phase(pairs))
        _complex_flow(pairs, turns.real.copy(), turns.imag.copy(), flow, structure)
        return cls(flow, structure)


def depth_profiles(spectra: Array) -> Array:
    """Complex (…, z, x) from real `spectra` (…, k, x), sampled evenly in wavenumber (eq. 2).

    The mean spectrum of each B-frame, which is the reference arm's, is taken off first.
    """
    from scipy import fft

    fringes = spectra.astype(np.float32)
    fringes -= fringes.mean(axis=-1, keepdims=True)
    return np.asarray(fft.rfft(fringes, axis=-2)[..., : spectra.shape[-2] // 2, :])


def _read_only(values: Array, dtype: type) -> Array:
    """Files and arrays then look alike to numba, which compiles one version."""
    view: Array = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


@kernel(fastmath={"contract", "reassoc"})
def _bulk_phase(pairs: Array) -> Array:
    """arg Σ_z I(t + 1) I*(t) for each A-line. Real and imaginary parts alternate along x."""
    repeats, depth, width = pairs.shape[0], pairs.shape[1], pairs.shape[2] // 2
    real = np.zeros((repeats - 1, width), np.float32)
    imag = np.zeros((repeats - 1, width), np.float32)
    for z in range(0, depth, 1 + depth // 512):  # adjacent pixels share their speckle
        for t in range(repeats - 1):
            old, new, re, im = pairs[t, z], pairs[t + 1, z], real[t], imag[t]
            for x in range(width):
                re[x] += new[2 * x] * old[2 * x] + new[2 * x + 1] * old[2 * x + 1]
                im[x] += new[2 * x + 1] * old[2 * x] - new[2 * x] * old[2 * x + 1]
    return np.arctan2(imag, real)


@kernel(fastmath={"contract", "reassoc"})
def _complex_flow(
    pairs: Array, cosines: Array, sines: Array, flow: Array, structure: Array
) -> None:
    """Eq. 3, with each A-line turned by the bulk phase before it is subtracted."""
    repeats, (depth, width) = len(pairs), flow.shape
    per_pair, per_repeat = np.float32(1 / (repeats - 1)), np.float32(1 / repeats)
    for z in range(depth):
        first, change, size = pairs[0, z], flow[z], structure[z]
        for x in range(width):
            change[x] = 0
            size[x] = per_repeat * np.sqrt(first[2 * x] ** 2 + first[2 * x + 1] ** 2)
        for t in range(repeats - 1):
            old, new, cos, sin = pairs[t, z], pairs[t + 1, z], cosines[t], sines[t]
            for x in range(width):
                re = new[2 * x] - (old[2 * x] * cos[x] - old[2 * x + 1] * sin[x])
                im = new[2 * x + 1] - (old[2 * x] * sin[x] + old[2 * x + 1] * cos[x])
                change[x] += per_pair * np.sqrt(re * re + im * im)
                size[x] += per_repeat * np.sqrt(new[2 * x] ** 2 + new[2 * x + 1] ** 2)


@kernel
def _amplitude_flow(amplitudes: Array, flow: Array, structure: Array) -> None:
    repeats, depth, width = amplitudes.shape
    per_pair, per_repeat = np.float32(1 / (repeats - 1)), np.float32(1 / repeats)
    for z in range(depth):
        for x in range(width):
            flow[z, x], structure[z, x] = 0, per_repeat * amplitudes[0, z, x]
        for t in range(1, repeats):
            for x in range(width):
                flow[z, x] += per_pair * abs(amplitudes[t, z, x] - amplitudes[t - 1, z, x])
                structure[z, x] += per_repeat * amplitudes[t, z, x]
