"""The conjugate factors of variational inference, each with its share of the evidence bound."""

import attrs
import numpy as np
from scipy.special import digamma, gammaln

from claret import Array

LOG_2PI = float(np.log(2 * np.pi))
_SHAPE, _RATE = 2.0, 1.0
"""The Gamma prior of every precision."""


@attrs.frozen(eq=False)
class GammaPrecision:
    """The Gamma posterior of λ, given `count` values from N(0, 1/λ) and their expected squares."""

    count: Array | float = 0.0
    squares: Array | float = 0.0

    @property
    def mean(self) -> Array:
        return np.asarray((_SHAPE + self.count / 2) / (_RATE + self.squares / 2))

    def bound(self) -> float:
        """E log p(values, λ) − E log q(λ). At the optimal q, that is the log of its normalizer."""
        shape, rate = _SHAPE + self.count / 2, _RATE + self.squares / 2
        normalizers = (
            gammaln(shape) - shape * np.log(rate) - gammaln(_SHAPE) + _SHAPE * np.log(_RATE)
        )
        return float(np.sum(normalizers - self.count / 2 * LOG_2PI))


@attrs.frozen(eq=False)
class Dirichlet:
    """The posterior of probabilities along the last axis; a Beta for two classes."""

    prior: Array
    counts: Array

    @property
    def mean(self) -> Array:
        total = self.prior + self.counts
        return np.asarray(total / total.sum(axis=-1, keepdims=True))

    @property
    def expected_log(self) -> Array:
        total = self.prior + self.counts
        return np.asarray(digamma(total) - digamma(total.sum(axis=-1, keepdims=True)))

    def bound(self) -> float:
        """E log p(counts, θ) − E log q(θ), at the optimal q."""
        return float(np.sum(_log_beta(self.prior + self.counts) - _log_beta(self.prior)))


@attrs.frozen(eq=False)
class Weights:
    """The Gaussian posterior of a weight vector."""

    mean: Array
    covariance: Array

    @classmethod
    def solve(cls, gram: Array, prior_precision: Array | float, shift: Array) -> "Weights":
        """From the natural parameters: the precision is gram + prior_precision × I."""
        covariance = np.linalg.inv(gram + prior_precision * np.eye(len(gram)))
        return cls(covariance @ shift, covariance)

    def squares(self, around: Array | float = 0.0) -> float:
        """E |w − around|²."""
        return float(np.sum((self.mean - around) ** 2) + np.trace(self.covariance))

    def variances(self, features: Array) -> Array:
        """Of wᵀφ, for each row φ."""
        return np.asarray(np.einsum("ij,ij->i", features @ self.covariance, features))

    def entropy(self) -> float:
        return float(np.linalg.slogdet(self.covariance)[1] + len(self.mean) * (1 + LOG_2PI)) / 2


def gaussian_entropy(variances: Array) -> float:
    return float(np.sum(np.log(variances) + 1 + LOG_2PI)) / 2


def logistic_curvature(squares: Array) -> Array:
    """The precision that Jaakkola and Jordan's bound gives a log odds x with E x² = `squares`."""
    touch = np.sqrt(squares) + 1e-9
    return np.asarray(np.tanh(touch / 2) / (2 * touch))


def logistic_bound(targets: Array, means: Array, squares: Array) -> Array:
    """Their lower bound on E log Ber(target | σ(x)), at its best point of contact."""
    touch = np.sqrt(squares)
    return np.asarray((targets - 0.5) * means - touch / 2 - np.log1p(np.exp(-touch)))


def normalized(logs: Array) -> Array:
    """The softmax of (rows, classes). Short rows reduce far faster in column-major order."""
    logs = np.asfortranarray(logs)
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _log_beta(counts: Array) -> Array:
    return np.asarray(gammaln(counts).sum(axis=-1) - gammaln(counts.sum(axis=-1)))
