"""A row per track: how long it lived, how it moved, and how bright it was."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from claret import Array
from claret_tracking.lineage import Lineage


def measure_tracks(
    lineage: Lineage, seconds: Array | None = None, values: Mapping[str, Array] | None = None
) -> pd.DataFrame:
    """Measure each track, from its birth or first sight to its division or last sight.

    Args:
        lineage: Lengths are in the unit of its positions.
        seconds: Each detection's time. Without it, times are those of the detections.
        values: Measurements per detection by name, such as intensities. By default the features.

    Returns:
        The columns that docs/tracking.md lists. With `seconds`, times end in ``_s``.
    """
    cells, track = lineage.detections, lineage.track - 1
    t, unit = (cells.t, "") if seconds is None else (seconds, "_s")
    first, last = lineage.spans(lineage.track)
    steps = np.linalg.norm(cells.positions - cells.positions[lineage.parent], axis=1)
    path = np.bincount(track, steps * lineage.continues)
    net = np.linalg.norm(cells.positions[last] - cells.positions[first], axis=1)
    mother, divides = lineage.mothers(lineage.track), lineage.children[last] > 1
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = {
            "track": np.arange(1, len(first) + 1),
            "mother": mother,
            "family": lineage.tree[first],
            "detections": np.bincount(track),
            f"start{unit}": t[first],
            f"end{unit}": t[last],
            f"lifetime{unit}": t[last] - t[np.where(mother > 0, lineage.parent[first], first)],
            "whole_cycle": divides & (mother > 0),
            "divides": divides,
            "path_length": path,
            "displacement": net,
            "straightness": net / path,
            f"speed{unit and '_per_s'}": path / (t[last] - t[first]),
        }
        for name, each in (cells.features if values is None else values).items():
            mean, slope = _trend(track, t, each)
            columns |= {f"{name}_mean": mean, f"{name}_slope{unit and '_per_s'}": slope}
    return pd.DataFrame(columns)


def _trend(track: Array, t: Array, values: Array) -> tuple[Array, Array]:
    """Each track's mean and least-squares slope, without the values that are missing."""
    known = np.isfinite(values)

    def means(of: Array) -> Array:
        return np.asarray(np.bincount(track, np.where(known, of, 0)) / np.bincount(track, known))

    centered = t - means(t)[track]
    return means(values), means(centered * values) / means(centered**2)
