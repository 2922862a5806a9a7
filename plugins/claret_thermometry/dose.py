"""Thermal dose."""

import numpy as np

from claret import Array


def cem43(celsius: Array, times_s: Array) -> Array:
    """Cumulative equivalent minutes at 43 °C over the last axis (Sapareto and Dewey).

    ∫ R^(43 − T) dt, with R = 0.5 from 43 °C upward and 0.25 below.

    Args:
        celsius: (…, time).
        times_s: Of the frames.

    Returns:
        (…) minutes.
    """
    above = np.minimum(celsius, 120).astype(float) - 43
    return np.asarray(np.trapezoid(np.exp2(np.where(above >= 0, above, 2 * above)), times_s / 60))
