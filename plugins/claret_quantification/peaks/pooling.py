"""Priors for each voxel's line shape, learned from the other voxels (empirical Bayes).

A peak's own shift, width and phase scatter around one value for the scan. The voxel's shift, width
and phase scatter around a smooth field. How much they scatter, and how smooth the field is, is
measured, so a rough scan is not smoothed. Amplitudes get no prior.
"""

import attrs
import numpy as np
from scipy import ndimage

from claret import Array
from claret_quantification.peaks.parameters import (
    VOXEL_PHASE,
    VOXEL_SHIFT,
    VOXEL_WIDTH,
    ParameterVector,
)
from claret_quantification.peaks.state import FitState, Guess
from claret_quantification.result import on_grid

FEWEST_VOXELS = 12
_FIELDS = (VOXEL_PHASE, VOXEL_SHIFT, VOXEL_WIDTH)
_REACHES = (0.6, 1.0, 1.7, 3.0, 8.0)
_OUTLIER = 3.5


def learn_priors(
    guess: Guess, fit: FitState, layout: ParameterVector, live: Array, trusted: Array
) -> Guess:
    """One step of Fisher scoring on the evidence of the trusted rows."""
    shape = layout.line_shape
    usual, (low, high) = layout.deviation[shape] ** 2, layout.bounds[:, shape]
    mean, variance = guess.mean[:, shape], guess.variance[:, shape]
    curvature = np.einsum("vqq->vq", fit.information).clip(1e-6 / variance)
    worst = (fit.score**2 / curvature).max(axis=1)
    weights = trusted * np.minimum(
        1, max(_OUTLIER**2, 4 * np.median(worst[trusted])) / (worst + 1e-9)
    )

    total = np.einsum("v,vqr->qr", weights, fit.information) + np.diag(1 / usual)
    pull = weights @ fit.score + (layout.mean[shape] - mean[0]) / usual * (shape > VOXEL_WIDTH)
    step = _bounded_step(total, pull, low - mean.max(axis=0), high - mean.min(axis=0))
    score = fit.score - fit.information @ step.astype(np.float32)

    pairs = np.einsum("v,vqr,vqr->qr", weights, fit.information, fit.information)
    pairs += np.diag(1 / usual**2)
    scatter = variance[0] + np.linalg.solve(pairs, weights @ (score**2 - curvature))
    scatter = scatter.clip(usual / 100, usual * 100) + 1 / total.diagonal()
    means, variances = guess.mean.copy(), guess.variance.copy()
    means[:, shape], variances[:, shape] = mean + step, scatter
    for q in _FIELDS:
        seen = means[:, q] + score[:, q] / curvature[:, q]
        error = (1 / curvature[:, q] - variance[:, q]).clip(1e-3 / curvature[:, q])
        field, spread = _field(seen, error, trusted, live, circular=q == VOXEL_PHASE)
        means[:, q], variances[:, q] = field, spread.clip(usual[q] * 1e-6, usual[q] * 4)
    means[:, shape] = means[:, shape].clip(low, high)
    return attrs.evolve(guess, mean=means, variance=variances)


def _bounded_step(curvature: Array, pull: Array, low: Array, high: Array) -> Array:
    """Newton's step, taken again with those held that it has moved past a bound."""
    wanted = np.linalg.solve(curvature, pull)
    step = wanted.clip(low, high)
    free = step == wanted
    step[free] += np.linalg.solve(curvature[np.ix_(free, free)], (pull - curvature @ step)[free])
    return np.asarray(step.clip(low, high))


def _field(
    seen: Array, error: Array, trusted: Array, live: Array, circular: bool
) -> tuple[Array, Array]:
    """Each row's value as the others predict it, and the variance of its truth around that."""
    weights = trusted / (error + np.median(error[trusted]))
    values = np.exp(1j * seen) if circular else seen
    candidates = []
    for reach in _REACHES:
        smooth, support = _from_others(values, weights, live, reach)
        if reach > _REACHES[1]:  # smoothing what is left restores slopes and bends (twicing)
            smooth += _from_others(values - smooth, weights, live, reach)[0]
        misses = np.angle(values * smooth.conj()) if circular else seen - smooth
        typical = np.median((weights * misses**2)[trusted])
        candidates.append((np.minimum(weights * misses**2, 20 * typical).sum(), misses, support))
    _, misses, support = min(candidates, key=lambda each: each[0])
    spread = _spread(misses[trusted] ** 2, error[trusted])
    # A voxel at an edge, or with no neighbors, keeps its own value.
    apart = (misses**2 > _OUTLIER**2 * (error + spread)) & trusted
    return seen - misses, np.where(support > 1e-6, spread + apart * misses**2, np.inf)


def _from_others(values: Array, weights: Array, live: Array, reach: float) -> tuple[Array, Array]:
    """The Gaussian mean of the other rows' values, and the weight that it rests on."""
    bells = [np.exp(-0.5 * (np.subtract.outer(*[range(n)] * 2) / reach) ** 2) for n in live.shape]

    def others(each: Array) -> Array:
        grid = np.einsum("ax,by,cz,xyz->abc", *bells, on_grid(each, live, 0), optimize=True)
        return np.asarray(grid[live] - each)

    weights = weights / weights.max()
    support = others(weights)
    return others(weights * values) / support.clip(1e-9), support


def _spread(squares: Array, errors: Array) -> float:
    """The likeliest variance beyond the errors', with outliers cut back."""
    spread = float(np.median(squares))
    for _ in range(8):
        weights = (errors + spread) ** -2.0
        kept = np.minimum(squares, _OUTLIER**2 * (errors + spread))
        spread = max(weights @ (kept - errors) / weights.sum(), 0.0)
    return spread + float(weights.sum() ** -0.5)


def usual_shifts(shifts: Array, trusted: Array, live: Array) -> Array:
    """The median around each row, for which untrusted voxels count as the nearest trusted."""
    unknown = ~on_grid(trusted, live, False)
    nearest = ndimage.distance_transform_edt(unknown, return_distances=False, return_indices=True)
    size = (3, 3, 3) if min(live.shape) > 2 else [5 if n > 2 else 1 for n in live.shape]
    filled = on_grid(shifts, live)[tuple(nearest)]
    return np.asarray(ndimage.median_filter(filled, size, mode="mirror")[live])
