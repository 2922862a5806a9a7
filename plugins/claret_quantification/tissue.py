"""Concentrations corrected for tissue and relaxation (Gasparovic et al., Magn Reson Med 55, 2006).

[M] = S_M / S_W × 2 / protons × 55,510 mmol/kg × Σ fᵢ Rᵢ / ((1 − f_CSF) R_M), where fᵢ is a tissue's
share of the voxel's water, and R = exp(−TE / T₂) (1 − exp(−TR / T₁)).
"""

from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.io import open_image
from claret_mrsi import Scan
from claret_quantification.result import Quantification
from claret_quantification.water_scaling import WATER_MM, scale_to_water

_PURE_WATER = 55_510.0
_WATER_DENSITY = np.array([0.78, 0.65, 0.97])
"""Visible water in gray matter, white matter and CSF, as a share of pure water."""
_RELAXATION_MS: dict[float, dict[str, tuple[float, ...]]] = {
    1.5: {"t1": (1304, 660, 2390, 1153), "t2": (93, 73, 230, 347)},
    3.0: {"t1": (1331, 832, 3817, 1317), "t2": (110, 79.6, 503, 207)},
    7.0: {"t1": (2132, 1220, 4425, 1583), "t2": (50, 55, 1050, 141)},
}
"""By tesla: water in gray matter, white matter and CSF, and the main singlets, in adults.

They are the published values that spant collects, mostly of Gasparovic (1.5 T), Wansapura and
Mlynárik (3 T), and Rooney, Bartha and Li (7 T)."""
_MHZ_PER_TESLA, _SAME_FIELD = 42.577, 0.1
_LABELS = (2, 3, 1)
"""Of gray matter, white matter and CSF, as FSL's FAST and ANTs number them."""
_LEAST_SEGMENTED, _MOST_CSF = 0.5, 0.8
"""Beyond these shares of a voxel, the correction would be mostly extrapolation."""
_MOST_SAMPLES, _STEP_MM = 4_000_000, 0.5


def tissue_fractions(path: Path | str, scan: Scan) -> Array:
    """The share of each voxel's volume that is gray matter, white matter and CSF.

    Args:
        path: An image in the scan's coordinates, on any grid. It holds the labels 1 for CSF, 2 for
            gray and 3 for white matter, or three volumes of fractions: gray, white and CSF.
        scan: The spectra.

    Returns:
        (x, y, z, 3), summing to 1; NaN where under half of a voxel is segmented.
    """
    image = open_image(path)
    if image.affine is None or scan.affine is None or image.meta.get("unplaced"):
        raise InputError(f"{path}: both this image and the scan must state their position")
    values = np.nan_to_num(image.read("xyztc"))
    values = values.reshape(*values.shape[:3], -1)
    if values.shape[3] == 1 and np.isin(values, (0, *_LABELS)).all() and values.max() > 1:
        values = values == _LABELS
    elif values.shape[3] != 3 or values.min() < -0.01 or values.sum(axis=3).max() > 1.1:
        raise InputError(
            f"{path}: it must hold the labels 1 for CSF, 2 for gray and 3 for white matter, or "
            "three volumes of fractions from 0 to 1: gray matter, white matter and CSF"
        )
    most = int((_MOST_SAMPLES / np.prod(scan.grid)) ** (1 / 3))
    counts = np.ceil(np.divide(scan.voxel_mm or 1, _STEP_MM)).clip(1, most).astype(int)
    offsets = (np.indices(counts.tolist()).reshape(3, -1).T + 0.5) / counts - 0.5
    to_image, shares = np.linalg.solve(image.affine, scan.affine), np.zeros((*scan.grid, 3))
    offsets = offsets @ to_image[:3, :3].T
    for voxel in np.ndindex(scan.grid):
        places = np.rint(offsets + to_image[:3] @ [*voxel, 1]).astype(int)
        inside = ((places >= 0) & (places < values.shape[:3])).all(axis=1)
        shares[voxel] = values[*places[inside].T].sum(axis=0) / len(offsets)
    total = shares.sum(axis=3, keepdims=True)
    if not (total >= _LEAST_SEGMENTED).any():
        raise InputError(
            f"{path}: the scan lies outside this image's tissue. Are both of one visit?"
        )
    return np.asarray(shares / np.where(total >= _LEAST_SEGMENTED, total, np.nan))


def correct_for_tissue(found: Quantification, water: Scan, fractions: Array) -> Quantification:
    """Scale a fit to water, allowing for each voxel's tissues and for relaxation.

    Args:
        found: A fit of a scan at 1.5, 3 or 7 T that states its echo and repetition times.
        water: As for `scale_to_water`. Its own repetition time counts.
        fractions: (x, y, z, 3), from `tissue_fractions`.

    Returns:
        The fit in mmol per kg of tissue water; NaN where `fractions` is, or CSF is over 80% of the
        water. Its ratios stay as they are.
    """
    if (scan := found.scan) is None or scan.echo_time_ms is None or not scan.repetition_time_ms:
        raise InputError("--tissue needs a scan that states its echo and repetition times")
    tesla = scan.frequency_mhz / _MHZ_PER_TESLA
    if not (fields := [each for each in _RELAXATION_MS if abs(tesla / each - 1) < _SAME_FIELD]):
        raise InputError(f"--tissue knows relaxation times at 1.5, 3 and 7 T, not at {tesla:.1f} T")
    t1, t2 = (np.array(_RELAXATION_MS[fields[0]][key]) for key in ("t1", "t2"))
    repetitions = [
        *[water.repetition_time_ms or scan.repetition_time_ms] * 3,
        scan.repetition_time_ms,
    ]
    surviving = np.exp(-scan.echo_time_ms / t2) * -np.expm1(-np.array(repetitions) / t1)
    shares = fractions * _WATER_DENSITY / (fractions @ _WATER_DENSITY)[..., None]
    in_tissue = np.where(shares[..., 2] <= _MOST_CSF, 1 - shares[..., 2], np.nan)
    factor = _PURE_WATER * (shares @ surviving[:3]) / (in_tissue * surviving[3]) / WATER_MM
    scaled = scale_to_water(found, water)
    gray, white, csf = (found.median(each) for each in np.moveaxis(fractions, -1, 0))
    note = (
        f"Concentrations are corrected for tissue (medians: {gray:.0%} gray matter, {white:.0%} "
        f"white matter, {csf:.0%} CSF), and for healthy adults' relaxation at {fields[0]:g} T."
    )
    return attrs.evolve(
        scaled,
        amplitudes=scaled.amplitudes * factor[..., None],
        covariance=scaled.covariance * factor[..., None, None] ** 2,
        unit="mmol/kg",
        notes=(*scaled.notes, note),
    )
