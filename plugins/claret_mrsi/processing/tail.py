"""The end of a signal that is no measurement."""

import numpy as np

from claret import Array

_FEWEST_POINTS = 32
_ROWS_TO_JUDGE_BY = 500


def sound_points(signals: Array, rows: Array) -> int:
    """How many leading points are data, judged by some of the given rows of (row, time) signals.

    Zero filling is not, nor is the start that Siemens's filter wraps around to the end.

    Args:
        signals: (row, time), complex.
        rows: The numbers of the rows that hold a signal.

    Returns:
        The count, which holds for all rows.
    """
    if not len(rows):
        return int(signals.shape[1])
    sizes = np.abs(signals[rows[:: len(rows) // _ROWS_TO_JUDGE_BY + 1]]).sum(axis=0)
    points = len(sizes[: np.flatnonzero(sizes).max(initial=_FEWEST_POINTS - 1) + 1])
    last = sizes[points * 3 // 4 : points]
    return points - points // 8 if last[-2:].mean() > 6 * np.median(last) else points
