"""A whole series: classes, hot spots and dose."""

from typing import Any

import attrs
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from claret import Array, InputError
from claret.runtime import parallel_runs, parallel_stream
from claret_thermometry.bioheat import TISSUES, Tissue
from claret_thermometry.detection.classification import FEWEST_FRAMES, Detection, Spot, detect
from claret_thermometry.detection.paper import PaperMethod, normalized_scores
from claret_thermometry.dose import cem43
from claret_thermometry.series import Heating, Series, Verdict


@attrs.frozen(eq=False)
class HotSpot:
    """The rise is fitted; the peak is the highest reading at the center, less the drift."""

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
    """Arrays are (x, y, slice), and time for `celsius`."""

    classes: Array
    spots: list[HotSpot]
    """The hottest first."""
    celsius: Array
    """Less the drift."""
    times_s: Array
    noise_c: float | None

    def dose(self) -> Array:
        """CEM43 in minutes: 0 where there is no heat, NaN where it is too noisy to tell."""
        dose = np.where(self.classes == Verdict.TOO_NOISY, np.nan, 0)
        warm = np.argwhere(np.isin(self.classes, [Verdict.HEAT, Verdict.DOUBTFUL]))

        def fill(run: slice) -> None:
            pixels = tuple(warm[run].T)
            dose[pixels] = cem43(self.celsius[pixels], self.times_s)

        parallel_runs(fill, len(warm), 4096)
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
) -> Analysis:
    """Classify every slice, by the default method or by `paper`.

    Distances are from `target`, in voxel indices; without one, from the hottest spot.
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
    slices = {z: series.frames(z) for z in range(series.celsius.shape[2])}
    context = times, heating, tissue, series.pixel_mm, paper
    corrected, found = np.empty((len(slices), *slices[0].shape), np.float32), []
    for z, detection in parallel_stream(_slice, slices, context, "Slices"):
        corrected[z] = detection.corrected
        found.append(attrs.evolve(detection, corrected=corrected[z]))
    if any(each.cools for each in found) and not any(each.spots for each in found):
        raise InputError(
            "The series cools where it should heat, and heats nowhere. The sign of its phase is "
            "probably opposite: give --invert"
        )
    celsius = corrected.transpose(2, 3, 0, 1)
    placed = sorted(
        ((z, spot) for z, each in enumerate(found) for spot in each.spots),
        key=lambda p: -p[1].rise_c,
    )
    spots = []
    for z, spot in placed:
        target = target or (spot.x, spot.y, z)
        distance = np.linalg.norm(series.affine[:3, :3] @ np.subtract((spot.x, spot.y, z), target))
        measured = celsius[spot.x, spot.y, z]
        figures = float(measured.max()), spot.rise_c, spot.diameter_mm, float(distance)
        spots.append(HotSpot(spot.x, spot.y, z, *figures, measured, spot.fitted + measured.mean()))
    noise = None if paper else float(np.median([each.noise_c for each in found]))
    return Analysis(
        np.stack([each.classes for each in found], axis=2), spots, celsius, times, noise
    )


def paper_scores(
    series: Series, heating: Heating, tissue: Tissue, paper: PaperMethod, z: int = 0
) -> Array:
    """One slice's normalized scores, for `choose_thresholds`."""
    template = paper.template(series.times_s, heating, tissue, series.pixel_mm)
    return normalized_scores(_rise(series.frames(z)), template)


def _rise(frames: Array) -> Array:
    rise = np.ascontiguousarray(frames - frames[0], np.float32)
    return np.asarray(np.nan_to_num(rise, posinf=0, neginf=0))


def _slice(
    frames: Array,
    context: tuple[Array, Heating, Tissue, tuple[float, float], PaperMethod | None],
    rng: Generator,
) -> Detection:
    times, heating, tissue, pixel_mm, paper = context
    frames = np.ascontiguousarray(frames, np.float32)
    if paper is None:
        return detect(frames, times, heating, tissue, pixel_mm)
    template = paper.template(times, heating, tissue, pixel_mm)
    scores = normalized_scores(rise := _rise(frames), template)
    clusters, count = ndimage.label(paper.mask(scores), np.ones((3, 3)))
    planned, spots = template[:, 0, 0] - template[:, 0, 0].mean(), []
    for number, (x, y) in enumerate(
        ndimage.maximum_position(scores, clusters, range(1, count + 1)), 1
    ):
        diameter = 2 * np.sqrt((clusters == number).sum() * np.prod(pixel_mm) / np.pi)
        spots.append(Spot(int(x), int(y), float(rise[:, x, y].max()), float(diameter), planned))
    return Detection((clusters > 0).astype(np.uint8), spots, frames, 0, False)
