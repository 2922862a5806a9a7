"""The exact minimum of a convex prior over ordered labels (Ishikawa, IEEE PAMI 25, 2003)."""

import numpy as np

from claret import Array, InputError
from claret.imaging import min_cut

MOST_EDGES = 30_000_000


def neighbor_pairs(live: Array) -> tuple[Array, Array]:
    """The row numbers of live voxels that share a face.

    Args:
        live: A boolean grid of any dimension. Its true voxels are numbered in C order.

    Returns:
        The first and the second voxel of each pair, each (pairs,).
    """
    rows = np.where(live, np.cumsum(live).reshape(live.shape) - 1, -1)
    along = [np.moveaxis(rows, axis, 0) for axis in range(rows.ndim)]
    pairs = np.hstack([[each[:-1].ravel(), each[1:].ravel()] for each in along])
    first, second = pairs[:, (pairs >= 0).all(axis=0)]
    return first, second


def convex_labeling(
    costs: Array, first: Array, second: Array, weight: float = 1, power: float = 1
) -> Array:
    """The labels l that minimize Σ costs[v, l[v]] + weight Σ |l[first] − l[second]|^power.

    A site has a chain of nodes, of which node k is true if l > k. An edge between node i of one
    site and node j of another carries the penalty's second difference at i − j.

    Args:
        costs: (sites, labels).
        first: (pairs,), one site of each pair of neighbors.
        second: (pairs,), the other.
        weight: That of the neighbors' differences.
        power: At least 1, so that the penalty is convex.

    Returns:
        (sites,), the labels.
    """
    sites, steps = costs.shape[0], costs.shape[1] - 1
    if power < 1:
        raise InputError(f"the power must be at least 1, not {power:g}")
    gaps = np.arange(steps)
    bends = weight * (np.abs(gaps - 1.0) ** power - 2.0 * gaps**power + (gaps + 1.0) ** power)
    bends[:1] /= 2
    high, low = np.nonzero(np.tril(bends[np.abs(gaps[:, None] - gaps)] > 1e-12 * weight))
    if (edges := 2 * len(first) * len(high)) > MOST_EDGES:
        raise InputError(
            f"the graph cut would have {edges:,} edges, past the limit of {MOST_EDGES:,}. "
            "Use a mask or the default method"
        )
    nodes = np.arange(sites * steps).reshape(sites, steps)
    one, other = np.concatenate([first, second]), np.concatenate([second, first])
    tails = np.concatenate([nodes[one][:, high].ravel(), nodes[:, 1:].ravel()])
    heads = np.concatenate([nodes[other][:, low].ravel(), nodes[:, :-1].ravel()])
    rises = np.diff(costs)
    # No cut gains by breaking a chain at this price, and a finite one keeps the cut's precision.
    most = np.bincount(one, minlength=sites) * weight * steps**power + np.abs(rises).sum(axis=1)
    chains = np.repeat(2 * most + weight, max(steps - 1, 0))
    forward = np.concatenate([np.tile(bends[high - low], len(one)), chains])
    above = min_cut(rises.ravel(), tails, heads, forward, np.zeros_like(forward))
    return np.asarray(above.reshape(sites, steps).sum(axis=1))
