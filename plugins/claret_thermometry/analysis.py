"""A whole series: classes, hot spots and dose."""

import functools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array, InputError
from claret.runtime import parallel_each, parallel_runs, parallel_stream
from claret_thermometry.bioheat import TISSUES, Tissue
from claret_thermometry.detection.classification import FEWEST_FRAMES, Detection, detect
from claret_thermometry.detection.paper import PaperMethod, normalized_scores
from claret_thermometry.dose import cem43
from claret_thermometry.series import Heating, Series, Verdict
from claret_thermometry.spots import HeatedRegion, heated_regions

LETHAL_CEM43 = 240.0
"""The dose in minutes at which most tissues are taken to be ablated."""
_MOST_COOLEST_SHARE = 0.15
"""If even the coolest tissue has more of the peak, too little is unheated to show the drift."""


@attrs.frozen(eq=False)
class HotSpot:
    """A local maximum of the heat.

    Attributes:
        x, y, z: Its voxel.
        peak_c: The highest reading there, less the drift.
        rise_c: Its highest rise over the baseline, without the noise.
        diameter_mm: Of a disk as large as the part that rises at least half as much.
        distance_mm: From the target.
        measured_c: The readings over time.
        fitted_c: The same without the noise.
    """

    x: int
    y: int
    z: int
    peak_c: float
    rise_c: float
    diameter_mm: float
    distance_mm: float
    measured_c: Array
    fitted_c: Array


@attrs.frozen(eq=False)
class Analysis:
    """What `analyze` finds.

    Attributes:
        classes: (x, y, slice), a `Verdict` for each voxel.
        celsius: (x, y, slice, time), less the drift.
        series: What was analyzed.
        heating: As stated.
        detections: For each slice, where its spots are.
        target: In voxel indices, for the spots' distances.
    """

    classes: Array
    celsius: Array
    series: Series
    heating: Heating
    detections: Sequence[Detection] = ()
    target: tuple[float, float, float] | None = None

    @property
    def times_s(self) -> Array:
        """Of the frames."""
        return self.series.times_s

    @property
    def noise_c(self) -> float | None:
        """The deviation of a reading in quiet tissue; None for the published method."""
        return float(np.median([each.noise_c for each in self.detections] or 0)) or None

    @property
    def notes(self) -> tuple[str, ...]:
        """Cautions for the user."""
        if all(each.coolest_share <= _MOST_COOLEST_SHARE for each in self.detections):
            return ()
        return (
            "The heat reaches all of the tissue, so the drift was told from it by shape alone, and "
            "the temperatures are uncertain. Give an unheated region as --reference.",
        )

    @functools.cached_property
    def regions(self) -> list[list[HeatedRegion]]:
        """For each slice, its heat without the noise. This takes longer than the classes."""
        context = self.times_s, self.heating, self.series.pixel_mm
        return parallel_each(lambda found: heated_regions(found, *context), self.detections)

    @functools.cached_property
    def spots(self) -> list[HotSpot]:
        """The hottest first."""
        return _spots(self.regions, self.celsius, self.series, self.target)

    def dose(self) -> Array:
        """(x, y, slice) CEM43 in minutes: 0 without heat, NaN where it is too noisy to tell.

        In and around heat it comes from the denoised temperature, and elsewhere from the readings.
        """
        dose = np.where(self.classes == Verdict.TOO_NOISY, np.nan, 0)
        warm = np.isin(self.classes, [Verdict.HEAT, Verdict.DOUBTFUL])
        for z, regions in enumerate(self.regions):
            for region in regions:
                inside = region.inside & warm[*region.box, z]
                celsius = region.baseline_c[inside] + region.rise_c[:, inside]
                dose[*region.box, z][inside] = cem43(celsius.T, self.times_s)
                warm[*region.box, z] &= ~inside
        left = np.argwhere(warm)

        def fill(run: slice) -> None:
            pixels = tuple(left[run].T)
            dose[pixels] = cem43(self.celsius[pixels], self.times_s)

        parallel_runs(fill, len(left), 4096)
        return dose.astype(np.float32)

    def spot_records(self) -> list[dict[str, Any]]:
        """The spots without their curves."""
        return [
            attrs.asdict(spot, filter=lambda _, value: np.ndim(value) == 0) for spot in self.spots
        ]


