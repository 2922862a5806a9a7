"""Features as quantile bins, for the forest."""

from typing import NamedTuple

import numpy as np

from claret import Array, Samples
from claret.runtime import kernel

BINS = 256


class Binned(NamedTuple):
    """Training rows as the tree kernels take them."""

    bins: Array
    """(channels, rows)."""
    bounds: Array
    """(channels, bins, 2): the least and the greatest value in each bin."""
    labels: Array
    chances: Array
    """Each row's relative chance in the bootstrap; the largest is 1."""
    classes: int


def by_channel(features: Array) -> Array:
    """(channels, rows) in single precision."""
    return np.ascontiguousarray(features.T, np.float32)


def bin_samples(samples: Samples) -> Binned:
    """Bin each channel on its own."""
    columns = by_channel(samples.features)
    bins, bounds = np.empty(columns.shape, np.uint8), np.zeros((len(columns), BINS, 2), np.float32)
    _quantize(columns, columns.argsort(axis=1), bins, bounds)
    chances = samples.weights / samples.weights.max()
    return Binned(bins, bounds, samples.labels.astype(np.uint32), chances, int(samples.n_classes))


@kernel
def _quantize(columns: Array, order: Array, bins: Array, bounds: Array) -> None:
    """Fill each channel's bins about equally, given the order that sorts it. Ties stay together."""
    channels, rows = columns.shape
    for j in range(channels):
        values, ranked = columns[j], order[j]
        distinct = 1
        for i in range(1, rows):
            distinct += values[ranked[i]] != values[ranked[i - 1]]
        current, opened = 0, 0
        bounds[j, 0, 0] = values[ranked[0]]
        for i in range(rows):
            if i and values[ranked[i]] != values[ranked[i - 1]]:
                distinct -= 1
                is_full = (i - opened) * (BINS - current) >= rows - opened
                if is_full or distinct < BINS - current:
                    current, opened = current + 1, i
                    bounds[j, current, 0] = values[ranked[i]]
            bins[j, ranked[i]] = current
            bounds[j, current, 1] = values[ranked[i]]
