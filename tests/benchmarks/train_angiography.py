"""Trains the built-in network: ``python -m tests.benchmarks.train_angiography OUT.h5``."""

import sys
import warnings

import numpy as np
from numpy.random import Generator

from claret import Array
from claret.io import save
from claret.runtime import parallel_map
from claret_angiography.flow import Frame
from claret_angiography.masking.features import CandidatePixels
from claret_angiography.masking.network import Network
from claret_angiography.simulation import Optics, Scene

_PIXELS_PER_SCENE = 250


def pretrain(scenes: int = 5000, epochs: int = 30) -> Network:
    """Learn from one frame each of many simulated scanners. Their seeds start at a million."""
    from sklearn.neural_network import MLPClassifier

    examples = parallel_map(_example, {n: 10**6 + n for n in range(scenes)}, None).values()
    features, labels = (np.concatenate(part) for part in zip(*examples, strict=True))
    center, spread = features.mean(axis=0), features.std(axis=0)
    features = (features - center) / spread
    learner = MLPClassifier((32, 16), batch_size=512, random_state=np.random.RandomState(0))
    learner.set_params(warm_start=True, max_iter=epochs // 3)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stochastic Optimizer")  # the schedule ends each stage
        for rate in (3e-3, 7e-4, 1e-4):
            learner.set_params(learning_rate_init=rate).fit(features, labels)
    weights = [each.T.copy() for each in learner.coefs_]
    biases = [each[:, None] for each in learner.intercepts_]
    weights[0] /= spread
    biases[0] -= weights[0] @ center[:, None]
    return Network(weights, biases)


def _example(seed: int, shared: None, rng: Generator) -> tuple[Array, Array]:
    scene = Scene.random((1, 112, 112), Optics.random(rng), int(rng.integers(1, 9)), seed)
    motion: float | Array = 0.55 * rng.uniform() ** 2
    if rng.uniform() < 0.15:
        start = rng.integers(-40, 80)
        motion = np.where(np.abs(np.arange(112) - start - 35) < rng.integers(15, 60), motion, 0.01)
    repeats, truth = scene.frame(0, motion, int(rng.choice([2, 3, 4, 4, 5, 5, 5, 5, 8])))
    found = CandidatePixels.of(Frame.of(np.abs(repeats) if rng.uniform() < 0.25 else repeats))
    count = len(found.pixels)
    chosen = rng.permutation(count)[: min(count // 2, _PIXELS_PER_SCENE)]
    return found.features().T[chosen], truth.ravel()[found.pixels[chosen]]


if __name__ == "__main__":
    save(pretrain(), sys.argv[1])
