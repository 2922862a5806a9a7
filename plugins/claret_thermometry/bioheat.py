"""Pennes's bio-heat equation for a Gaussian focus: ∂T/∂t = α∇²T − βT + Q.

Heat that was deposited τ seconds ago is a Gaussian whose variances have grown by 2ατ, and of which
perfusion has left exp(−βτ). The temperature is the integral of those over the time of heating.
"""

import attrs
import numpy as np

from claret import Array
from claret_thermometry.series import Heating

ELONGATION = 4.0
"""How much longer the focus is along the beam, which crosses the slice."""

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


@attrs.frozen
class Tissue:
    """The constants of Pennes's equation.

    Attributes:
        diffusivity_mm2_s: α = k / ρc.
        perfusion_per_s: β = W_b C_b / ρc.
    """

    diffusivity_mm2_s: float
    perfusion_per_s: float


TISSUES = {
    "brain": Tissue(0.135, 0.009),
    "muscle": Tissue(0.13, 0.0007),
    "liver": Tissue(0.135, 0.015),
    "prostate": Tissue(0.13, 0.007),
    "gel": Tissue(0.14, 0.0),
}
"""Round, typical values. They guide the search for heat; no temperature depends on them."""


def deposit_ages(times_s: Array, heating: Heating) -> tuple[Array, Array]:
    """(time, node) ages τ and weights, which integrate over the heat deposited so far."""
    youngest, oldest = (
        np.maximum(times_s - t, 0)[:, None] for t in (heating.end_s, heating.start_s)
    )
    share = (_NODES + 1) / 2  # squared, to put more nodes where a narrow focus changes fast
    return youngest + (oldest - youngest) * share**2, (oldest - youngest) * share * _WEIGHTS


def _deposits(
    times_s: Array, heating: Heating, tissue: Tissue, width_mm: float
) -> tuple[Array, Array]:
    """(time, node) heights and in-plane variances of the Gaussians that make up the temperature."""
    age, weights = deposit_ages(times_s, heating)
    growth = 2 * tissue.diffusivity_mm2_s * age
    across, along = width_mm**2 + growth, 1 + growth / (ELONGATION * width_mm) ** 2
    heights = width_mm**2 / across / np.sqrt(along) * np.exp(-tissue.perfusion_per_s * age)
    return heights * weights, across


def temperature(
    radius_mm: Array, times_s: Array, heating: Heating, tissue: Tissue, width_mm: float
) -> Array:
    """(time, *radius) rise in the focal plane, from 1 °C/s with the deviation `width_mm`."""
    heights, variances = _deposits(times_s, heating, tissue, width_mm)
    radii, places = np.unique(radius_mm, return_inverse=True)
    profiles = np.exp(-(radii**2) / (2 * variances[..., None]))
    return np.asarray(np.einsum("tn,tnr->tr", heights, profiles)[:, places])


def blob_course(
    blob_mm: float, times_s: Array, heating: Heating, tissue: Tissue, width_mm: float
) -> Array:
    """Over time, the height of the Gaussian of the deviation `blob_mm` that fits the rise best."""
    heights, variances = _deposits(times_s, heating, tissue, width_mm)
    return np.asarray((heights * 2 * variances / (variances + blob_mm**2)).sum(axis=1))
