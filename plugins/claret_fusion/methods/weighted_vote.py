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
        clear = self._paired(
            np.where(shares.max(axis=0) > _CLEAR_SHARE, first_largest(votes), UNRATED)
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
        return ~self._paired(labels)

    def _paired(self, labels: Array) -> Array:
        """Whether each voxel shares its class, unless that is `UNRATED`, with one across a face."""
        image = self.agreed.copy()
        image.reshape(-1)[self.voxels] = labels
        return _has_partner(image.reshape(-1), np.array(image.shape), self.voxels)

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


@kernel
def _has_partner(image: Array, shape: Array, voxels: Array) -> Array:
    found = np.zeros(len(voxels), np.bool_)
    for n in range(len(voxels)):
        at, stride, own = voxels[n], 1, image[voxels[n]]
        for axis in range(len(shape) - 1, -1, -1):
            if own == UNRATED or found[n]:
                break
            place = at // stride % shape[axis]
            found[n] = place > 0 and image[at - stride] == own
            found[n] |= place < shape[axis] - 1 and image[at + stride] == own
            stride *= shape[axis]
    return found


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
