"""Which channels a trained classifier relies on."""

import numpy as np
from numpy.random import Generator

from claret.base.data import Array
from claret.suite.training.trained import TrainedClassifier

_BANDS = 48
_CELLS_AT_ONCE = 2**21


def own_importances(trained: TrainedClassifier) -> Array | None:
    """The classifier's own measure, if it has one that holds for the channels before its steps."""
    if not all(getattr(step, "channelwise", False) for step in trained.steps):
        return None
    own = [trained.classifier.importances(model) for model in trained.models]
    if any(values is None for values in own):
        return None
    return np.asarray(np.abs(np.array(own, float)).mean(axis=0))


def reliance(trained: TrainedClassifier, held_out: Array, training: Array, rng: Generator) -> Array:
    """(channels,) shares that sum to 1: by the classifier's own measure, else by permutation."""
    values = own_importances(trained)
    if values is None:
        donors = training[rng.integers(len(training), size=len(held_out))]
        values = _by_permutation(trained, held_out, donors)
    values = np.nan_to_num(values)
    return np.asarray(values / (values.sum() or 1))


def _by_permutation(trained: TrainedClassifier, rows: Array, donors: Array) -> Array:
    """How much the scores move when a band of neighboring channels is taken from other rows."""
    before, channels = trained.scores(rows), rows.shape[1]
    bands = np.array_split(np.arange(channels), min(channels, _BANDS))
    change, at_once = np.empty(channels), _CELLS_AT_ONCE // rows.size + 1
    for start in range(0, len(bands), at_once):
        some = bands[start : start + at_once]
        mixed = np.array([rows] * len(some))
        for copy, band in zip(mixed, some, strict=True):
            copy[:, band] = donors[:, band]
        scores = trained.scores(mixed.reshape(-1, channels)).reshape(len(some), *before.shape)
        for after, band in zip(scores, some, strict=True):
            change[band] = np.abs(after - before).mean() / len(band)
    return change
