"""A frame's noise level, from the peak of its flow histogram (Reif et al. 2014, section 3.3)."""

import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_angiography.flow import Frame

LEVELS = 4
_ABOVE_NOISE = 10 ** (10 / 20)
_BINS = 100
_SAMPLE = 20_000


def structure_threshold(frame: Frame) -> float:
    """10 dB above the noise, which is the structure of the darkest rows that hold any signal."""
    rows = np.sort(frame.structure[:, :: 1 + frame.structure.shape[1] // 32].mean(axis=1))
    rows = rows[rows > 0]
    return float(_ABOVE_NOISE * rows[len(rows) // 30]) if len(rows) else 0.0


def histogram_peak(frame: Frame, threshold: float) -> float:
    """The commonest flow where the structure exceeds `threshold`; NaN if it nowhere does."""
    step = 1 + frame.flow.size // _SAMPLE
    return float(_peak(frame.flow[::step].ravel(), frame.structure[::step].ravel(), threshold))


def level_centers(peaks: Array) -> Array:
    """Up to four typical peaks, rising: Ward's clusters of their logarithms."""
    logs = np.unique(np.log(peaks[peaks > 0]))
    if len(logs) > LEVELS:
        from scipy.cluster import hierarchy

        clusters = hierarchy.fcluster(hierarchy.ward(logs[:, None]), LEVELS, "maxclust") - 1
        logs = np.sort(np.bincount(clusters, logs) / np.bincount(clusters))
    return np.exp(logs) if len(logs) else np.ones(1)


def nearest_level(peaks: Array | float, centers: Array) -> Array:
    """Counted from 0. A frame with no peak has the lowest."""
    return np.asarray(np.searchsorted(np.sqrt(centers[1:] * centers[:-1]), np.nan_to_num(peaks)))


@kernel
def _peak(flow: Array, structure: Array, threshold: float) -> float:
    """The histogram reaches three times the mean, and is smoothed over nine bins."""
    total, count = 0.0, 0
    for n in range(len(flow)):
        total += flow[n] * (structure[n] > threshold)
        count += structure[n] > threshold
    if not total > 0:
        return np.nan
    bin_width, counts = 3 * total / count / _BINS, np.zeros(_BINS + 8)
    for n in range(len(flow)):
        if structure[n] > threshold and 0 <= flow[n] < (_BINS - 1) * bin_width:
            for offset in range(9):
                counts[int(flow[n] / bin_width) + offset] += 5 - abs(offset - 4)
    return float((counts.argmax() - 3.5) * bin_width)
