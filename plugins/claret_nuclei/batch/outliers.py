"""Which images of a batch differ from the rest."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

_COMPARED = {
    "nuclei": "count",
    "median_size": "median size",
    "median_intensity": "median intensity",
}
_FEWEST = 4
"""Fewer images have no typical value."""
_FAR = 3.5
"""A robust z score, from the median absolute deviation of the logarithms."""
_LEAST_SPREAD = 0.12
"""So that a difference of less than a factor of 1.5 is never an outlier."""
_MAD_TO_SD = 1.4826


@attrs.frozen
class Deviation:
    """How far one image is from the typical one."""

    score: float
    """The largest robust z score of its count, size and intensity."""
    reasons: tuple[str, ...]
    """Empty unless it is an outlier."""


def deviations(rows: Sequence[dict[str, Any]]) -> list[Deviation]:
    """One for each row of `images.csv`."""
    scores, reasons = np.zeros(len(rows)), [list[str]() for _ in rows]
    for column, words in _COMPARED.items():
        values = np.array([row[column] for row in rows], float)
        known = np.flatnonzero(values >= 0 if column == "nuclei" else values > 0)
        if len(known) < _FEWEST:
            continue
        logs = np.log(values[known] + (column == "nuclei"))
        offsets, typical = np.abs(logs - np.median(logs)), np.median(values[known])
        counting_error = (typical + 1) ** -0.5 if column == "nuclei" else 0
        z = offsets / max(_MAD_TO_SD * np.median(offsets), _LEAST_SPREAD, counting_error)
        scores[known] = np.maximum(scores[known], z)
        for n in known[z > _FAR]:
            reasons[n].append(
                f"Its {words} is {_short(values[n])}, where {_short(typical)} is typical"
            )
    return [Deviation(float(s), tuple(r)) for s, r in zip(scores, reasons, strict=True)]


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
