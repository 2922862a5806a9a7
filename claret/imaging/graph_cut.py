"""The exact minimum of a binary energy with pairwise terms, as a minimum s–t cut."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from claret.base.data import Array

_CAPACITY = 2**29
"""SciPy's max-flow takes int32, and overflows silently. An edge plus its reverse must fit."""


def min_cut(unary: Array, first: Array, second: Array, forward: Array, backward: Array) -> Array:
    """The boolean x that minimizes Σ unary[i] x[i] + Σ over edges of their cost.

    An edge costs `forward` if x[first] and not x[second], and `backward` the other way round. Edge
    costs are not negative. Any cost may be infinite. Of equal minima, the fewest true is returned.
    """
    nodes = len(unary)
    source, sink, everyone = nodes, nodes + 1, np.arange(nodes)
    tails = np.concatenate([first, second, np.full(nodes, source), everyone])
    heads = np.concatenate([second, first, everyone, np.full(nodes, sink)])
    costs = np.concatenate([forward, backward, np.maximum(-unary, 0), np.maximum(unary, 0)])
    used = costs > 0
    graph = sparse.csr_array((costs[used], (tails[used], heads[used])), shape=(nodes + 2,) * 2)
    finite = graph.data[np.isfinite(graph.data)]
    # With infinite edges, all finite ones together must stay below one of them.
    scale = (finite.max(initial=0) if len(finite) == graph.nnz else 2 * finite.sum()) or 1
    graph.data = np.rint(np.minimum(graph.data / scale, 1) * _CAPACITY).astype(np.int32)
    graph.indices, graph.indptr = graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    residual = (graph - csgraph.maximum_flow(graph, source, sink).flow) > 0
    chosen = np.zeros(nodes + 2, bool)
    chosen[csgraph.breadth_first_order(residual, source, return_predecessors=False)] = True
    return chosen[:nodes]
