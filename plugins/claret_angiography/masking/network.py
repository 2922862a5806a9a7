"""The small network that tells blood from tails and noise when there are no labels."""

import functools
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

from claret import Array
from claret.io import load
from claret.runtime import kernel

BUILT_IN = Path(__file__).with_name("network.h5")
_CHUNK = 1024


@attrs.frozen(eq=False)
class Network:
    """Layers of rectified linear units. Weights are (outputs, inputs), biases (outputs, 1)."""

    weights: list[Array]
    biases: list[Array]

    def outputs(self, features: Array) -> Array:
        """(1 + units, pixels): the log odds of blood, then the last hidden layer."""
        return np.hstack([np.vstack(each) for each in self._by_chunk(features)])

    def probabilities(self, features: Array) -> Array:
        """(pixels,): those of blood."""
        log_odds = np.concatenate([odds[0] for odds, _ in self._by_chunk(features)])
        return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))

    def _by_chunk(self, features: Array) -> Iterator[tuple[Array, Array]]:
        """A chunk's layers stay in the cache."""
        for start in range(0, features.shape[1] or 1, _CHUNK):
            layer = features[:, start : start + _CHUNK]
            for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
                _rectify(layer := weights @ layer, biases)
            yield self.weights[-1] @ layer + self.biases[-1], layer


@kernel
def _rectify(sums: Array, biases: Array) -> None:
    for unit in range(len(sums)):
        row, bias = sums[unit], biases[unit, 0]
        for n in range(len(row)):
            row[n] = max(row[n] + bias, np.float32(0))


@functools.cache
def built_in() -> Network:
    """The network that ``tests/benchmarks/train_angiography.py`` makes from simulations."""
    return load(BUILT_IN, Network)
