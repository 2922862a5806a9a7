"""A scan's fit by a basis set, from its raw signals to its maps."""

import functools

import numpy as np
from numpy.random import Generator
from scipy import fft

from claret import Array
from claret.runtime import parallel_map
from claret_mrsi import WATER_PPM, Scan, estimate_shifts, ppm_axis
from claret_quantification.basis.basis_set import Basis, standard
from claret_quantification.basis.design import BasisDesign
from claret_quantification.basis.line_shape import GAUSS, PHASE, SHAPE_SIZE, SHIFT, WIDTH
from claret_quantification.basis.spectrum_fit import SpectrumFit, fit_spectrum
from claret_quantification.peaks.model import usual_reach_ppm
from claret_quantification.result import (
    Curves,
    Quantification,
    judge,
    on_grid,
    voigt_width,
    widest_proton_line_hz,
)
from claret_quantification.voxels import FittedVoxels

RANGE_PPM = (0.2, 4.2)
_design = functools.lru_cache(maxsize=2)(BasisDesign.of)
_SUMS = (("cr", "pcr"), ("naa", "naag"), ("gpc", "pcho"), ("glu", "gln"), ("ins", "gly"))
_PEAK_PROTONS = {
    "Cho": {"gpc": 9, "pcho": 9, "cho": 9},
    "Cr": {"cr": 3, "pcr": 3},
    "NAA": {"naa": 3, "naag": 3},
    "Lac": {"lac": 3},
    "Lip": {"lip13a": 2, "lip13b": 2},
}


def fit_basis(
    scan: Scan,
    basis: Basis,
    mask: Array | None = None,
    remove_water: bool = True,
    range_ppm: tuple[float, float] = RANGE_PPM,
    only_excited: bool = False,
) -> Quantification:
    """Fit a scan's spectra with a basis set.

    Args:
        scan: What to fit.
        basis: For the scan's field and echo time.
        mask: (x, y, z). Only voxels above 0 are fitted.
        remove_water: Whether to subtract residual water first.
        range_ppm: The part of the spectrum that is fitted.
        only_excited: Leave the voxels outside the header's box blank, which saves their time.

    Returns:
        The maps. An amplitude is a multiple of the basis signal. Sums such as Cr+PCr follow the
        basis's names.
    """
    voxels, mhz = FittedVoxels.of(scan, mask, remove_water, only_excited), scan.frequency_mhz
    design = _design(basis, scan.protocol, scan.dwell_s, voxels.signals.shape[1], range_ppm)
    items = dict(enumerate(zip(voxels.signals, _shifts_hz(voxels, scan), strict=True)))
    fits = list(parallel_map(_fit, items, design, "Fitting").values())

    def gathered(name: str, *shape: int) -> Array:
        return np.array([getattr(fit, name) for fit in fits], float).reshape(len(fits), *shape)

    count, shapes, noise = len(design.names), gathered("shape", SHAPE_SIZE), gathered("noise")
    width = voigt_width((shapes[:, WIDTH] + _basis_width(design)).clip(0), shapes[:, GAUSS])
    metabolites = gathered("metabolites", len(design.bins))
    misfit = (noise > 2) & (noise - 1 > 0.25 * (metabolites**2).mean(axis=1))
    misfit |= gathered("hides_a_peak") > 0
    flags = judge(gathered("evidence"), width, misfit, widest_proton_line_hz(mhz))
    rows = {
        "amplitudes": gathered("amplitudes", count) * voxels.noise[:, None],
        "covariance": gathered("covariance", count, count) * voxels.noise[:, None, None] ** 2,
        "snr": metabolites.max(axis=1),
        "linewidth_hz": width,
        "shift_ppm": -shapes[:, SHIFT] / mhz,
        "phase_deg": np.degrees(np.angle(np.exp(1j * shapes[:, PHASE]))),
    }
    names = {standard(name): name for name in design.names}
    pairs = [[names[key] for key in pair] for pair in _SUMS if set(pair) <= set(names)]
    sums = {"+".join(pair): pair for pair in pairs}
    creatine = "+".join(names[key] for key in _SUMS[0] if key in names)
    choline, naa = (
        "+".join(names[key] for key in pair if key in names) for pair in (_SUMS[2], _SUMS[1])
    )
    choline = choline or names.get("cho", "")
    main = [name for name in (choline, creatine, naa) if name] or list(design.names)
    areas = {
        peak: {names[key]: count * (basis.proton or 1) for key, count in of.items() if key in names}
        for peak, of in _PEAK_PROTONS.items()
    }
    found = Quantification(
        design.names,
        flags=voxels.flagged(flags),
        curves=functools.partial(_curves, fits, voxels.noise * np.sqrt(len(design.time))),
        unit_signals=dict.fromkeys(design.names, 1 / basis.proton) if basis.proton else {},
        reference=creatine or None,
        method="basis",
        areas={peak: parts for peak, parts in areas.items() if parts},
        further_ratios=(f"{choline}/{naa}",) if choline and naa else (),
        **{name: on_grid(values, voxels.live) for name, values in rows.items()},  # type: ignore[arg-type]
    )
    return found.with_sums(sums).of_scan(scan, main, masked=mask is not None)


def _shifts_hz(voxels: FittedVoxels, scan: Scan) -> Array:
    """Found on the early signal and the middle of its spectrum, which is quicker and enough."""
    spectra = fft.fft(voxels.signals[:, : round(0.25 / scan.dwell_s)])
    kept = np.abs(ppm_axis(spectra.shape[1], scan.dwell_s, scan.frequency_mhz) - WATER_PPM) < 3.5
    fids = on_grid(fft.ifft(spectra[:, kept]), voxels.live, 0)
    reach = usual_reach_ppm(scan.frequency_mhz)
    shifts = estimate_shifts(fids, scan.dwell_s / kept.mean(), scan.frequency_mhz, most_ppm=reach)
    return np.asarray(-scan.frequency_mhz * shifts[voxels.live])


def _basis_width(design: BasisDesign) -> float:
    """The width in Hz of the sharpest basis signal, as a Lorentzian that loses as much energy."""
    power = np.abs(design.fids) ** 2
    return float((power.max(axis=1) / power.sum(axis=1)).min() / (2 * np.pi * design.time[1]))


def _fit(item: tuple[Array, float], design: BasisDesign, rng: Generator) -> SpectrumFit:
    return fit_spectrum(*item, design)


def _curves(fits: list[SpectrumFit], scales: Array, row: int) -> Curves:
    curves, scale = fits[row].curves, scales[row]
    return Curves(
        curves.ppm, scale * curves.measured, scale * curves.fitted, scale * curves.baseline
    )
