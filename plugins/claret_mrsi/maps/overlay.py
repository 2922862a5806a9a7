"""A map as a reader gets it, whether a study or an index made it, and the lesions in it."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret.io import Image
from claret_mrsi.scan import UNLOCALIZED_MM, Scan, place_in_words

NECROSIS_COLOR = (0.62, 0.25, 0.95, 0.75)


@attrs.frozen
class Lesion:
    """Abnormal voxels that share faces.

    Attributes:
        voxels: How many.
        necrotic_voxels: How many of them hold lipid and little else.
        volume_ml: Their nominal volume; None if the scan states no voxel size.
        peak: The map's highest value in it; NaN if it has none.
        peak_voxel: The x, y and z of that.
        peak_mm: Its place in RAS millimeters; None if the scan states no position.
    """

    voxels: int
    necrotic_voxels: int
    volume_ml: float | None
    peak: float
    peak_voxel: tuple[int, ...]
    peak_mm: tuple[float, ...] | None

    @property
    def place(self) -> str:
        """The peak's place in words."""
        voxel = "voxel " + ", ".join(map(str, self.peak_voxel))
        return voxel if self.peak_mm is None else f"{place_in_words(self.peak_mm)} mm ({voxel})"


@attrs.frozen(eq=False)
class Overlay:
    """What reports and DICOM series draw. Maps are (x, y, z).

    Attributes:
        title: What the values are, such as "Tumor probability".
        scan: The spectra and their geometry.
        anatomy: The image beneath the colors.
        values: NaN where a voxel is not judged.
        colors: (x, y, z, 4), RGBA from 0 to 1.
        scale: From values to their RGBA, for the color bar.
        limits: The ends of the color bar.
        abnormal: The voxels that count as lesion; None if the map does not say.
        necrosis: Those of them that hold lipid and little else.
        criterion: What counts as abnormal, such as "an index above 2".
        notes: What the reader of the map must know.
        healthy_peak: How high a region of a healthy brain can reach, if that is known.
    """

    title: str
    scan: Scan
    anatomy: Image | None
    values: Array
    colors: Array
    scale: Callable[[Array], Array]
    limits: tuple[float, float]
    abnormal: Array | None
    necrosis: Array
    criterion: str = ""
    notes: tuple[str, ...] = ()
    healthy_peak: float = -np.inf

    @property
    def shown(self) -> Array:
        """(x, y, z): the voxels that have a value or are necrotic."""
        return np.asarray(np.isfinite(self.values) | self.necrosis)

    def lesions(self) -> list[Lesion]:
        """The connected abnormal regions, the largest first."""
        if self.abnormal is None:
            return []
        regions, count = ndimage.label(self.abnormal)
        sizes, affine, found = self.scan.voxel_mm, self.scan.affine, []
        ml = float(np.prod(sizes)) / 1000 if sizes and max(sizes) < UNLOCALIZED_MM / 2 else None
        for number in range(1, count + 1):
            voxels = np.argwhere(member := regions == number)
            peak = voxels[np.nan_to_num(self.values[member], nan=-np.inf).argmax()]
            place = None if affine is None else tuple((affine[:3] @ [*peak, 1]).tolist())
            counts = len(voxels), int(self.necrosis[member].sum()), ml and ml * len(voxels)
            found.append(Lesion(*counts, float(self.values[*peak]), tuple(peak.tolist()), place))
        return sorted(found, key=lambda each: (-each.voxels, -np.nan_to_num(each.peak)))

    def focus(self) -> tuple[int, ...]:
        """The voxel to show first: the largest lesion's peak, or else the highest value."""
        if lesions := self.lesions():
            return lesions[0].peak_voxel
        highest = np.nan_to_num(self.values, nan=-np.inf).argmax()
        return tuple(map(int, np.unravel_index(highest, self.values.shape)))

    def summary(self) -> dict[str, Any]:
        """For ``--json``: the largest ``lesion``, and the number of ``other_regions``."""
        lesions = self.lesions()
        largest = attrs.asdict(lesions[0], value_serializer=_rounded) if lesions else None
        return {"lesion": largest, "other_regions": len(lesions[1:])}

    def finding(self) -> str:
        """The result in a sentence or two."""
        if self.abnormal is None:
            return ""
        if not self.shown.any():
            return "No voxel can be judged."
        if not (lesions := self.lesions()):
            return f"None of the {self.shown.sum():,} judged voxels has {self.criterion}."
        first, rest = lesions[0], lesions[1:]
        size = f"{first.voxels:,} voxel{'s' if first.voxels > 1 else ''}"
        size += f" ({first.volume_ml:.1f} ml)" if first.volume_ml else ""
        size += f", {first.necrotic_voxels:,} of them necrotic" if first.necrotic_voxels else ""
        peak = f"Its peak is {first.peak:.2f}, at" if np.isfinite(first.peak) else "It lies at"
        more = f" Such voxels elsewhere: {sum(each.voxels for each in rest):,}." if rest else ""
        if not self.necrosis.any() and max(each.peak for each in lesions) < self.healthy_peak:
            more += f" All stay under {self.healthy_peak:g}, as regions of healthy brains do."
        return f"The largest region with {self.criterion} has {size}. {peak} {first.place}.{more}"


def _rounded(owner: object, field: object, value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value
