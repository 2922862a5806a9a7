"""Which voxels of a grid lie outside the excited tissue."""

import numpy as np
from scipy import ndimage

from claret import Array
from claret_mrsi import Scan

_FEWEST_VOXELS = 36
"""A smaller grid has no room for tissue and a margin."""
_WEAK, _WEAK_IN_A_BOX = 0.25, 0.1
"""Of the 90th percentile. What bleeds out of the box is less; so is what reaches the scalp."""


def outside_excitation(scan: Scan, signal: Array, usable: Array) -> Array:
    """(x, y, z): outside the header's box, or weak and joined to the grid's edge by weak voxels.

    `signal` is the sum of the main metabolites. A weak region that tissue encloses, such as
    necrosis or a ventricle, is not outside.
    """
    excited = scan.excited
    if scan.grid[0] * scan.grid[1] < _FEWEST_VOXELS or not (usable & excited).any():
        return ~excited
    share = _WEAK if excited.all() else _WEAK_IN_A_BOX
    strong = excited & (signal > share * np.quantile(signal[usable & excited], 0.9))
    in_plane = ndimage.generate_binary_structure(2, 1)[..., None]
    return np.asarray(~(ndimage.binary_fill_holes(strong, in_plane) & excited))
