"""Which channels a trained classifier relies on."""

import numpy as np
from numpy.random import Generator

from claret.base.data import Array
from claret.suite.training.trained import TrainedClassifier

_ROWS = 200
_BANDS = 48


def channel_importances(trained: TrainedClassifier, features: Array, rng: Generator) -> Array:
    """The classifier's own measure if it has one, else by permutation. The largest is 1."""
    own = [trained.classifier.importances(model) for model in trained.models]
    same_channels = all(getattr(step, "channelwise", False) for step in trained.steps)
    if same_channels and all(values is not None for values in own):
        values = np.abs(np.array(own, float)).mean(axis=0)
    else:
        values = _by_permutation(trained, features, rng)
    return np.asarray(values / (values.max() or 1))


def _by_permutation(trained: TrainedClassifier, features: Array, rng: Generator) -> Array:
    """How much the scores move when a band of neighboring channels is taken from other rows."""
    sample = features[rng.permutation(len(features))[:_ROWS]]
    before, channels = trained.scores(sample), features.shape[1]
    change = np.empty(channels)
    for band in np.array_split(np.arange(channels), min(channels, _BANDS)):
        shuffled = sample.copy()
        shuffled[:, band] = np.roll(sample[:, band], 1, axis=0)
        change[band] = np.abs(trained.scores(shuffled) - before).mean() / len(band)
    return change
