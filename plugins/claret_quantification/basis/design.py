"""What a basis fit needs for one acquisition: signals, soft constraints and the baseline.

The broad signals and the expected ratios are those that the LCModel manual (Provencher) publishes.
"""

import re

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi import WATER_PPM, Protocol, ppm_axis
from claret_quantification.basis.baseline import Spline
from claret_quantification.basis.basis_set import Basis, standard
from claret_quantification.peaks.least_squares import GAUSS_RATE

_BROAD = {  # ppm, width in ppm, protons
    "Lip13a": [(1.28, 0.15, 2)],
    "Lip13b": [(1.28, 0.089, 2)],
    "Lip09": [(0.89, 0.14, 3)],
    "Lip20": [(2.04, 0.15, 1.33), (2.25, 0.15, 0.67), (2.8, 0.2, 0.87)],
    "Lip23": [(2.25, 0.15, 2)],  # not in the manual: tumors have more of it than Lip20 allows
    "MM09": [(0.91, 0.14, 3)],
    "MM12": [(1.21, 0.15, 2)],
    "MM14": [(1.43, 0.17, 2)],
    "MM17": [(1.67, 0.15, 2)],
    "MM20": [(2.08, 0.15, 1.33), (2.25, 0.2, 0.33), (1.95, 0.15, 0.33), (3.0, 0.2, 0.4)],
    "MM32": [(3.21, 0.12, 2)],  # not in the manual; measured at 3 to 7 T, it would pass for choline
}
_MAJOR = {"naa": 1, "naag": 1, "cr": 1, "pcr": 1, "gpc": 3, "pcho": 3, "cho": 3}
WIDTH_GROUPS = (("naa", "naag"), ("gpc", "pcho", "cho"), ("ins", "gly"), ("glu", "gln"))
"""Each has a line width of its own. Creatine and the weak signals have the voxel's."""
_LIPID = {"lip13a": 1, "lip13b": 1}
_RATIOS = {  # the expected ratio, its deviation, and the denominator
    "lip09": (0.267, 0.128, _LIPID),
    "lip20": (0.15, 0.07, _LIPID),
    "lip23": (0, 0.05, _LIPID),
    "mm20": (1.5, 0.375, {"mm09": 1}),
    "mm12": (0.3, 0.1, {"mm09": 1}),
    "mm14": (0.75, 0.45, {"mm09": 1}),
    "mm17": (0.375, 0.3, {"mm09": 1}),
    "mm32": (0.2, 0.05, {"mm09": 1}),
    "gly": (0.1, 0.05, {"ins": 1}),  # these three are not in the manual either
    "asc": (0.03, 0.03, _MAJOR),
    "pe": (0.05, 0.05, _MAJOR),
    "naag": (0.15, 0.15, {"naa": 1}),
    "asp": (0.05, 0.05, _MAJOR),
    "gaba": (0.04, 0.04, _MAJOR),
    "glc": (0.03, 0.03, _MAJOR),
    "scyllo": (0.03, 0.03, _MAJOR),
    "tau": (0.05, 0.05, _MAJOR),
}


@attrs.frozen(eq=False)
class BasisDesign:
    """The fit is to the real part of the spectrum, zero-filled once, which loses nothing."""

    names: tuple[str, ...]
    fids: Array
    broad: Array
    """Which names are lipids or macromolecules."""
    lipid: Array
    """Which are the simulated lipids."""
    groups: Array
    """(group, name): the members of `WIDTH_GROUPS`."""
    time: Array
    frequency_mhz: float
    bins: Array
    ppm: Array
    spline: Spline
    constraints: Array
    """(constraint, name): these sums of amplitudes should be zero…"""
    slack: Array
    """…give or take these."""

    @classmethod
    def of(
        cls,
        basis: Basis,
        protocol: Protocol,
        dwell_s: float,
        points: int,
        range_ppm: tuple[float, float],
    ) -> "BasisDesign":
        fids, mhz = basis.sampled(protocol, dwell_s, points), protocol.frequency_mhz
        time = np.arange(fids.shape[1]) * dwell_s
        keys = [standard(name) for name in basis.names]
        added = {name: lines for name, lines in _BROAD.items() if name.lower() not in keys}
        if any(re.fullmatch(r"mac\w*|mm|mm[a-z_]+", key) for key in keys):
            added = {name: lines for name, lines in added.items() if not name.startswith("MM")}
        proton = basis.proton or np.median(np.abs(fids[:, 0])) / 5
        for lines in added.values():
            ppm, width, protons = np.array(lines).T[..., None]
            decay = 2j * np.pi * (WATER_PPM - ppm) * mhz - GAUSS_RATE * (width * mhz) ** 2 * time
            fids = np.vstack([fids, proton * (protons * np.exp(decay * time)).sum(axis=0)])
        keys += map(standard, added)
        axis = ppm_axis(2 * len(time), dwell_s, mhz)
        order = np.argsort(axis)
        bins = order[(min(range_ppm) <= axis[order]) & (axis[order] <= max(range_ppm))]
        if len(bins) < 2 * len(keys) + 20:
            raise InputError(
                f"only {len(bins) // 2} points of the spectrum lie from {min(range_ppm):g} to "
                f"{max(range_ppm):g} ppm. Check the dwell time and the frequency"
            )
        constraints, slack = np.zeros((2, len(keys), len(keys)))
        for row, key in enumerate(keys):
            if key in _RATIOS:
                expected, deviation, parts = _RATIOS[key]
                below = np.array([parts.get(each, 0) for each in keys])
                constraints[row] = (np.equal(keys, key) - expected * below) * below.any()
                slack[row] = deviation * below
        used = constraints.any(axis=1)
        broad = np.array([key.startswith(("lip", "mm", "mac")) for key in keys])
        lipid = np.array([False] * len(basis.names) + [name.startswith("Lip") for name in added])
        groups = np.array([np.isin(keys, group) for group in WIDTH_GROUPS])
        signals = (*basis.names, *added), fids.astype(np.complex64), broad, lipid, groups, time, mhz
        spectrum = bins, axis[bins], Spline.over(axis[bins])
        return cls(*signals, *spectrum, constraints[used], slack[used])
