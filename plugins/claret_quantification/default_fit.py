"""Chooses between peaks and a basis set, as ``claret quantify`` does."""

from pathlib import Path

import attrs

from claret import Array
from claret_mrsi import Scan, organ_of
from claret_quantification.basis.basis_set import Basis
from claret_quantification.basis.simulated import SEQUENCES, simulate_basis
from claret_quantification.peaks.fit import SHORT_ECHO_MS, fit_peaks
from claret_quantification.peaks.ggmrf import Ggmrf
from claret_quantification.peaks.model import PeakModel
from claret_quantification.result import Quantification

_BESIDE_THE_PEAKS = (
    *("Cr+PCr", "NAA+NAAG", "GPC+PCh", "Glu+Gln", "Ins+Gly"),
    *("Ins", "Glu", "Gln", "GSH", "Tau", "Ala"),
)


def fit_scan(
    scan: Scan,
    basis: Basis | str | None = None,
    model: PeakModel | Path | str | None = None,
    method: str | None = None,
    mask: Array | None = None,
    remove_water: bool = True,
    ggmrf: Ggmrf | None = None,
) -> Quantification:
    """Fit a scan in the way that suits it.

    Without `basis`, `model` and `method`, a brain scan at a short echo whose sequence is known is
    fitted with a simulated basis set, and any other with peaks. Both give Cho, Cr and NAA
    as peak areas.

    Args:
        scan: What to fit.
        basis: A basis set, or the sequence for `simulate_basis`. The result has its names.
        model: For `fit_peaks`. By default ``brain``, or ``prostate`` where citrate dominates.
        method: For `fit_peaks`; by default ``pooled``.
        mask: (x, y, z). Only voxels above 0 are fitted.
        remove_water: Whether to subtract residual water first.
        ggmrf: The prior of the method ``ggmrf``.

    Returns:
        The maps.
    """
    if basis is not None:
        return _by_basis(scan, basis, mask, remove_water)
    if model is None and organ_of(scan) == "prostate":
        found = fit_peaks(scan, "prostate", method or "pooled", mask, remove_water, ggmrf)
        note = "The spectra show citrate and no NAA, so they were fitted as a prostate's."
        return attrs.evolve(found, notes=(note, *found.notes))
    short = scan.echo_time_ms is not None and scan.echo_time_ms < SHORT_ECHO_MS
    if short and scan.nucleus == "1H" and scan.sequence and not (model or method):
        found = _by_basis(scan, scan.sequence, mask, remove_water, only_excited=True)
        return found.peak_areas(_BESIDE_THE_PEAKS)
    return fit_peaks(scan, model or "brain", method or "pooled", mask, remove_water, ggmrf)


def _by_basis(
    scan: Scan,
    basis: Basis | str,
    mask: Array | None,
    remove_water: bool,
    only_excited: bool = False,
) -> Quantification:
    from claret_quantification.basis.fit import fit_basis  # SciPy's optimizers are slow to import

    if isinstance(basis, Basis):
        return fit_basis(scan, basis, mask, remove_water)
    found = fit_basis(
        scan, simulate_basis(scan, basis), mask, remove_water, only_excited=only_excited
    )
    note = f"The basis set was simulated for {SEQUENCES[basis]} at {scan.protocol.echo}."
    if scan.sequence not in (None, basis):
        note += f" The scan's header says {SEQUENCES[str(scan.sequence)]}."
    if basis == "steam" and not scan.mixing_time_ms:
        note += " The scan states no mixing time, so the usual one was assumed."
    return attrs.evolve(found, notes=(note, *found.notes))
