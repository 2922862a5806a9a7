"""Row weights for a classifier that ignores them: it gets rows drawn by their weight."""

import contextlib

import attrs
import numpy as np

from claret.base.classifier import Classifier
from claret.base.data import Samples
from claret.suite.training import one_vs_all


def needs_drawn_rows(classifier: Classifier, samples: Samples) -> bool:
    """Whether rows of a class differ in weight, and the classifier would not notice.

    One that does not declare `uses_weights` is fitted with and without them to find out.
    """
    weights = [samples.weights[samples.labels == k] for k in range(samples.n_classes)]
    if all(np.allclose(own, own[:1]) for own in weights):
        return False
    if classifier.uses_weights is not None:
        return not classifier.uses_weights
    with contextlib.suppress(Exception):  # the tuning reports a classifier that fails
        some = samples.features[:: len(samples) // 200 + 1]
        scores = [
            one_vs_all.score(
                classifier,
                one_vs_all.fit(classifier, each, np.random.default_rng(0)),
                some,
                each.n_classes,
            )
            for each in (samples, _with_class_weights(samples))
        ]
        return np.array_equal(scores[0], scores[1])
    return False


def _with_class_weights(samples: Samples) -> Samples:
    means = np.bincount(samples.labels, samples.weights) / np.bincount(samples.labels)
    return attrs.evolve(samples, weights=means[samples.labels])


def drawn_rows(samples: Samples) -> Samples:
    """Rows repeated or thinned by their weight, each with the mean weight of its class."""
    return _with_class_weights(samples).take(samples.evenly_weighted_rows())
