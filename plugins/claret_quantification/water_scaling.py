"""Concentrations from the signal of unsuppressed water."""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret_mrsi import Scan
from claret_quantification.result import Quantification

WATER_MM = 35_880.0
"""Visible water in white matter (Ernst, Kreis and Ross, J Magn Reson B 102, 1993)."""
_SPAN_S = 0.04
_TOO_MUCH = 0.03
"""Of the water: about 1 M, which neither tissue nor the usual phantoms come near."""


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
    """In mM: the signal per proton over water's, times `water_mm` and `relaxation`.

    `relaxation` is the share of water's signal that survives, over the metabolites' share. Names
    with an unknown number of protons come in mM of protons. Voxels without water get NaN.
    """
    if water.grid != found.flags.shape:
        raise InputError(f"the water has the grid {water.grid}, but the scan {found.flags.shape}")
    if not found.unit_signals:
        raise InputError("water scaling needs Cr in the basis set, or protons in the peak model")
    signal = first_amplitude(water.fids, water.dwell_s)
    protons = np.array([found.unit_signals.get(name, 1) for name in found.names])
    present = (
        signal > 3 * np.abs(np.diff(water.fids[..., -water.points // 4 :])).mean(axis=-1) + 1e-90
    )
    factors = (2 * water_mm * relaxation / np.where(present, signal, np.nan))[..., None] / protons
    scaled = attrs.evolve(
        found,
        amplitudes=found.amplitudes * factors,
        covariance=found.covariance * factors[..., None] * factors[..., None, :],
        unit_signals={},
        unit="mM",
    )
    known = np.isin(found.names, list(found.unit_signals))
    most = scaled.amplitudes[found.ok & present][:, known].max(axis=1, initial=0)
    if len(most) and np.median(most) > _TOO_MUCH * water_mm:
        raise InputError(
            f"a metabolite would have {np.median(most):,.0f} mM. The water scan must be "
            "unsuppressed, and have the same gain"
        )
    return scaled
