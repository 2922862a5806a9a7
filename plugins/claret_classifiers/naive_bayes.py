"""Gaussian naive Bayes."""

import attrs
import numpy as np
from numpy.random import Generator

from claret import Array, Classifier, Samples, parameter


@attrs.frozen(eq=False)
class Gaussians:
    """(classes, channels) means and variances, and each class's log prior."""

    means: Array
    variances: Array
    log_priors: Array


@attrs.frozen
class NaiveBayes(Classifier):
    """Every channel is an independent Gaussian within each class."""

    uses_weights = True

    smoothing: float = parameter(
        1e-6, "The share of a channel's overall variance that is added to each class's", above=0
    )

    def fit(self, samples: Samples, rng: Generator) -> Gaussians:
        members = np.eye(samples.n_classes)[samples.labels].T * samples.weights
        totals = members.sum(axis=1, keepdims=True)
        means = members @ samples.features / totals
        variances = members @ np.square(samples.features - means[samples.labels]) / totals
        variances += self.smoothing * samples.features.var(axis=0)
        variances[:, np.ptp(samples.features, axis=0) == 0] = np.inf
        return Gaussians(means, variances, np.log(totals[:, 0] / totals.sum()))

    def score(self, model: Gaussians, features: Array) -> Array:
        """Log odds against the rest. Correlated channels inflate them, so asinh tames the tails."""
        spreads = np.log(np.where(np.isinf(model.variances), 1, model.variances)).sum(axis=1)
        pairs = zip(model.means, model.variances, strict=True)
        distances = np.array(
            [np.square(features - mean) @ (1 / variance) for mean, variance in pairs]
        )
        joint = (model.log_priors - spreads / 2)[:, None] - distances / 2
        rest = [np.logaddexp.reduce(np.delete(joint, k, axis=0)) for k in range(len(joint))]
        return np.asarray(np.arcsinh((joint - rest) / 4).T)
