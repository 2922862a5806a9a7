"""Leading singular vectors of Hankel matrices, by Golub–Kahan–Lanczos steps on a whole batch.

A product with H[i, j] = x[i + j] is a correlation, so it costs two FFTs. The steps run in single
precision, that of the scanners' files.
"""

import attrs
import numpy as np
from scipy import fft

from claret import Array

TOLERANCE = 1e-2
"""The estimated angle between the found subspace and the true one at which a signal is done."""
_STEPS_BETWEEN_TESTS = 12
_ROUNDING = 5e-7
"""What is smaller than this share of the largest singular value is no signal."""
_ABOVE_NOISE = 2.5
"""A squared singular value stands out if it is this many times the first that is not kept."""


@attrs.define(eq=False)
class _Recurrence:
    """αₖ vₖ = Hᴴuₖ − βₖ vₖ₋₁ and βₖ₊₁ uₖ₊₁ = H vₖ − αₖ uₖ, for each signal of a batch."""

    spectra: Array
    left: Array
    """(signals, steps, rows): the u."""
    right: Array
    """The conjugate of the latest v."""
    alpha: Array
    beta: Array

    def correlate(self, vectors: Array, length: int) -> Array:
        product = fft.fft(vectors, self.spectra.shape[1])
        np.conjugate(product, out=product)
        product *= self.spectra
        return np.asarray(fft.ifft(product, overwrite_x=True))[:, :length]

    def step(self, k: int) -> None:
        u, known = self.left[:, k], self.left[:, : k + 1]
        self.right *= -self.beta[:, k, None]
        self.right += self.correlate(u, self.right.shape[1])
        self.alpha[:, k] = _normalize(self.right)
        new = self.left[:, k + 1]
        np.subtract(self.correlate(self.right, u.shape[1]), self.alpha[:, k, None] * u, out=new)
        for _ in range(3):  # again only if most of a vector was rounding error
            overlap = (known @ new.conj()[:, :, None]).conj()
            new -= (overlap.mT @ known)[:, 0]
            if (_norms(overlap[:, :, 0]) <= _norms(new)).all():
                break
        self.beta[:, k + 1] = _normalize(new)

    def ritz(self, steps: int, count: int, exact: bool) -> tuple[Array, Array]:
        """The leading vectors in terms of the u, and their residual over the spectral gap."""
        alpha, beta = self.alpha[:, :steps].astype(float), self.beta[:, : steps + 1].astype(float)
        coupling, k = alpha * beta[:, 1:], np.arange(steps)
        tridiagonal = np.zeros((len(alpha), steps, steps))
        tridiagonal[:, k, k] = alpha**2 + beta[:, :-1] ** 2
        tridiagonal[:, k[1:], k[:-1]] = coupling[:, :-1]
        values, vectors = np.linalg.eigh(tridiagonal)
        gaps = values[:, -count:] - values[:, -count - 1, None] + 1e-12 * values[:, -1:]
        angles = coupling[:, -1:] * np.abs(vectors[:, -1, -count:]) / (gaps + 1e-300)
        real = values[:, -count:] > _ROUNDING**2 * values[:, -1:]
        leading = vectors[:, :, -count:].mT * (real & (exact | (angles < TOLERANCE)))[:, :, None]
        angles *= real
        if not exact:
            angles *= values[:, -count:] > _ABOVE_NOISE * values[:, -count - 1, None]
        return leading, angles.max(axis=1)

    def keep(self, signals: Array, steps: int) -> "_Recurrence":
        """Go on with some signals, by rising number. Their u move up within the same memory."""
        for place, signal in enumerate(signals):
            self.left[place, : steps + 1] = self.left[signal, : steps + 1]
        rest = (part[signals] for part in (self.right, self.alpha, self.beta))
        return _Recurrence(self.spectra[signals], self.left[: len(signals)], *rest)


def _norms(vectors: Array) -> Array:
    parts = vectors.view(np.float32)
    return np.asarray(np.sqrt(np.vecdot(parts, parts)))


def _normalize(vectors: Array) -> Array:
    norms = _norms(vectors)
    vectors.view(np.float32)[:] *= ((norms > _ROUNDING) / norms.clip(_ROUNDING))[:, None]
    return norms


def leading_vectors(signals: Array, count: int, exact: bool = True) -> Array:
    """(signals, count, rows): left singular vectors of each signal's nearly square matrix.

    Unless `exact`, only those must converge that stand out. Those of noise take longest, and
    come back as zero if they have not converged by then.
    """
    batch, points = signals.shape
    rows = points - points // 2
    most = min(6 * count + 48, rows - 1)
    scaled = (signals / np.abs(signals).max(axis=1, keepdims=True)).astype(np.complex64)
    state = _Recurrence(
        fft.fft(scaled, fft.next_fast_len(points)),
        np.empty((batch, most + 1, rows), np.complex64),
        np.zeros((batch, points + 1 - rows), np.complex64),
        *np.zeros((2, batch, most + 1), np.float32),
    )
    start = np.random.default_rng(0).standard_normal((1, 2 * state.right.shape[1]), np.float32)
    state.left[:, 0] = state.correlate(start.view(np.complex64).repeat(batch, axis=0), rows)
    _normalize(state.left[:, 0])
    found = np.empty((batch, count, rows), complex)
    waiting, taken = np.arange(batch), 0
    first = 4 * count + 6 if exact else count + 13
    for steps in [*range(first, most, _STEPS_BETWEEN_TESTS), most]:
        for k in range(taken, steps):
            state.step(k)
        weights, angles = state.ritz(steps, count, exact)
        done = (angles < TOLERANCE) | (steps == most)
        vectors = weights[done].astype(np.float32) @ state.left[done, :steps].view(np.float32)
        found[waiting[done]] = vectors.view(np.complex64)
        if done.all():
            break
        if done.any():
            state, waiting = state.keep(np.flatnonzero(~done), steps), waiting[~done]
        taken = steps
    return found
