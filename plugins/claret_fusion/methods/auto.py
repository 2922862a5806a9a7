"""The default: a majority vote that departs from the plain one only on evidence.

Raters get unequal weights if they clearly differ, and the result is smoothed as far as that helps
to predict a rater who was left out. The departures are limited, so that a wrong guess about the
raters costs little. Nothing outside the marked box is looked at.
"""

import attrs
import numpy as np

from claret import Array, parameter
from claret.runtime import parallel_each, parallel_runs
from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.methods.rater_weights import pair_counts, rater_weights
from claret_fusion.methods.weighted_vote import DisputedVoxels, first_largest, tally
from claret_fusion.panel import Panel
from claret_fusion.votes import UNRATED, Votes

_SCALES = (0.35, 0.8, 1.5, 3.0)
"""In voxels of the finest axis. The first only breaks ties."""
_WIDTH_IN_SCALES = 13
"""Smoothing shrinks an object that is not this many times wider than the scale."""
_PRIORS = ((2.0, 1.0), (8.0, 2.0), (40.0, 10.0))
"""Right and wrong votes. The stronger the prior, the closer the result is to the plain vote."""
_FEW_VOTES = 10
"""Per class. Of raters with fewer, the prior says more than their votes, and so must be chosen."""
_DEPENDENCE = 0.03
"""In nats per item: the evidence for subtypes beyond which raters count as erring together."""
_MOST_CELLS = 1_000_000
_MOST_CHANGE = 0.07
"""The share of the vote's marks that may change. It bounds the loss of Dice at about half that."""
_TRIAL_VOXELS, _TRIAL_RATERS = 2**17, 6


@attrs.frozen
class Auto(Fuser):
    """For a table: Dawid and Skene's model, with subtypes if the raters clearly err together."""

    smoothing: float | None = parameter(
        None, "In finest voxels; chosen if unset", minimum=0, maximum=100
    )

    def fuse_votes(self, votes: Votes) -> Fusion:
        from claret_fusion.methods.staple import Staple
        from claret_fusion.methods.subtypes import Subtypes

        classes, items = len(votes.classes), votes.weights.sum()
        if np.median(np.bincount(votes.rater)[votes.rater]) < _FEW_VOTES * classes:
            fits = (Staple(right, wrong).fuse_votes(votes) for right, wrong in _PRIORS)
            return max(fits, key=lambda fit: fit.evidence_bound or 0)
        if len(votes.raters) * classes**2 <= _MOST_CELLS:
            plain, mixed = (Subtypes(count).fuse_votes(votes) for count in (1, 4))
            gain = (mixed.evidence_bound or 0) - (plain.evidence_bound or 0)
            if gain > _DEPENDENCE * max(items, 1000):
                return mixed
        return Staple(4.0, max(classes - 1.0, 1.0)).fuse_votes(votes)

    def fuse_masks(self, panel: Panel) -> Fusion:
        return self.fuse_weighted(panel, None)

    def fuse_weighted(self, panel: Panel, weights: Array | None) -> Fusion:
        """With `weights` from elsewhere, such as the other cases of a cohort; None finds them."""
        disputed = DisputedVoxels.of(panel.codes, len(panel.classes))
        steps = tuple(size / min(panel.spacing) for size in panel.spacing)
        if weights is None:
            weights = rater_weights(pair_counts(disputed))
        sigma = _best_smoothing(panel, weights, steps) if self.smoothing is None else self.smoothing
        settled = _near_the_vote(disputed, disputed.settle(weights, sigma, steps))
        fusion = Fusion.of_voxels(panel, disputed.voxels, settled.T, disputed.agreed)
        index = _filled(fusion.index, disputed.agreed == UNRATED, steps)
        return attrs.evolve(fusion, index=index, details={"weight": weights, "smoothing": sigma})


def _near_the_vote(disputed: DisputedVoxels, settled: Array) -> Array:
    """Keep only the surest departures from the plain vote: agreement never proves who is right.

    Lone voxels, which are speckle, do not count.
    """
    counts = disputed.votes(np.ones(len(disputed.codes)))
    plain = first_largest(counts)
    changed = np.flatnonzero(first_largest(settled) != plain)
    most = int(_MOST_CHANGE * (disputed.agreed_marks + np.count_nonzero(plain)))
    if len(changed) > most:
        changed = changed[~disputed.are_lone(plain)[changed]]
        margins = settled[:, changed].max(axis=0) - settled[plain[changed], changed]
        undone = changed[np.argsort(-margins, kind="stable")[most:]]
        settled[:, undone] = counts[:, undone] / counts[:, undone].sum(axis=0)
    return settled


def _best_smoothing(panel: Panel, weights: Array, steps: tuple[float, ...]) -> float:
    """The scale at which the others' consensus best predicts each of the most reliable raters."""
    if len(weights) < 3:
        return _SCALES[0]
    codes = _busiest_window(panel.codes)
    volume = np.count_nonzero(tally(codes, weights, 0) < 0.5) * np.prod(steps)
    widest = max(_SCALES[1], volume ** (1 / len(steps)) / _WIDTH_IN_SCALES)
    scales = [sigma for sigma in _SCALES if sigma <= widest]

    def errors(rater: int) -> Array:
        others = DisputedVoxels.of(np.delete(codes, rater, axis=0), len(panel.classes))
        said, rest = codes[rater].take(others.voxels), np.delete(weights, rater)
        guesses = (first_largest(others.settle(rest, sigma, steps)) for sigma in scales)
        return np.asarray(weights[rater] * np.array([np.sum(guess != said) for guess in guesses]))

    raters = np.argsort(-weights, kind="stable")[:_TRIAL_RATERS].tolist()
    return scales[int(np.sum(parallel_each(errors, raters), axis=0).argmin())]


def _busiest_window(codes: Array) -> Array:
    """Halve the longest axis around the most marks, until few enough voxels are left."""
    marks = np.zeros(codes.shape[1:], np.uint8)
    flat, total = codes[:255].reshape(min(len(codes), 255), -1), marks.reshape(-1)

    def count(run: slice) -> None:
        for each in flat[:, run]:
            total[run] += (each - np.uint8(1) < UNRATED - 1).view(np.uint8)  # 0 wraps around

    parallel_runs(count, marks.size, 2**19)
    while marks.size > _TRIAL_VOXELS:
        axis = int(np.argmax(marks.shape))
        others = tuple(other for other in range(marks.ndim) if other != axis)
        profile = marks.sum(others, np.uint32)
        length = (len(profile) + 1) // 2
        start = int(np.convolve(profile, np.ones(length), "valid").argmax())
        part = (*[slice(None)] * axis, slice(start, start + length))
        marks, codes = marks[part], codes[:, *part]
    return np.ascontiguousarray(codes)


def _filled(index: Array, unrated: Array, spacing: tuple[float, ...]) -> Array:
    """Where no one rated, take the nearest voxel that someone did."""
    if not unrated.any():
        return index
    if unrated.all():
        return np.zeros_like(index)
    from scipy import ndimage

    nearest = ndimage.distance_transform_edt(unrated, spacing, False, True)
    return np.asarray(index[tuple(nearest)])
