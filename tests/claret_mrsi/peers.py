"""What other programs make of the same signals."""

import numpy as np


def peer_water_removal(fid, dwell_s, frequency_mhz, sparse=True):
    """hlsvdpropy's 15 components, less those from 4.15 to 5.15 ppm."""
    import hlsvdpropy

    found = hlsvdpropy.hlsvdpro(fid.astype(complex), 15, sparse=sparse)
    cycles, dampings, amplitudes, phases = found[2:6]
    water = np.abs(cycles / dwell_s / frequency_mhz) <= 0.5
    terms = np.exp(np.outer(np.arange(len(fid)), (dampings + 2j * np.pi * cycles)[water]))
    return fid - terms @ (amplitudes * np.exp(1j * phases))[water]
