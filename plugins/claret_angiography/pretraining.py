"""Train the built-in network anew: ``python -m claret_angiography.pretraining``."""

import numpy as np
from numpy.random import Generator

from claret import Array
from claret.io import save
from claret.runtime import parallel_map
from claret_angiography.features import Candidates
from claret_angiography.flow import Frame
from claret_angiography.network import BUILT_IN, Network
from claret_angiography.simulation import Optics, Scene

_PIXELS_PER_SCENE = 250


def pretrain(scenes: int = 2000, epochs: int = 24) -> Network:
    """Learn from one frame each of many simulated scanners. Their seeds start at a million."""
    from sklearn.neural_network import MLPClassifier

    examples = parallel_map(_example, {n: 10**6 + n for n in range(scenes)}, None).values()
    features, labels = (np.concatenate(part) for part in zip(*examples, strict=True))
    center, spread = features.mean(axis=0), features.std(axis=0)
    features = (features - center) / spread
    learner = MLPClassifier((32, 16), batch_size=512, learning_rate_init=4e-3)
    learner.set_params(random_state=np.random.RandomState(0))
    for epoch in range(epochs):
        learner.partial_fit(features, labels, classes=[False, True])
        learner._optimizer.learning_rate_init = 4e-3 * (1 - epoch / epochs) ** 2
    weights = [each.T.copy() for each in learner.coefs_]
    biases = [each[:, None] for each in learner.intercepts_]
    weights[0] /= spread
    biases[0] -= weights[0] @ center[:, None]
    return Network(weights, biases)


def _example(seed: int, shared: None, rng: Generator) -> tuple[Array, Array]:
    scene = Scene.random((1, 112, 112), Optics.random(rng), int(rng.integers(1, 9)), seed)
    motion = 0.55 * rng.uniform() ** 2
    repeats, truth = scene.frame(0, motion, int(rng.choice([2, 3, 4, 4, 5, 5, 5, 5, 8])))
    found = Candidates.of(Frame.of(np.abs(repeats) if rng.uniform() < 0.25 else repeats))
    count = len(found.pixels)
    chosen = rng.permutation(count)[: min(count // 2, _PIXELS_PER_SCENE)]
    return found.features.T[chosen], truth.ravel()[found.pixels[chosen]]


if __name__ == "__main__":
    save(pretrain(), BUILT_IN)
