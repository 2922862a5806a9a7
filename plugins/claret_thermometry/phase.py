"""From phase to temperature, by the proton resonance frequency shift."""

import numpy as np

from claret import Array, InputError

SHIFT_PPM_PER_C = -0.01
MHZ_PER_TESLA = 42.577
TURNS = {
    "radians": 2 * np.pi,
    "degrees": 360,
    "milliradians": 2000 * np.pi,
    "siemens": 8192,
    "12-bit": 4096,
}
"""The value of one full turn in each unit."""


def phase_unit(values: Array) -> str | None:
    """The unit whose full turn the values span, as phase does wherever there is noise."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    for unit, turn in TURNS.items():
        if 0.97 < (high - low) / turn < 1.001 and min(abs(low), abs(low + turn / 2)) < 0.03 * turn:
            return unit
    return None


def radians(values: Array, unit: str | None) -> Array:
    """Phase in a given unit, or in the one that its range shows."""
    if (unit := unit or phase_unit(values)) is None:
        raise InputError(
            f"the phase runs from {np.nanmin(values):g} to {np.nanmax(values):g}, which is a full "
            f"turn in no known unit. Give --phase-unit: {', '.join(TURNS)}"
        )
    return np.asarray(values * (2 * np.pi / TURNS[unit]), np.float32)


def temperature_rise(phase: Array, echo_time_ms: float, field_t: float) -> Array:
    """ΔT = Δφ / (2π α γ B₀ TE) since the first frame, for radians with time on the last axis.

    Heat lowers the phase. It must change by less than half a turn from frame to frame.

    Args:
        phase: (…, time) in radians.
        echo_time_ms: TE.
        field_t: B₀.

    Returns:
        (…, time) in °C.
    """
    per_degree = 2 * np.pi * SHIFT_PPM_PER_C * MHZ_PER_TESLA * field_t * echo_time_ms / 1000
    return np.asarray((np.unwrap(phase) - phase[..., :1]) / per_degree, np.float32)