def analyze(
    series: Series,
    heating: Heating,
    tissue: Tissue = TISSUES["brain"],
    paper: PaperMethod | None = None,
    target: tuple[float, float, float] | None = None,
    reference: Array | None = None,
) -> Analysis:
    """Tell heat from artifacts in every slice, and measure it.

    Args:
        series: The temperatures.
        heating: When the heat was on.
        tissue: Guides the search in a short series.
        paper: Use the published method with these settings.
        target: In voxel indices, for the spots' distances. By default the hottest spot.
        reference: (x, y, slice), True in a region that stays unheated. In the slices that have
            any of it, it alone sets the drift.

    Returns:
        The classes, the spots and the corrected temperatures.
    """
    times = series.times_s
    if len(times) < FEWEST_FRAMES:
        raise InputError(f"A series needs at least {FEWEST_FRAMES} frames; this has {len(times)}")
    if not (heating.start_s < times[-1] and heating.end_s > times[0]):
        raise InputError(
            f"Heating from {heating.start_s:g} to {heating.end_s:g} s lies outside the frames, "
            f"which end at {times[-1]:g} s"
        )
    grid = series.celsius.shape[:3]
    if target and not all(-1 < at < size for at, size in zip(target, grid, strict=True)):
        raise InputError(f"The target {target} lies outside the grid {grid}")
    if reference is not None and (reference.shape != grid or not reference.any()):
        raise InputError(f"The reference region must mark some voxels of the grid {grid}")
    slices = {
        z: (
            series.frames(z),
            None if reference is None or not reference[..., z].any() else reference[..., z] > 0,
        )
        for z in range(grid[2])
    }
    context = times, heating, tissue, series.pixel_mm, paper
    corrected, found = np.empty((grid[2], len(times), *grid[:2]), np.float32), []
    for z, detection in parallel_stream(_slice, slices, context, "Slices"):
        corrected[z] = detection.corrected
        found.append(attrs.evolve(detection, corrected=corrected[z]))
    classes = np.stack([each.classes for each in found], axis=2)
    if any(each.cools for each in found) and Verdict.HEAT not in classes:
        raise InputError(
            "The series cools where it should heat, and heats nowhere. The sign of its phase is "
            "probably opposite: give --invert"
        )
    return Analysis(classes, corrected.transpose(2, 3, 0, 1), series, heating, found, target)


def _spots(
    regions: Sequence[Sequence[HeatedRegion]],
    celsius: Array,
    series: Series,
    target: tuple[float, float, float] | None,
) -> list[HotSpot]:
    places = [
        (z, r, center) for z, each in enumerate(regions) for r in each for center in r.centers
    ]
    spots = []
    for z, region, center in sorted(places, key=lambda p: -p[1].rise_c[:, *p[2]].max()):
        x, y = center[0] + region.box[0].start, center[1] + region.box[1].start
        target, rise = target or (x, y, z), region.rise_c[:, *center]
        distance = np.linalg.norm(series.affine[:3, :3] @ np.subtract((x, y, z), target))
        diameter = 2 * np.sqrt(region.area_px(center) * np.prod(series.pixel_mm) / np.pi)
        figures = map(float, (celsius[x, y, z].max(), rise.max(), diameter, distance))
        peak_c, rise_c, diameter_mm, distance_mm = figures
        courses = celsius[x, y, z], region.baseline_c[center] + rise
        spots.append(HotSpot(x, y, z, peak_c, rise_c, diameter_mm, distance_mm, *courses))
    return spots


def paper_scores(
    series: Series, heating: Heating, tissue: Tissue, paper: PaperMethod, z: int = 0
) -> Array:
    """The (x, y) normalized scores of slice `z`, for `choose_thresholds`.

    `series`, `heating`, `tissue` and `paper` are as for `analyze`.
    """
    template = paper.template(series.times_s, heating, tissue, series.pixel_mm)
    return normalized_scores(_rise(series.frames(z)), template)


def _rise(frames: Array) -> Array:
    rise = np.ascontiguousarray(frames - frames[0], np.float32)
    return np.asarray(np.nan_to_num(rise, posinf=0, neginf=0))


def _slice(
    given: tuple[Array, Array | None],
    context: tuple[Array, Heating, Tissue, tuple[float, float], PaperMethod | None],
    rng: Generator,
) -> Detection:
    times, heating, tissue, pixel_mm, paper = context
    frames, reference = np.ascontiguousarray(given[0], np.float32), given[1]
    if paper is None:
        return detect(frames, times, heating, tissue, pixel_mm, reference)
    scores = normalized_scores(_rise(frames), paper.template(times, heating, tissue, pixel_mm))
    clusters, count = ndimage.label(paper.mask(scores), np.ones((3, 3)))
    centers = ndimage.maximum_position(scores, clusters, range(1, count + 1))
    return Detection((clusters > 0).astype(np.uint8), centers, frames)
