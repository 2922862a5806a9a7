"""The default: a majority vote that departs from the plain one only on evidence.

Raters get unequal weights if they clearly differ, and the result is smoothed as far as that helps
to predict a rater who was left out. Nothing outside the marked box is looked at.
"""

import attrs
import numpy as np

from claret import Array, parameter
from claret_fusion.fuser import Fuser
from claret_fusion.fusion import Fusion
from claret_fusion.methods.rater_weights import rater_weights
from claret_fusion.methods.weighted_vote import DisputedVoxels, tally
from claret_fusion.panel import Panel
from claret_fusion.votes import UNRATED, Votes

_SCALES = (0.35, 0.8, 1.5, 3.0)
"""In voxels of the finest axis. The first only breaks ties."""
_WIDTH_IN_SCALES = 13
"""Smoothing shrinks an object that is not this many times wider than the scale."""
_PRIORS = ((2.0, 1.0), (8.0, 2.0), (40.0, 10.0))
"""Right and wrong votes. The stronger the prior, the closer the result is to the plain vote."""
_TRIAL_VOXELS, _TRIAL_RATERS = 2**17, 6


@attrs.frozen
class Auto(Fuser):
    """For a table: Dawid and Skene's model under the prior with the best evidence bound."""

    smoothing: float | None = parameter(
        None, "In finest voxels; chosen if unset", minimum=0, maximum=100
    )

    def fuse_votes(self, votes: Votes) -> Fusion:
        from claret_fusion.methods.staple import Staple

        fits = (Staple(right, wrong).fuse_votes(votes) for right, wrong in _PRIORS)
        return max(fits, key=lambda fit: fit.evidence_bound or 0)

    def fuse_masks(self, panel: Panel) -> Fusion:
        contest = DisputedVoxels.of(panel.codes, len(panel.classes))
        steps = tuple(size / min(panel.spacing) for size in panel.spacing)
        weights = rater_weights(contest.codes)
        sigma = _best_smoothing(panel, weights, steps) if self.smoothing is None else self.smoothing
        settled = contest.settle(weights, sigma, steps)
        fusion = Fusion.of_voxels(panel, contest.voxels, settled.T, contest.agreed)
        index = _filled(fusion.index, contest.agreed == UNRATED, steps)
        return attrs.evolve(fusion, index=index, details={"weight": weights, "smoothing": sigma})


def _best_smoothing(panel: Panel, weights: Array, steps: tuple[float, ...]) -> float:
    """The scale at which the others' consensus best predicts each of the most reliable raters."""
    if len(weights) < 3:
        return _SCALES[0]
    codes = _busiest_window(panel.codes)
    volume = np.count_nonzero(tally(codes, weights, 0) < 0.5) * np.prod(steps)
    widest = max(_SCALES[1], volume ** (1 / len(steps)) / _WIDTH_IN_SCALES)
    scales = [sigma for sigma in _SCALES if sigma <= widest]
    errors = np.zeros(len(scales))
    for rater in np.argsort(-weights, kind="stable")[:_TRIAL_RATERS]:
        others = DisputedVoxels.of(np.delete(codes, rater, axis=0), len(panel.classes))
        said = codes[rater].take(others.voxels)
        for trial, sigma in enumerate(scales):
            guess = others.settle(np.delete(weights, rater), sigma, steps).argmax(axis=0)
            errors[trial] += weights[rater] * np.count_nonzero(guess != said)
    return scales[errors.argmin()]


def _busiest_window(codes: Array) -> Array:
    """Halve the longest axis around the most marks, until few enough voxels are left."""
    marks = (
        len(codes)
        - tally(codes, np.ones(len(codes)), 0)
        - tally(codes, np.ones(len(codes)), UNRATED)
    )
    while marks.size > _TRIAL_VOXELS:
        axis = int(np.argmax(marks.shape))
        profile = marks.sum(axis=tuple(other for other in range(marks.ndim) if other != axis))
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
