"""Headings that are places on a scale, such as ppm, and spectra moved from one scale to another."""

import re
from collections.abc import Sequence

import numpy as np

from claret.base.data import Array
from claret.errors import InputError

FEWEST_AXIS_POINTS = 10
_UNIT = r"(?i:ppm|cm-1|cm\^-1|cm⁻¹|1/cm|nm|m/?z|da|hz)"
_HEADING = re.compile(
    rf"(?:{_UNIT}[ _]?)?(X\.?)?([+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)"
    rf"(?:[ _]?{_UNIT})?(?: \(\d+\))?"
)
_OVERHANG = 0.005
"""The share of the range by which a new axis may fall short at an end, as after a calibration."""


def heading_positions(headings: Sequence[str]) -> Array:
    """The number that each heading stands for: ``3.4``, ``3,40 ppm`` or R's ``X3.4``.

    Args:
        headings: The columns' names.

    Returns:
        (headings,) floats, NaN for a heading that is no number. X1, X2, … are mere names.
    """
    matches = [_HEADING.fullmatch(heading.replace("−", "-")) for heading in headings]
    places = np.array([float(m[2].replace(",", ".")) if m else np.nan for m in matches])
    places[[bool(m and m[1] == "X.") for m in matches]] *= -1
    from_r = np.array([bool(m and m[1]) for m in matches], bool)
    if from_r.any() and places[from_r].min() in (0, 1) and not (places[from_r] % 1).any():
        places[from_r] = np.nan
    return places


def is_continuous(axis: Array) -> bool:
    """Whether points are spaced as along a spectrum, and not as in a list of peaks."""
    if len(axis) < FEWEST_AXIS_POINTS:
        return False
    steps = np.diff(np.unique(axis))
    return len(steps) > 1 and bool(np.mean(np.abs(np.diff(np.log(steps))) < np.log(1.5)) > 0.8)


def resample(values: Array, axis: Array, wanted: Array) -> Array:
    """Interpolate (rows, points) spectra linearly at the `wanted` places, which they must cover."""
    axis, order = np.unique(axis, return_index=True)
    right = np.clip(np.searchsorted(axis, wanted), 1, len(axis) - 1)
    distance = np.minimum(np.abs(wanted - axis[right - 1]), np.abs(axis[right] - wanted))
    step = np.quantile(np.diff(axis), 0.95)
    outside = (wanted < axis[0]) | (wanted > axis[-1])
    allowed = np.where(outside, max(step, _OVERHANG * np.ptp(wanted)), step)
    if (uncovered := wanted[distance > 1.001 * allowed]).size:
        raise InputError(
            f"its axis, from {axis[0]:g} to {axis[-1]:g}, lacks {len(uncovered):,} of the points "
            f"that are needed, between {uncovered.min():g} and {uncovered.max():g}"
        )
    share = np.clip((wanted - axis[right - 1]) / (axis[right] - axis[right - 1]), 0, 1)
    return np.asarray(values[:, order[right - 1]] * (1 - share) + values[:, order[right]] * share)
