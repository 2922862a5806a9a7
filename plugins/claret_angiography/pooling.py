"""Let neighboring positions vouch for a frame's vessels, as far as they show the same ones."""

from collections.abc import Iterable

import numpy as np

from claret import Array

_UNLIKE, _ALIKE = 0.3, 0.55
"""Cosines between two frames' probabilities, from no weight to full weight."""
_CUT_BY_SURENESS = (0.25, 0.55, 2.5), (0.9, 0.62, 1.1)
"""Odds, and the factor on the cut. At the lowest odds a frame most likely has no vessels."""


def pool(chances: Array, neighbors: Iterable[Array]) -> Array:
    """A weighted mean of (z, x) probabilities.

    A neighbor counts for more if it is surer than the frame, and for nothing if its vessels lie
    elsewhere, as they do when positions are far apart. Noise flattens probabilities, and the best
    cut falls with them (it is half of the Dice that can be reached), so an unsure mean is raised.
    """
    pooled, total, (size, sureness) = chances.copy(), 1.0, _size_and_sureness(chances)
    for other in neighbors:
        other_size, other_sureness = _size_and_sureness(other)
        if size and other_size:
            likeness = np.vdot(chances, other) / (size * other_size)
            trust = np.clip(0.6 * other_sureness / sureness, 0, 1.2)
            weight = float(np.interp(likeness, [_UNLIKE, _ALIKE], [0, trust]))
            pooled += weight * other
            total += weight
    sureness = _size_and_sureness(pooled / total)[1]
    return pooled / (total * float(np.interp(sureness, *_CUT_BY_SURENESS)))


def _size_and_sureness(chances: Array) -> tuple[float, float]:
    """The norm, and the odds that a pixel which is drawn by its probability is blood."""
    squares = float(np.vdot(chances, chances))
    return squares**0.5, squares / max(float(chances.sum()) - squares, 1e-9)
