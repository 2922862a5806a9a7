"""Linear resampling along one axis, which averages where it reduces."""

import math
from collections.abc import Sequence

import numpy as np

from claret import Array
from claret.runtime import kernel


def reduced(values: Array, steps: Sequence[float]) -> Array:
    """With pixels that are `steps` times as large along the last axes."""
    for axis, step in enumerate(steps, -len(steps)):
        values = resampled(values, axis, 0, step, max(round(values.shape[axis] / step), 1))
    return values


def resampled(values: Array, axis: int, start: float, step: float, count: int) -> Array:
    """`count` pixels of the width `step`, the first beginning at `start`, all in old pixels.

    Beyond its ends, the image goes on with its last value.
    """
    if (start, step, count) == (0, 1, values.shape[axis]):
        return values
    axis %= values.ndim
    centers, reach = start + (np.arange(count) + 0.5) * step - 0.5, max(step, 1)
    taps = np.floor(centers - reach)[:, None] + np.arange(1, math.ceil(2 * reach) + 1)
    weights = np.maximum(reach - np.abs(taps - centers[:, None]), 0)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    lines = np.ascontiguousarray(values, np.float32)
    lines = lines.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
    out = _weighted(lines, np.clip(taps, 0, values.shape[axis] - 1).astype(np.uint32), weights)
    return out.reshape(*values.shape[:axis], count, *values.shape[axis + 1 :])


@kernel
def _weighted(lines: Array, taps: Array, weights: Array) -> Array:
    before, _, after = lines.shape
    out = np.zeros((before, len(taps), after), np.float32)
    for a in range(before):
        for i in range(len(taps)):
            if after == 1:
                total = np.float32(0)
                for k in range(taps.shape[1]):
                    total += weights[i, k] * lines[a, taps[i, k], 0]
                out[a, i, 0] = total
                continue
            for k in range(taps.shape[1]):
                weight, tap = weights[i, k], taps[i, k]
                for b in range(after):
                    out[a, i, b] += weight * lines[a, tap, b]
    return out
