"""Average the vessel scores of adjacent B-frames, as far as they show the same vessels."""

from collections.abc import Iterable

import numpy as np

from claret import Array

REACH = 2
"""How many positions on each side are asked."""
_UNLIKE, _ALIKE = 0.12, 0.45
"""Cosines between two frames' probabilities, beyond chance, from no weight to full weight."""
_CUT_BY_SURENESS = (0.25, 0.55, 2.5), (0.9, 0.62, 1.1)
"""Odds, and the factor on the cut. At the lowest odds a frame most likely has no vessels."""


def pool(chances: Array, neighbors: Iterable[Array]) -> Array:
    """A weighted mean of (z, x) probabilities.

    A neighbor counts for more if the frame is less sure, and for nothing if its vessels lie
    elsewhere, as they do when positions are far apart.
    """
    pooled, total, (size, sureness) = chances.copy(), 1.0, _size_and_sureness(chances)
    beyond_chance = chances - chances.mean(axis=1, keepdims=True)
    for other in neighbors:
        other_size, other_sureness = _size_and_sureness(other)
        if size and other_size:
            likeness = np.vdot(beyond_chance, other) / (size * other_size)
            trust = min(0.6 * other_sureness / sureness, 1.0) / max(sureness, 1)
            weight = float(np.interp(likeness, [_UNLIKE, _ALIKE], [0, trust]))
            pooled += weight * other
            total += weight
    return pooled / total


def cut_factor(chances: Array) -> float:
    """Noise flattens probabilities, and the cut that gives the best overlap falls with them."""
    return float(np.interp(_size_and_sureness(chances)[1], *_CUT_BY_SURENESS))


def _size_and_sureness(chances: Array) -> tuple[float, float]:
    """The norm, and the odds that a pixel which is drawn by its probability is blood."""
    squares = float(np.vdot(chances, chances))
    return squares**0.5, squares / max(float(chances.sum(axis=0).sum()) - squares, 1e-9)
