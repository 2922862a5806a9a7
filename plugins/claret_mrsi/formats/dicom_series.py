"""Sorts the frames of a DICOM series into echoes, slices, repeats and a water reference."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import InputError
from claret.errors import reading
from claret_mrsi.formats.dicom_frames import DicomFile
from claret_mrsi.formats.repeats import average_repeats, refuse_editing_by_name
from claret_mrsi.scan import Scan

_SAME_PLACE_MM = 0.2
_WATER_OVER_SUPPRESSED = 5.0
"""Repeats differ in size by far less, and suppression lowers the signal by far more."""


def read_series(files: Sequence[Path], name: Path) -> list[Scan]:
    """A scan for each echo time in the files of one series. Messages speak of it as `name`."""
    parts = []
    for file in files:
        with reading(file, "DICOM"):
            parts.append(DicomFile.read(file))
    parts.sort(key=lambda part: part.instance)
    frames = [frame for part in parts for frame in part.frames]
    if len({(f.fids.shape, f"{f.dwell_s:.6g}", f.nucleus) for f in frames}) > 1:
        raise InputError(f"{name}: the files differ in their grid, dwell time or nucleus")
    water = [frame for frame in frames if frame.water_suppressed is False]
    frames = [frame for frame in frames if frame.water_suppressed is not False]
    if not frames:
        frames, water = water, []
    scans = []
    for echo in dict.fromkeys(frame.echo_time_ms for frame in frames):
        own, reference = ([f for f in each if f.echo_time_ms == echo] for each in (frames, water))
        if not reference:
            own, reference = _split_off_water(name, own)
        scan = _stacked(name, own)
        if len(own) > scan.grid[2]:
            refuse_editing_by_name(name, parts[0].names)
        if reference and (stacked := _stacked(name, reference)).grid == scan.grid:
            scan = attrs.evolve(scan, water_fids=stacked.fids)
        scans.append(scan)
    return scans


def _split_off_water(name: Path, frames: list[Scan]) -> tuple[list[Scan], list[Scan]]:
    """Where no header tells, a water reference is the far larger one of a slice's two frames."""
    own: list[Scan] = []
    water: list[Scan] = []
    for repeats in (slices := _by_slice(name, frames)):
        sizes = [np.abs(frame.fids[..., :32]).mean() for frame in repeats]
        for frame, size in zip(repeats, sizes, strict=True):
            (
                water if len(sizes) == 2 and size > _WATER_OVER_SUPPRESSED * min(sizes) > 0 else own
            ).append(frame)
    return (own, water) if len(water) >= len(slices) else (frames, [])


def _by_slice(name: Path, frames: list[Scan]) -> list[list[Scan]]:
    """The repeats of each slice, in the order of the slices along their normal."""
    affines = np.array([frame.affine for frame in frames if frame.affine is not None])
    if len(affines) < len(frames):
        if len(frames) > 1 and max(frames[0].grid) > 1:
            raise InputError(f"{name}: the frames state no position, so they cannot be sorted")
        return [frames]
    if np.ptp(affines[:, :3, :3], axis=0).max() > _SAME_PLACE_MM:
        raise InputError(f"{name}: the frames differ in orientation or voxel size")
    heights = affines[:, :3, 3] @ affines[0, :3, 2] / np.linalg.norm(affines[0, :3, 2])
    order = np.argsort(heights, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE_MM) + 1)
    if any(np.ptp(affines[group, :3, 3], axis=0).max() > _SAME_PLACE_MM for group in groups):
        raise InputError(f"{name}: the frames lie side by side, and form no grid")
    return [[frames[number] for number in sorted(group)] for group in groups]


def _stacked(name: Path, frames: list[Scan]) -> Scan:
    slices = _by_slice(name, frames)
    first = slices[0][0]
    acquisition = first.dwell_s, first.frequency_mhz, first.nucleus
    fids = [average_repeats(name, np.array([f.fids for f in s]), *acquisition) for s in slices]
    scan = attrs.evolve(first, fids=np.concatenate(fids, axis=2))
    if len(slices) > 1 and first.affine is not None:
        steps = np.diff(np.array([each[0].affine for each in slices])[:, :3, 3], axis=0)
        if np.ptp(steps, axis=0).max() > _SAME_PLACE_MM:
            raise InputError(f"{name}: the slices are unevenly spaced. Is a file missing?")
        affine = first.affine.copy()
        affine[:3, 2] = steps.mean(axis=0)
        scan = attrs.evolve(scan, affine=affine)
    repeats = len(frames) // len(slices)
    return scan.with_note(f"{repeats} repeats were averaged.") if repeats > 1 else scan
