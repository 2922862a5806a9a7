"""The small network that tells blood from tails and noise when there are no labels."""

import functools
from pathlib import Path

import attrs
import numpy as np

from claret import Array
from claret.io import load

BUILT_IN = Path(__file__).with_name("network.h5")
_CHUNK = 2048


@attrs.frozen(eq=False)
class Network:
    """Layers of rectified linear units. Weights are (outputs, inputs), biases (outputs, 1)."""

    weights: list[Array]
    biases: list[Array]

    def outputs(self, features: Array) -> Array:
        """(1 + units, pixels): the log odds of blood, then the last hidden layer."""
        out = np.empty((1 + len(self.biases[-2]), features.shape[1]), np.float32)
        for start in range(0, features.shape[1], _CHUNK):  # a chunk's layers stay in the cache
            chunk = slice(start, start + _CHUNK)
            layer = features[:, chunk]
            for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
                layer = weights @ layer
                layer += biases
                np.maximum(layer, 0, out=layer)
            out[:1, chunk], out[1:, chunk] = self.weights[-1] @ layer + self.biases[-1], layer
        return out


@functools.cache
def built_in() -> Network:
    """The network that `claret_angiography.pretraining` makes from simulations."""
    return load(BUILT_IN, Network)
