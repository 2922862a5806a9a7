"""Numbers that describe a network of vessels, seen en face."""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_angiography.en_face.skeleton import Skeleton, arc_length

_SHORTEST = 10
"""Pixels in a segment whose tortuosity counts."""


@attrs.frozen(eq=False)
class Measures:
    """Lengths are in µm if the pixel size is known, and otherwise in pixels.

    Attributes:
        vessels: (rows, columns), boolean.
        skeleton: Their center lines.
        spacing_um: Between rows and between columns.
        fractal_dimension: A box count of the skeleton.
        length: Along all center lines.
        branch_points: How many junctions there are.
    """

    vessels: Array
    skeleton: Skeleton
    spacing_um: tuple[float, float] | None
    area_density: float
    """Vessel pixels over all pixels."""
    length_fraction: float
    """Skeleton pixels over all pixels."""
    fractal_dimension: float
    length: float
    diameter: float
    """The vessels' area over their length."""
    branch_points: int
    tortuosity: float
    """The segments' length over the distance between their ends."""

    def record(self) -> dict[str, float]:
        """A row of ``metrics.csv``. A name ends with its unit."""
        plain = (
            "area_density",
            "length_fraction",
            "fractal_dimension",
            "branch_points",
            "tortuosity",
        )
        row = {name: getattr(self, name) for name in plain}
        if self.spacing_um is None:
            return row | {"diameter_px": self.diameter, "length_px": self.length}
        field_mm2 = self.vessels.size * self.spacing_um[0] * self.spacing_um[1] / 1e6
        return row | {
            "diameter_um": self.diameter,
            "length_mm": self.length / 1000,
            "length_mm_per_mm2": self.length / 1000 / field_mm2,
            "branch_points_per_mm2": self.branch_points / field_mm2,
            "field_mm2": field_mm2,
        }


def measure(vessels: Array, spacing_um: tuple[float, float] | None = None) -> Measures:
    """Measure a network of vessels.

    Args:
        vessels: (rows, columns), boolean.
        spacing_um: Between rows and between columns. Without it, lengths are in pixels.
    """
    vessels, scale = np.asarray(vessels, bool), np.array(spacing_um or (1, 1))
    skeleton = Skeleton.of(vessels)
    paths = [segment * scale for segment in skeleton.segments]
    arcs = np.array([arc_length(path) for path in paths])
    chords = np.array([np.linalg.norm(path[-1] - path[0]) for path in paths])
    open_ended = (chords > 0) & (np.array([len(path) for path in paths]) >= _SHORTEST)
    return Measures(
        vessels,
        skeleton,
        spacing_um,
        area_density=float(vessels.mean()),
        length_fraction=float(skeleton.image.mean()),
        fractal_dimension=fractal_dimension(skeleton.image),
        length=float(arcs.sum()),
        diameter=_ratio(vessels.sum() * scale.prod(), arcs.sum()),
        branch_points=len(skeleton.branch_points),
        tortuosity=_ratio(arcs[open_ended].sum(), chords[open_ended].sum()),
    )


def length_fraction_map(skeleton: Array) -> Array:
    """The share of a boolean `skeleton` in a moving window an eighth of the image across."""
    return np.asarray(ndimage.uniform_filter(skeleton.astype("f4"), max(skeleton.shape) // 8 | 1))


def fractal_dimension(image: Array) -> float:
    """Minus the slope of log boxes on log size, for sizes from 2 to a quarter of the pattern's."""
    points = np.argwhere(image)
    if not len(points) or (extent := np.ptp(points, axis=0).max() + 1) < 16:
        return np.nan
    points -= points.min(axis=0)
    sizes = 2 ** np.arange(1, int(np.log2(extent)) - 1)
    boxes = [len(np.unique(points // size @ [extent, 1])) for size in sizes]
    stretched = extent / np.ceil(extent / sizes)  # the last box of a row is only partly used
    return float(-np.polyfit(np.log(stretched), np.log(boxes), 1)[0])


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
