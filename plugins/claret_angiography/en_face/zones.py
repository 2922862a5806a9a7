"""The parts of an angiogram that studies report apart: the fovea, sectors, and large vessels."""

from typing import Literal

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_angiography.en_face.binarization import blurred
from claret_angiography.en_face.skeleton import arc_length

_LEAST_BED = 0.15
"""Around a foveal avascular zone, vessels cover at least this share."""
_WIDER_THAN_GAPS = 2.5
"""Its radius is this many times the usual depth of the gaps around it."""
_DARKER_THAN = 0.35
"""Its median is below this quantile of its surroundings."""
_LEAST_CIRCULARITY = 0.2
"""A gap that is more ragged than this is a patch of shadow or dropout."""
_NECK = 0.3
"""An opening narrower than this share of the zone counts as a gap in its ring of capillaries."""
LARGE_VESSEL_UM, LARGE_VESSEL_PX = 35.0, 3.5
"""Capillaries appear about 20 µm wide in OCTA, or two pixels."""
_RINGS_UM = {"parafovea": (500, 1500), "perifovea": (1500, 3000)}


@attrs.frozen(eq=False)
class AvascularZone:
    """The foveal avascular zone.

    Attributes:
        mask: (rows, columns).
        area: In µm² if the pixel size is known, and otherwise in pixels.
        perimeter: In µm or pixels.
    """

    mask: Array
    area: float
    perimeter: float

    @property
    def circularity(self) -> float:
        """4π area / perimeter², which is 1 for a disk."""
        return float(4 * np.pi * self.area / self.perimeter**2)

    @property
    def center(self) -> Array:
        """Row and column."""
        return np.asarray(np.argwhere(self.mask).mean(axis=0))


def find_avascular_zone(
    image: Array, vessels: Array, spacing: tuple[float, float]
) -> AvascularZone | None:
    """The widest gap in the middle third of a capillary bed, if it is closed, wide and dark."""
    from skimage.measure import find_contours

    if vessels.mean() < _LEAST_BED / 2:
        return None
    depth = ndimage.distance_transform_edt(~vessels, spacing)
    middle = np.zeros(vessels.shape, bool)
    middle[*(slice(n // 3, n - n // 3) for n in vessels.shape)] = True
    center = np.unravel_index((depth * middle).argmax(), depth.shape)
    if not (neck := _NECK * depth[center]):
        return None
    cores = ndimage.label(depth > neck)[0]
    beyond = ndimage.distance_transform_edt(cores != cores[center], spacing)
    pieces = ndimage.label((beyond <= 1.4 * neck) & ~vessels)[0]
    mask = ndimage.binary_fill_holes(pieces == pieces[center])
    around = ~mask & (beyond < 2 * depth[center])
    is_open = mask[[0, -1]].any() or mask[:, [0, -1]].any()
    if is_open or vessels[around].mean() < _LEAST_BED:
        return None
    if depth[center] < _WIDER_THAN_GAPS * np.quantile(depth[around], 0.9):
        return None
    if np.median(image[mask]) > np.quantile(image[around], _DARKER_THAN):
        return None
    outline = max(find_contours(np.pad(mask, 1), 0.5), key=len)
    zone = AvascularZone(mask, float(mask.sum() * np.prod(spacing)), arc_length(outline * spacing))
    return zone if zone.circularity >= _LEAST_CIRCULARITY else None


def large_vessels(
    image: Array, vessels: Array, spacing: tuple[float, float], diameter: float
) -> Array:
    """Those of the `vessels` that stay wider than a diameter for at least six times as far.

    Where capillaries run together they are as wide, but the gaps between them make them dimmer.
    """
    if not vessels.any():
        return vessels
    reach = max(spacing) / 2
    core = ndimage.distance_transform_edt(vessels, spacing) > diameter / 2
    smooth = blurred(image.astype(np.float32), diameter / 3 / max(spacing))
    if core.any():
        core &= smooth >= min(np.quantile(smooth[vessels], 0.75), 0.8 * np.median(smooth[core]))
    if not core.any():
        return np.zeros_like(vessels)
    wide = (ndimage.distance_transform_edt(~core, spacing) <= diameter / 2 + reach) & vessels
    pieces = ndimage.label(wide, np.ones((3, 3)))[0]
    boxes = ndimage.find_objects(pieces)
    extents = [np.hypot(*np.multiply([b.stop - b.start for b in box], spacing)) for box in boxes]
    return np.asarray((np.append(0, extents) >= 6 * diameter)[pieces])


def etdrs_sectors(
    shape: tuple[int, ...],
    center: Array,
    spacing_um: tuple[float, float],
    eye: Literal["left", "right"] | None = None,
) -> dict[str, Array]:
    """The fields of the ETDRS grid, with circles of 1, 3 and 6 mm, that lie mostly in the image.

    Args:
        shape: Rows and columns, with superior at the top, as in a fundus photograph.
        center: The fovea's row and column.
        spacing_um: Between rows and between columns.
        eye: With it the sides are nasal and temporal, and without it left and right.

    Returns:
        Boolean images by name, such as "fovea" and "parafovea superior".
    """
    down, across = (
        (at - c) * um for at, c, um in zip(np.indices(shape), center, spacing_um, strict=True)
    )
    left, right = {"right": ("temporal", "nasal"), "left": ("nasal", "temporal")}.get(
        eye or "", ("left", "right")
    )
    radius, upright = np.hypot(down, across), np.abs(down) >= np.abs(across)
    sides = {
        "superior": upright & (down < 0),
        "inferior": upright & (down >= 0),
        left: ~upright & (across < 0),
        right: ~upright & (across >= 0),
    }
    sectors = {"fovea": radius < _RINGS_UM["parafovea"][0]}
    for name, (inner, outer) in _RINGS_UM.items():
        ring = (radius >= inner) & (radius < outer)
        if ring.sum() * np.prod(spacing_um) > 0.8 * np.pi * (outer**2 - inner**2):
            sectors |= {name: ring} | {
                f"{name} {side}": ring & part for side, part in sides.items()
            }
    return sectors
