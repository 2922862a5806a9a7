"""An en face image on its way from stripes to numbers."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs
import numpy as np

from claret import Array
from claret_angiography.en_face import zones
from claret_angiography.en_face.binarization import binarize, detail_px, is_binary
from claret_angiography.en_face.measures import Measures, measure
from claret_angiography.en_face.stripes import frequency_rejection, remove_stripes
from claret_angiography.en_face.thresholds import named_threshold

_UNRESOLVED = (
    "The image is bright with dark gaps, as the choriocapillaris is, so its vessels are not "
    "resolved and their density means little. Flow voids are measured with --threshold phansalkar."
)


@attrs.frozen(eq=False)
class EnFace:
    """An image and its vessels. All arrays are (rows, columns).

    Attributes:
        before: As it was given.
        after: Without its stripes, or the projection of the masked flow.
        measures: Of all vessels.
        large: The arterioles and venules among them.
        avascular_zone: That of the fovea, if the image shows one.
        notes: Cautions for the user.
    """

    before: Array
    after: Array
    measures: Measures
    large: Array
    avascular_zone: zones.AvascularZone | None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, before: Array, after: Array, vessels: Array, spacing_um: tuple[float, float] | None
    ) -> "EnFace":
        """Measure the `vessels` that were found in `after`."""
        spacing, unit = spacing_um or (1, 1), 1 if is_binary(after) else detail_px(after)
        diameter = (
            max(zones.LARGE_VESSEL_UM, 2 * max(spacing))
            if spacing_um
            else zones.LARGE_VESSEL_PX * unit
        )
        large = zones.large_vessels(after, vessels, spacing, diameter)
        zone = zones.find_avascular_zone(after, vessels, spacing)
        return cls(before, after, measure(vessels, spacing_um), large, zone)

    def record(self) -> dict[str, float]:
        """A row of ``metrics.csv``. The foveal avascular zone's figures are NaN without one."""
        zone, scale = self.avascular_zone, 1000 if self.measures.spacing_um else 1
        area, length = ("mm2", "mm") if self.measures.spacing_um else ("px", "px")
        everywhere = self._densities(np.ones(self.large.shape, bool))
        return (
            self.measures.record()
            | everywhere
            | {
                f"faz_area_{area}": zone.area / scale**2 if zone else np.nan,
                f"faz_perimeter_{length}": zone.perimeter / scale if zone else np.nan,
                "faz_circularity": zone.circularity if zone else np.nan,
            }
        )

    def sectors(self, eye: Literal["left", "right"] | None = None) -> dict[str, Array]:
        """The ETDRS fields around the avascular zone, or else the image's center.

        There are none without a pixel size.
        """
        if not self.measures.spacing_um:
            return {}
        zone, shape = self.avascular_zone, self.large.shape
        center = zone.center if zone else (np.array(shape) - 1) / 2
        return zones.etdrs_sectors(shape, center, self.measures.spacing_um, eye)

    def region_records(self, regions: Mapping[str, Array]) -> list[dict[str, Any]]:
        """A row of ``regions.csv`` for each of some boolean images."""
        return [
            {"region": name, "pixels": int(inside.sum())} | self._densities(inside)
            for name, inside in regions.items()
            if inside.any()
        ]

    def _densities(self, inside: Array) -> dict[str, float]:
        vessels, large = self.measures.vessels[inside], self.large[inside]
        return {
            "area_density": float(vessels.mean()),
            "length_fraction": float(self.measures.skeleton.image[inside].mean()),
            "large_vessel_density": float(large.mean()),
            "capillary_density": float(vessels[~large].mean()) if not large.all() else np.nan,
        }


def analyze_en_face(
    image: Array,
    spacing_um: tuple[float, float] | None = None,
    method: Literal["default", "paper"] = "default",
    stripes: Literal["rows", "columns", "none"] = "rows",
    threshold: str = "default",
    radius: int = 15,
) -> EnFace:
    """Remove stripes, binarize and measure. An image of two values is measured as it is.

    Args:
        image: (rows, columns) with bright vessels.
        spacing_um: Between rows and between columns.
        method: "paper" removes stripes by the published frequency rejection.
        stripes: What they run along.
        threshold: Our own, or a name that `named_threshold` takes.
        radius: In pixels, for a local one of those.

    Returns:
        The images and their measures.
    """
    after, destripe = image, frequency_rejection if method == "paper" else remove_stripes
    if stripes != "none" and not is_binary(image):
        after = destripe(image) if stripes == "rows" else destripe(image.T).T
    if threshold != "default" and not is_binary(image):
        return EnFace.of(image, after, named_threshold(after, threshold, radius), spacing_um)
    found = EnFace.of(image, after, binarize(after), spacing_um)
    low, middle, high = np.quantile(after, [0.005, 0.5, 0.995])
    has_tail = high - middle > 1.1 * (middle - low)
    if is_binary(image) or has_tail or found.avascular_zone or not found.measures.area_density:
        return found
    return attrs.evolve(found, notes=(_UNRESOLVED,))
