"""Concentrations from the signal of unsuppressed water."""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret_mrsi import WATER_PPM, Scan, reference_faults
from claret_quantification.result import Quantification

WATER_MM = 35_880.0
"""Visible water in white matter (Ernst, Kreis and Ross, J Magn Reson B 102, 1993)."""
_SPAN_S = 0.04
_TOO_MUCH = 0.005
"""Of the water: about 180 mM, which neither tissue nor the usual phantoms come near."""
_WATER_SHARE = 0.5
"""Of the spectrum's power, at least this lies within 0.5 ppm of water's place."""


def _holds_water(water: Scan) -> Array:
    """(x, y, z): whether the signal stands out of the noise, and lies at water's place."""
    start = attrs.evolve(water, fids=water.fids[..., : max(round(0.1 / water.dwell_s), 32)])
    power = np.abs(start.spectra()).astype(float) ** 2
    at_water = power[..., np.abs(start.ppm - WATER_PPM) < 0.5].sum(axis=-1)
    return np.asarray(at_water > _WATER_SHARE * power.sum(axis=-1))


def first_amplitude(fids: Array, dwell_s: float, smoothing_s: float = 0.0) -> Array:
    """The size at time zero of (…, time) signals of one line, from a parabola through their logs.

    The first points, which filters distort, are not used. Smoothing leaves the line at 0 Hz alone.
    """
    first = min(round(max(3 * smoothing_s, 0.002) / dwell_s) + 2, fids.shape[-1] // 2)
    time = np.arange(fids.shape[-1])[first : first + max(round(_SPAN_S / dwell_s), 8)] * dwell_s
    if smoothing_s:
        fids = ndimage.gaussian_filter1d(fids, smoothing_s / dwell_s, truncate=3)
    sizes = np.abs(fids[..., first : first + len(time)]).astype(float).clip(1e-100)
    powers = np.vander(time / _SPAN_S, 3, increasing=True)
    weights = (sizes / sizes.max(axis=-1, keepdims=True))[..., None] ** 2 + 1e-9
    weighted = (weights * powers).mT
    return np.exp(
        np.linalg.solve(weighted @ powers, weighted @ np.log(sizes)[..., None])[..., 0, 0]
    )


def scale_to_water(
    found: Quantification, water: Scan, water_mm: float = WATER_MM, relaxation: float = 1.0
) -> Quantification:
    """Turn amplitudes into mM: the signal per proton over water's, times the water's mM.

    Args:
        found: A fit. Its ratios stay as they are.
        water: The same voxels without water suppression, at the same gain and echo time.
        water_mm: The tissue's visible water.
        relaxation: The share of water's signal that survives, over the metabolites' share.

    Returns:
        The fit in mM, with NaN in voxels without water. Names with an unknown number of protons
        come in mM of protons.

    Raises:
        InputError: The reference belongs to another scan, or holds no unsuppressed water.
    """
    if found.scan is not None and (faults := reference_faults(found.scan, water)):
        raise InputError(f"the water reference does not belong to this scan: {'; '.join(faults)}")
    if water.grid != found.flags.shape:
        raise InputError(f"the water has the grid {water.grid}, but the scan {found.flags.shape}")
    if not found.unit_signals:
        raise InputError("water scaling needs Cr in the basis set, or protons in the peak model")
    signal = first_amplitude(water.fids, water.dwell_s)
    protons = np.array([found.unit_signals.get(name, 1) for name in found.names])
    present = _holds_water(water)
    if not present[found.ok if found.ok.any() else ...].mean() >= 0.5:
        raise InputError("the water reference holds no water. It must be unsuppressed")
    factors = (2 * water_mm * relaxation / np.where(present, signal, np.nan))[..., None] / protons
    scaled = attrs.evolve(
        found,
        amplitudes=found.amplitudes * factors,
        covariance=found.covariance * factors[..., None] * factors[..., None, :],
        unit_signals={},
        unit="mM",
        unscaled=found,
    )
    known = [
        n in found.unit_signals and not n.lower().startswith(("lip", "mm", "mac"))
        for n in found.names
    ]
    most = scaled.amplitudes[found.ok & present][:, known].max(axis=1, initial=0)
    if len(most) and np.median(most) > _TOO_MUCH * water_mm:
        raise InputError(
            f"a metabolite would have {np.median(most):,.0f} mM. The water scan must be "
            "unsuppressed, and have the same gain"
        )
    return scaled
