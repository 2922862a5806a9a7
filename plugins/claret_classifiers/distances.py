"""Squared Euclidean distances through BLAS, in pieces of bounded size."""

from collections.abc import Iterator

import numpy as np

from claret import Array
from claret.runtime import check_abort


def squared_distances(queries: Array, points: Array) -> Iterator[tuple[slice, Array]]:
    """Successive (some queries, points) matrices, each with the queries that it is for."""
    norms, step = np.square(points).sum(axis=1), max(2**20 // len(points), 16)
    for start in range(0, len(queries), step):
        check_abort()
        some = queries[start : start + step]
        distances = (-2 * some) @ points.T
        distances += norms
        distances += np.square(some).sum(axis=1, keepdims=True)
        yield slice(start, start + step), distances
