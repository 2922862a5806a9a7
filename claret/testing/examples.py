"""Small seeded inputs for the checks."""

import numpy as np

from claret.base.data import Block, Samples
from claret.base.predictions import Predictions
from claret.suite.training.calibration import softmax


def samples(classes: int = 2, seed: int = 0) -> Samples:
    """Positive features of twelve patients, whose classes any sound classifier tells apart."""
    rng, rows = np.random.default_rng(seed), 60 * classes
    labels, patients = np.arange(rows) % classes, rng.integers(12, size=rows)
    signal = 2.5 * (np.arange(6) % classes == labels[:, None])
    return Samples.of(6 + signal + rng.normal(size=(rows, 6)), labels, patients)


def block(seed: int = 0) -> Block:
    """The features of `samples` on a ppm axis."""
    return Block(samples(seed=seed).features, axis=np.linspace(4, 1, 6), axis_unit="ppm")


def predictions(classes: int = 2, skill: float = 2, seed: int = 0) -> Predictions:
    """Held-out predictions of 24 patients in 8 folds. With no `skill` they are guesses."""
    labels, patients = np.arange(480) % classes, np.arange(480) // 20
    noise = np.random.default_rng(seed).normal(size=(480, classes))
    shares = softmax(skill * np.eye(classes)[labels] + noise)
    odds = np.log(shares / (1 - shares))
    return Predictions(labels, odds, shares, shares.argmax(axis=1), patients, patients % 8, 1)
