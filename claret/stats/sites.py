"""Figures within sites.

Where sites differ both in their spectra and in how common the disease is, pooled figures reward a
classifier for telling the sites apart. So each site counts with the same weight in both classes.
"""

import numpy as np

from claret.base.data import Array
from claret.base.predictions import Predictions


def site_weight(positives: Array, negatives: Array) -> Array:
    """Mantel and Haenszel's n₁ n₀ / (n₁ + n₀): zero for a site that lacks a class."""
    return np.asarray(positives * negatives / np.maximum(positives + negatives, 1e-300))


def within_site_weights(predictions: Predictions, is_positive: Array) -> Array:
    """The rows' weights, scaled so that each site has the same share of both sides.

    The shares follow `site_weight`, and each side keeps its total.
    """
    if not predictions.by_site:
        return predictions.weights
    sites, weights = predictions.folds, predictions.weights
    positives, negatives = (np.bincount(sites, weights * s) for s in (is_positive, ~is_positive))
    shares = site_weight(positives, negatives)
    shares /= shares.sum() or 1
    side = np.where(is_positive, positives.sum(), negatives.sum())
    at_site = np.where(is_positive, positives[sites], negatives[sites])
    return np.asarray(weights * shares[sites] * side / at_site)


def row_weights(predictions: Predictions) -> Array:
    """`within_site_weights`, averaged over the judged classes."""
    members = (predictions.labels == k for k in predictions.judged_classes)
    return np.asarray(np.mean([within_site_weights(predictions, m) for m in members], axis=0))
