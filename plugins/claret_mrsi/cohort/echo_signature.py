"""Tells from a brain's spectra whether its echo time is like that of the training data.

The multiplets of glutamate, glutamine and inositol dephase as the echo time grows, and the singlets
do not. Their ratio, as a median over a scan, differs far more between echo times than between
people, and a lesion hardly moves it.
"""

import numpy as np

from claret import Array

_MULTIPLETS_PPM = ((2.2, 2.5), (3.5, 3.8))
_SINGLETS_PPM = (3.21, 3.03, 2.01)
_HALF_WIDTH_PPM = 0.05
_FLOOR_QUANTILE = 0.25
_LEAST_SINGLETS = 6.0
"""How far above the noise floor the singlets must stand for the multiplets to be measurable."""
_FEWEST_VOXELS = 4
TOLERANCE = 1.5
"""Healthy brains at short echoes lie within this factor, and long echoes beyond it."""


def multiplet_ratio(spectra: Array, ppm: Array | None) -> float | None:
    """The multiplets' height over the singlets' in (voxel, ppm) magnitudes, if it can be told."""
    if ppm is None or ppm.min() > 1.5 or ppm.max() < 3.75:
        return None
    bands = np.any([(low <= ppm) & (ppm <= high) for low, high in _MULTIPLETS_PPM], axis=0)
    near = [np.abs(ppm - place) <= _HALF_WIDTH_PPM for place in _SINGLETS_PPM]
    if not all(each.any() for each in (bands, *near)):
        return None
    power = spectra.astype(float) ** 2
    floor = np.quantile(power, _FLOOR_QUANTILE, axis=1)
    singlets = np.mean([spectra[:, each].max(axis=1) for each in near], axis=0)
    clear = singlets**2 > _LEAST_SINGLETS**2 * floor
    if clear.sum() < min(_FEWEST_VOXELS, len(spectra)) or not clear.any():
        return None
    multiplets = np.sqrt((power[:, bands].mean(axis=1) - floor).clip(0))
    return float(np.median(multiplets[clear] / singlets[clear]))
