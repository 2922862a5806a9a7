"""From a file to temperatures in °C."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import naming
from claret.io import Image, on_grid, open_image
from claret_thermometry import phase
from claret_thermometry.recording import Recording, read_recording
from claret_thermometry.series import BODY_C, Series, blank_frames

NO_SIGNAL = 0.05
"""Where the magnitude is below this share of its 99th percentile, the phase means nothing."""


def read_series(
    path: Path | str,
    magnitude: Path | str | None = None,
    *,
    frame_time_s: float | None = None,
    echo_time_ms: float | None = None,
    field_t: float | None = None,
    phase_unit: str | None = None,
    baseline_c: float = BODY_C,
    invert: bool = False,
    spacing: Sequence[float] | None = None,
    axes: str | None = None,
    dataset: str | None = None,
) -> Series:
    """Read temperatures, rises, phase or complex images. The arguments override the file.

    Args:
        path: A file of any image format, or a folder of DICOM.
        magnitude: An image of the anatomy on the same grid.
        frame_time_s: Between frames.
        echo_time_ms: With it, the values are phase.
        field_t: The field strength, for phase.
        phase_unit: radians, degrees, milliradians, siemens or 12-bit.
        baseline_c: Added to rises and to phase.
        invert: Mirror each pixel at its first frame, for phase of the opposite sign.
        spacing: The voxel size along [z,] y, x, in millimeters.
        axes: As for `claret.io.open_image`.
        dataset: Which series or array, if there are several.

    Returns:
        The temperatures in °C, without any blank frames.
    """
    found = read_recording(Path(path), dataset, axes)
    image = found.image.in_unit("mm").with_spacing(spacing)
    if not (image.unit or spacing):
        raise InputError(f"{path}: it does not give its pixel size. Give --spacing, in mm")
    values = image.read("xyzt")
    found = attrs.evolve(
        found,
        is_phase=found.is_phase or bool(phase_unit or echo_time_ms),
        echo_time_ms=echo_time_ms or found.echo_time_ms,
        field_t=field_t or found.field_t,
    )
    with naming(path):
        _check(values)
        times = image.times_s if frame_time_s is None else np.arange(values.shape[3]) * frame_time_s
        if times is None or len(times) != values.shape[3] or not (np.diff(times) > 0).all():
            raise InputError("it does not give the times of its frames. Give --frame-time")
        times = times - times[0]
        if (blank := blank_frames(values)).any():
            if blank.all():
                raise InputError("each of its frames has a blank slice")
            values, times = values[..., ~blank], times[~blank]
        celsius = _celsius(values, found, phase_unit or found.phase_unit, baseline_c)
    anatomy = np.abs(values) if np.iscomplexobj(values) else found.magnitude
    if magnitude is not None:
        anatomy = open_image(magnitude).with_axes("z", "tz").read("xyzt")
    if anatomy is not None:
        if anatomy.shape[:2] != values.shape[:2] or anatomy.size % values[..., 0].size:
            raise InputError(
                f"{magnitude or path}: the magnitude is {anatomy.shape}, the series {values.shape}"
            )
        anatomy = np.abs(anatomy).reshape(*values.shape[:3], -1).mean(axis=3)
        if found.is_phase or np.iscomplexobj(values):
            celsius[anatomy < NO_SIGNAL * np.nanpercentile(anatomy, 99)] = np.nan
    return Series(
        2 * celsius[..., :1] - celsius if invert else celsius,
        times,
        _affine(image),
        anatomy,
        tuple(np.flatnonzero(blank).tolist()),
    )


def read_region(path: Path, series: Series) -> Array:
    """A mask on the series' grid, as (x, y, slice)."""
    mask, grid = open_image(path).with_axes("z"), Image(series.celsius[..., 0], series.affine)
    unplaced = (
        mask.affine is None or np.allclose(mask.affine, np.eye(4)) or mask.meta.get("unplaced")
    )
    return np.asarray((mask.read("xyz") if unplaced else on_grid(mask, grid)) > 0)


def _affine(image: Image) -> Array:
    """The image's place, with the voxel size that the user may have given."""
    placed = np.eye(4) if image.affine is None else image.affine
    stated = np.linalg.norm(placed[:3, :3], axis=0)
    return np.asarray(placed * [*np.divide(image.sizes("xyz"), stated), 1])


def _check(values: Array) -> None:
    if values.shape[3] < 2 or min(values.shape[:2]) < 8:
        raise InputError(f"a series is (x, y, slice, time), at least 8 × 8; this is {values.shape}")
    if values.dtype.kind not in "iufc" or not any(np.isfinite(frame).any() for frame in values.T):
        raise InputError("it holds no numbers")


def _celsius(values: Array, found: Recording, unit: str | None, baseline_c: float) -> Array:
    if found.is_phase or np.iscomplexobj(values):
        angles = np.angle(values) if np.iscomplexobj(values) else phase.radians(values, unit)
        if not (found.echo_time_ms and found.field_t):
            raise InputError("to turn phase into temperature, give --echo-time and --field")
        rise = phase.temperature_rise(angles, float(found.echo_time_ms), float(found.field_t))
        return rise + np.float32(baseline_c)
    first = values[..., 0][np.isfinite(values[..., 0])]
    typical = float(np.median(first[first != 0])) if first.any() else 0.0
    if (phase.phase_unit(first) and first.any()) or np.median(np.abs(first)) > 150 or typical > 60:
        raise InputError(
            f"its values, from {np.nanmin(values):g} to {np.nanmax(values):g}, are not °C. "
            "If they are phase, give --echo-time and --field; if kelvin, subtract 273.15"
        )
    return np.asarray(values + baseline_c if typical < 10 else values, np.float32)
