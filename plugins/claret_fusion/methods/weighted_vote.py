"""A weighted vote whose close calls are settled by the neighbors."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret.imaging import FilterBank
from claret.runtime import check_abort, kernel, parallel_each
from claret_fusion.votes import UNRATED

_CLEAR_SHARE = 0.74


@attrs.frozen(eq=False)
class DisputedVoxels:
    """The voxels on which raters differ. All others keep their class."""

    agreed: Array
    """For each voxel the lowest class given, or `UNRATED`."""
    voxels: Array
    """Flat indices."""
    codes: Array
    """(raters, voxels)."""
    classes: int

    @classmethod
    def of(cls, codes: Array, classes: int) -> "DisputedVoxels":
        lowest, highest = _each(
            lambda extreme: extreme(codes, axis=0), (np.min, np.max), codes[0].size
        )
        if highest.max() == UNRATED:
            highest = (codes + np.uint8(1)).max(axis=0) - np.uint8(1)  # UNRATED wraps to 0 and back
        voxels = np.flatnonzero(lowest != highest)
        return cls(lowest, voxels, codes.reshape(len(codes), -1).take(voxels, axis=1), classes)

    @cached_property
    def agreed_marks(self) -> int:
        """The number of voxels that all raters marked."""
        marked = self.agreed - np.uint8(1) < UNRATED - 1  # 0 wraps around
        return int(np.count_nonzero(marked) - np.count_nonzero(marked.take(self.voxels)))

    def votes(self, weights: Array) -> Array:
        """(classes, voxels): the summed weights."""
        return np.array([tally(self.codes, weights, number) for number in range(self.classes)])

    def settle(self, weights: Array, sigma: float, spacing: tuple[float, ...]) -> Array:
        """(classes, voxels): the probabilities.

        What is smoothed is each class's lead, cut off at the weight of one vote. Smoothing the
        shares themselves would turn the raters' median outline into their less robust mean. A
        clear majority on two adjacent voxels stands, which keeps small and thin structures.
        """
        votes = self.votes(weights)
        shares, leads = votes / votes.sum(axis=0), _leads(votes) / np.float32(weights.max())
        given = np.flatnonzero(votes.any(axis=1)).tolist()

        def stands(number: int) -> Array:
            return _paired(self._image(number, shares[number] > _CLEAR_SHARE)).take(self.voxels)

        clear = np.any(
            [np.zeros(len(self.voxels), bool), *_each(stands, given, self.agreed.size)], axis=0
        )
        smooth, complementary = (
            np.zeros_like(votes),
            self.classes == 2 and self.agreed.max() != UNRATED,
        )
        for number in given:
            check_abort()
            if complementary and number:
                smooth[1] = (1 - smooth[0]).clip(0)
                continue
            winning = self._image(number, (1 + leads[number].clip(-1, 1)) / 2)
            smooth[number] = FilterBank.of(winning, spacing).gaussian(sigma).take(self.voxels)
        smooth /= smooth.sum(axis=0)
        blend = (shares + smooth) / 2
        same_winner = ((blend == blend.max(axis=0)) == (smooth == smooth.max(axis=0))).all(axis=0)
        return np.where(clear, shares, np.where(same_winner, blend, smooth))

    def are_lone(self, labels: Array) -> Array:
        """Whether each voxel, given these class numbers, differs from all that share a face."""
        paired = [_paired(self._image(n, labels == n)).take(self.voxels) for n in np.unique(labels)]
        return np.asarray(~np.any(paired, axis=0))

    def _image(self, number: int, values: Array) -> Array:
        """1 where all agree on the class, and `values` where they differ."""
        image = (self.agreed == np.uint8(number)).astype(values.dtype)
        image.reshape(-1)[self.voxels] = values
        return np.asarray(image)


def _each(work: Callable[[Any], Array], items: Sequence[Any], voxels: int) -> list[Array]:
    """On several cores if the image is large enough to repay the threads."""
    return parallel_each(work, items) if voxels > 2**20 else [work(item) for item in items]


def first_largest(values: Array) -> Array:
    """``values.argmax(axis=0)``, which NumPy does slowly for few long rows."""
    best, winners = values[0], np.zeros(values.shape[1], np.uint8)
    for number, row in enumerate(values[1:], 1):
        winners[row > best] = number
        best = np.maximum(best, row)
    return winners


def _leads(votes: Array) -> Array:
    """Each class's votes less those of its strongest rival."""
    first, second = np.zeros_like(votes[0]), np.zeros_like(votes[0])
    for row in votes:
        first, second = np.maximum(first, row), np.maximum(second, np.minimum(first, row))
    return np.asarray(votes - np.where(votes == first, second, first))


def _paired(mask: Array) -> Array:
    """The voxels of a mask that share a face with another."""
    beside = np.zeros_like(mask)
    for axis in range(mask.ndim):
        source, target = mask.swapaxes(0, axis), beside.swapaxes(0, axis)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return np.asarray(mask & beside)


def tally(codes: Array, weights: Array, number: int) -> Array:
    """For each voxel, the summed weight of the raters who chose a class."""
    flat = codes.reshape(len(codes), -1)
    return _add_votes(flat, weights.astype(np.float32), int(number)).reshape(codes.shape[1:])


@kernel
def _add_votes(codes: Array, weights: Array, number: int) -> Array:
    total, wanted = np.zeros(codes.shape[1], np.float32), np.uint8(number)
    for rater in range(len(codes)):
        said, weight = codes[rater], weights[rater]
        for i in range(len(total)):
            total[i] += weight if said[i] == wanted else np.float32(0)
    return total
