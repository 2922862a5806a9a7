"""Nearest neighbors."""

from scipy.spatial import KDTree

from claret import Array


def nearest(points: Array, queries: Array, most: int) -> tuple[Array, Array]:
    """Distances and indices, each (queries, k), of up to `most` points, the nearest first."""
    k = min(most, len(points))
    distance, index = KDTree(points, balanced_tree=False, compact_nodes=False).query(queries, k)
    return distance.reshape(len(queries), k), index.reshape(len(queries), k)
