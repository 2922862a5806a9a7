"""The generalized Gaussian Markov random field of eq. 1.17, minimized by block-ICM.

The energy is Σ RSS/σ² + Σ ‖W(θ − θ′)‖ₚᵖ over voxels that share a face. θ holds the main peaks'
phases, frequencies and dampings, and never an amplitude. Blocks of 3 × 3 × 3 voxels are colored
like a chessboard. Each takes a joint Gauss–Newton step, which is halved until its energy falls.
"""

import attrs
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from claret import Array, InputError
from claret.runtime import check_abort
from claret_quantification.peaks.ishikawa import neighbor_pairs
from claret_quantification.peaks.least_squares import PHASE, SHIFT, WIDTH
from claret_quantification.peaks.parameters import VOXEL_PHASE, ParameterVector
from claret_quantification.peaks.state import Guess, least_squares

MOST_VOXELS = 20_000
_BLOCK = 3


@attrs.frozen
class Ggmrf:
    """A generalized Gaussian Markov random field over neighboring voxels' line shapes.

    Attributes:
        phase: The weight of a difference in phase, per radian.
        frequency: That of a difference in frequency, per Hz.
        damping: That of a difference in damping, per 1/s.
        power: The norm, from 1, which keeps edges, to 2.
        sweeps: How often each voxel is updated.
    """

    phase: float = 20 / np.pi
    frequency: float = 2.0
    damping: float = 0.2
    power: float = 2.0
    sweeps: int = 8

    def __attrs_post_init__(self) -> None:
        if not (1 <= self.power <= 2 and min(self.phase, self.frequency, self.damping) >= 0):
            raise InputError("the GGMRF needs a power from 1 to 2, and weights of at least 0")

    def smooth(self, signals: Array, guess: Guess, layout: ParameterVector, live: Array) -> Array:
        """The values after the sweeps. The rows are the `live` voxels."""
        if len(signals) > MOST_VOXELS:
            raise InputError(f"the GGMRF takes up to {MOST_VOXELS:,} voxels. Use a mask")
        scales = {PHASE: self.phase, SHIFT: self.frequency, WIDTH: np.pi * self.damping}
        weights = np.hstack([w * layout.selector(k)[:, layout.main] for k, w in scales.items()])
        field = _Field(
            signals, layout, *neighbor_pairs(live), weights[layout.line_shape], self.power
        )
        places = np.argwhere(live) // _BLOCK
        blocks, colors = np.unique(places, axis=0, return_inverse=True)[1], places.sum(axis=1) % 2
        guess = attrs.evolve(guess, values=guess.values.copy())
        for color in [0, 1] * self.sweeps:
            check_abort()
            if len(rows := np.flatnonzero(colors == color)):
                field.improve(guess, rows, blocks[rows])
        return guess.values


@attrs.frozen(eq=False)
class _Field:
    signals: Array
    layout: ParameterVector
    first: Array
    second: Array
    weights: Array
    power: float

    def improve(self, guess: Guess, rows: Array, blocks: Array) -> None:
        """Move the blocks of these rows, in `guess.values`."""
        shape = self.layout.line_shape
        before, hessian, pull = self._energies(guess, rows, blocks)
        kept, step = guess.values[rows], self._step(guess, rows, hessian, pull)
        for _ in range(5):
            guess.values[np.ix_(rows, shape)] += step
            worse = self._energies(guess, rows, blocks)[0] > before
            guess.values[rows[worse]] = kept[worse]
            if not worse.any():
                break
            rows, blocks, before, kept, step = (
                x[worse] for x in (rows, blocks, before, kept, step)
            )
            step /= 2

    def _differences(self, values: Array) -> Array:
        gaps = (values[self.first] - values[self.second])[:, self.layout.line_shape]
        gaps[:, VOXEL_PHASE] = np.angle(np.exp(1j * gaps[:, VOXEL_PHASE]))
        return np.asarray(gaps @ self.weights)

    def _energies(self, guess: Guess, rows: Array, blocks: Array) -> tuple[Array, Array, Array]:
        """Refit the amplitudes. Gives the energy of each row's block, and the rows' quadratics."""
        own = guess.take(rows)
        values, hessian, slope, squares, _ = least_squares(
            self.signals[rows], own, self.layout, 0.02, hold=self.layout.line_shape
        )
        guess.values[rows] = values
        block_of = np.full(len(guess.values), -1)
        block_of[rows] = blocks
        owner = np.maximum(block_of[self.first], block_of[self.second])
        penalties = (np.abs(self._differences(guess.values)) ** self.power).sum(axis=1)
        pull = (own.mean - values) / own.variance
        data = squares / own.noise + (pull * (own.mean - values)).sum(axis=1)
        energies = np.bincount(np.r_[blocks, owner] + 1, np.r_[data, penalties])
        hessian /= own.noise[:, None, None]
        np.einsum("vpp->vp", hessian)[:] += 1 / own.variance + 1e-9
        return energies[blocks + 1], hessian, slope / own.noise[:, None] + pull

    def _step(self, guess: Guess, rows: Array, hessian: Array, pull: Array) -> Array:
        """Newton's step on the parabolas that touch |x|ᵖ from above. Blocks do not interact."""
        shape, pairs = self.layout.line_shape, len(self.first)
        (low, high), values = self.layout.bounds, guess.values[rows]
        blocked = np.where(pull < 0, values <= low, values >= high)
        np.einsum("vpp->vp", hessian)[:] += 1e9 * blocked
        covariance = np.linalg.inv(hessian)
        reduced = np.linalg.inv(covariance[:, shape[:, None], shape])
        slope = (reduced @ (covariance @ (pull * ~blocked)[..., None])[:, shape]).ravel()
        ends = np.tile(np.arange(pairs), 2), np.r_[self.first, self.second]
        signs = sparse.csc_array((np.repeat([1.0, -1.0], pairs), ends), (pairs, len(guess.values)))
        jacobian = sparse.kron(signs[:, rows], sparse.csr_array(self.weights.T), format="csr")
        gaps = self._differences(guess.values).ravel()
        stiffness = self.power / 2 * np.maximum(np.abs(gaps), 1e-2) ** (self.power - 2)
        places = np.arange(len(rows) + 1)
        matrix = sparse.bsr_array((reduced, places[:-1], places)).tocsr()
        matrix += jacobian.T @ (jacobian * stiffness[:, None])
        step = spsolve(matrix.tocsc(), slope - jacobian.T @ (stiffness * gaps))
        return np.asarray(step).reshape(len(rows), -1)
