"""The lines of coupled protons after a sequence of ideal pulses, by their density matrix.

H = 2π Σ νᵢ Izᵢ + 2π Σ Jᵢⱼ Iᵢ·Iⱼ. The density matrix evolves as ρ → e^(−iHt) ρ e^(iHt), and the
signal is Tr(ρ F⁺). Crusher gradients keep one order of coherence in each interval.
"""

import functools
import itertools
from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret_mrsi import WATER_PPM

_SPIN_STATES = {"14N": (-1.0, 0.0, 1.0), "31P": (-0.5, 0.5)}
_WEAKEST_LINE = 1e-6
"""Of one proton's signal."""


@attrs.frozen
class SpinSystem:
    """Protons that are coupled to each other.

    Attributes:
        ppm: Each proton's chemical shift.
        j_hz: The couplings, as (spin, spin, Hz). Spins are counted from 1.
        nuclei: ``14N`` or ``31P``, counted after the protons. No pulse turns them.
        copies: How often the system occurs in its molecule.
    """

    ppm: Sequence[float]
    j_hz: Sequence[tuple[int, int, float]] = ()
    nuclei: Sequence[str] = ()
    copies: float = 1.0


@attrs.frozen
class Pulse:
    """A pulse about x, and the delay after it, in which one order of coherence survives."""

    degrees: float
    delay_s: float
    order: int


def lines(system: SpinSystem, sequence: Sequence[Pulse], mhz: float) -> tuple[Array, Array]:
    """The frequencies in Hz from water's, and the complex amplitudes. A lone proton's is 1."""
    count = len(system.ppm)
    couplings = np.zeros((count + len(system.nuclei),) * 2)
    for one, other, hz in system.j_hz:
        couplings[one - 1, other - 1] = couplings[other - 1, one - 1] = hz
    offsets = (WATER_PPM - np.array(system.ppm)) * mhz
    # Another nucleus keeps its state m, and so moves each proton by J·m.
    states = list(itertools.product(*(_SPIN_STATES[nucleus] for nucleus in system.nuclei)))
    found = [
        _transitions(offsets + couplings[:count, count:] @ m, couplings[:count, :count], sequence)
        for m in states
    ]
    frequencies, amplitudes = (np.concatenate(part) for part in zip(*found, strict=True))
    lone_proton = _transitions(np.zeros(1), np.zeros((1, 1)), sequence)[1].sum()
    return frequencies, amplitudes * system.copies / (len(states) * lone_proton)


def _transitions(
    offsets_hz: Array, couplings_hz: Array, sequence: Sequence[Pulse]
) -> tuple[Array, Array]:
    count = len(offsets_hz)
    states = np.arange(2**count)
    bits = 1 << np.arange(count)
    m = 0.5 - (states[:, None] & bits > 0)
    hamiltonian = np.diag(m @ offsets_hz + 0.5 * np.einsum("si,ij,sj->s", m, couplings_hz, m))
    raising = np.zeros_like(hamiltonian)
    for i in range(count):
        down = states[m[:, i] < 0]
        raising[down ^ bits[i], down] = 1
        for j in range(i):
            opposed = states[m[:, i] != m[:, j]]
            hamiltonian[opposed ^ bits[i] ^ bits[j], opposed] = couplings_hz[i, j] / 2
    energies, vectors = np.linalg.eigh(hamiltonian)
    total = m.sum(axis=1)
    density = np.diag(total).astype(complex)
    for interval in sequence:
        half = np.radians(interval.degrees) / 2
        turn = np.array([[np.cos(half), -1j * np.sin(half)], [-1j * np.sin(half), np.cos(half)]])
        pulse = functools.reduce(np.kron, [turn] * count)
        density = pulse @ density @ pulse.conj().T * (total[:, None] - total == interval.order)
        delay = (vectors * np.exp(-2j * np.pi * energies * interval.delay_s)) @ vectors.T
        density = delay @ density @ delay.conj().T
    amplitudes = (vectors.T @ density @ vectors) * (vectors.T @ raising @ vectors).T / 2**count
    seen = np.abs(amplitudes) > _WEAKEST_LINE
    return (energies - energies[:, None])[seen], amplitudes[seen]
