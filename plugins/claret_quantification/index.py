"""A tumor map without training: each voxel against the patient's own normal ones.

The choline–NAA index (McKnight et al., J Magn Reson Imaging 13, 2001) is a voxel's distance from
the line Cho = slope × NAA of the normal voxels, in their standard deviations. The normal voxels
are found from the half with the least Cho/NAA, so a large lesion does not tilt the line.
"""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_quantification.result import Flag, Quantification

ABNORMAL_INDEX = 2.0
"""McKnight's threshold."""
SUSPICIOUS_PROSTATE_RATIO = 0.75
"""Two deviations above the healthy peripheral zone at 1.5 T (Kurhanewicz et al., 1996)."""
FEWEST_NORMAL_VOXELS = 16
"""With fewer, their standard deviation is off by more than a fifth."""
_TISSUE_SHARE = 0.3
"""Of the 90th percentile of Cho + Cr + NAA. Weaker voxels lie near the line whatever they hold."""
_TRIMMED_AT = 3.0
"""In deviations. A closer cut takes white matter, which has more choline, for abnormal."""
_MOST_OVER_MEDIAN = 2.1
"""No normal voxel has this many times their median Cho/NAA. Without this limit, a large lesion's
margin widens the deviation step by step, until the whole lesion passes for normal."""
_LEAST_DEVIATION = 0.15
"""Of the normal choline: about what gray and white matter differ by. The normal voxels that a
lesion leaves can be more alike than that."""
_MOST_NORMAL_CHO_NAA = 1.0
"""Of peak areas. Normal brain has 0.3 to 0.8, and more only in infants and the cerebellum."""
_NECROTIC_SHARE = 0.4
"""Of the normal voxels' Cho + Cr + NAA, a necrotic one has at most this."""
_NECROTIC_NAA = 0.2
"""Of the normal NAA, the core of a necrosis that stands alone has at most this."""
_NECROTIC_LIPID = 2.0
"""Its lipid is this many times its own metabolites, its deviation, and the normal voxels' lipid."""


@attrs.frozen(eq=False)
class TumorIndex:
    """A grid's choline–NAA index, or a prostate's (Cho + Cr) / Cit. Maps are (x, y, z).

    Attributes:
        name: The column's name: ``cni`` or ``(Cho+Cr)/Cit``.
        title: The name in words.
        values: NaN where a voxel is not judged, which is everywhere if `problem` is set.
        threshold: Above it a voxel is abnormal.
        normal: The voxels that set the scale.
        necrosis: Voxels with lipid and little else.
        problem: Why the scan cannot be judged, in a sentence; None if it can.
    """

    name: str
    title: str
    values: Array
    threshold: float
    normal: Array
    necrosis: Array
    problem: str | None = None

    @property
    def abnormal(self) -> Array:
        """(x, y, z): above the threshold, or necrotic."""
        return np.asarray((self.values > self.threshold) | self.necrosis)


def tumor_index(found: Quantification) -> TumorIndex | None:
    """Judge the voxels of a grid.

    Args:
        found: A fit of peaks or of a basis set, in any unit.

    Returns:
        The index; None for a single voxel, and for a fit without choline, creatine, and NAA or
        citrate.
    """
    found = found.unscaled or found  # water differs between lesion and brain
    areas = found.peak_areas()
    if found.flags.size == 1 or not {"Cho", "Cr"} <= set(areas.names):
        return None
    if "NAA" in areas.names:
        return _choline_naa_index(areas)
    return _prostate_ratio(areas) if "Cit" in areas.names else None


def _prostate_ratio(found: Quantification) -> TumorIndex:
    """Polyamines lie between choline and creatine, and count with them as in a band's integral."""
    parts = [name for name in ("Cho", "PA", "Cr") if name in found.names]
    ratio = found.with_sums({"sum": parts}).ratio("sum", "Cit")[0]
    normal, none = ratio <= SUSPICIOUS_PROSTATE_RATIO, np.zeros(ratio.shape, bool)
    problem = None if np.isfinite(ratio).any() else "No voxel shows choline or citrate."
    names = "(Cho+Cr)/Cit", "(Cho + Cr) / Cit"
    return TumorIndex(*names, ratio, SUSPICIOUS_PROSTATE_RATIO, normal, none, problem)


def _choline_naa_index(found: Quantification) -> TumorIndex:
    choline, creatine, naa = (found.amplitude(name) for name in ("Cho", "Cr", "NAA"))
    signal, tissue = choline + creatine + naa, found.ok
    if tissue.any():
        tissue = tissue & (signal > _TISSUE_SHARE * np.quantile(signal[tissue], 0.9))
    # Tumor that fills most of the grid must not pass for the patient's normal tissue.
    plausible = tissue & (choline < _MOST_NORMAL_CHO_NAA * naa)
    values, normal, problem = np.full(signal.shape, np.nan), plausible, None
    if plausible.sum() >= FEWEST_NORMAL_VOXELS:
        index, normal = _regression(choline, naa, tissue, plausible)
    if normal.sum() < FEWEST_NORMAL_VOXELS:
        problem = (
            f"There is too little normal tissue to judge by: {normal.sum()} of {tissue.sum():,} "
            f"voxels look like normal brain, and the choline–NAA index needs "
            f"{FEWEST_NORMAL_VOXELS}. This does not mean that there is no lesion. Read Cho/NAA "
            "and the spectra."
        )
    else:
        values = np.where(found.ok, index, np.nan)
    necrosis = _necrosis(found, signal, tissue, normal, values > ABNORMAL_INDEX)
    return TumorIndex("cni", "Choline–NAA index", values, ABNORMAL_INDEX, normal, necrosis, problem)


def _regression(choline: Array, naa: Array, tissue: Array, plausible: Array) -> tuple[Array, Array]:
    """The index, and the normal voxels."""
    angle = np.arctan2(choline, naa)
    normal = plausible & (angle <= np.median(angle[plausible]))
    for _ in range(50):
        slope = choline[normal].sum() / naa[normal].sum()
        excess = choline - slope * naa
        least = _LEAST_DEVIATION * np.median(choline[normal])
        index = excess / max(
            np.sqrt(np.mean(excess[normal] ** 2)), least, 1e-6 * naa[normal].mean()
        )
        usual = choline <= _MOST_OVER_MEDIAN * np.tan(np.median(angle[normal])) * naa
        before, normal = normal, tissue & (np.abs(index) < _TRIMMED_AT) & (usual | (index < 1))
        if (before == normal).all() or not normal.any():
            break
    return index, normal


def _necrosis(
    found: Quantification, signal: Array, tissue: Array, normal: Array, lesion: Array
) -> Array:
    """The scalp has lipid and little else too, but it does not lie between voxels of tissue."""
    if "Lip" not in found.names or not tissue.any():
        return np.zeros(signal.shape, bool)
    lipid, usual = found.amplitude("Lip"), normal if normal.any() else tissue
    level = np.median(signal[usual])
    others = np.maximum(np.maximum(signal, found.sd("Lip")), np.median(lipid[usual]))
    fatty = (signal < _NECROTIC_SHARE * level) & (lipid > _NECROTIC_LIPID * others)
    fatty &= (lipid > _TISSUE_SHARE * level) & ~np.isin(found.flags, [Flag.MASKED, Flag.EMPTY])
    inside = _between(tissue, 0) | _between(tissue, 1)
    if found.scan is not None and not (excited := found.scan.excited).all():
        # Within a stated box, necrosis may also reach from the lesion to the box's edge.
        inside = excited & (inside | ndimage.binary_propagation(lesion, mask=lesion | fatty))
    naa, fatty = found.amplitude("NAA"), fatty & inside
    # A ventricle's edge under a lipid artifact keeps some NAA, and touches no lesion.
    seeds = lesion | (fatty & (naa < _NECROTIC_NAA * np.median(naa[usual])))
    return np.asarray(fatty & ndimage.binary_propagation(seeds, mask=lesion | fatty))


def _between(voxels: Array, axis: int) -> Array:
    counts = np.cumsum(voxels, axis=axis)
    return np.asarray((counts > 0) & (counts < voxels.sum(axis=axis, keepdims=True)))
