"""How sure each chosen link is.

Belief propagation is blind to one doubt: whether two cells have changed places. However close the
call, it settles on one side. So the odds of each such exchange are added to its beliefs.
"""

import numpy as np

from claret import Array
from claret.runtime import kernel, parallel_runs
from claret_tracking.solvers.belief_propagation import Events


def confidence(events: Events, probability: Array, parent: Array) -> Array:
    """The probability of each detection's `parent`, or of its having none."""
    chosen = np.flatnonzero(parent[events.target] == events.source)
    belief = 1 - np.bincount(events.target, probability, len(parent))
    belief[parent >= 0] = 0
    belief[events.target[chosen]] = probability[chosen]
    outgoing, dividing = events.starts(len(parent))
    graph = (outgoing, events.source, events.target, parent)
    weights = (events.move, dividing, events.pairs, events.division)
    odds = np.zeros(len(parent))
    parallel_runs(lambda run: _add_exchanges(chosen[run], graph, weights, odds), len(chosen), 2**14)
    return np.asarray(np.clip(belief, 0, 1) / (1 + odds))


@kernel
def _add_exchanges(
    chosen: Array, graph: tuple[Array, ...], weights: tuple[Array, ...], odds: Array
) -> None:
    """For each child a of i, the sum over children b of j of w(i→b) w(j→a) / (w(i→a) w(j→b))."""
    outgoing, source, target, parent = graph
    for link in chosen:
        i, a = source[link], target[link]
        for other in range(outgoing[i], outgoing[i + 1]):
            b = target[other]
            j = parent[b]
            if j >= 0 and j != i:
                odds[a] += _gain(j, b, a, graph, weights) * _gain(i, a, b, graph, weights)


@kernel
def _gain(
    mother: int, old: int, new: int, graph: tuple[Array, ...], weights: tuple[Array, ...]
) -> float:
    """The factor on the weight of a cell's move or division if `new` replaces its child `old`."""
    outgoing, _, target, parent = graph
    move, dividing, pairs, division = weights
    sister, before, after = -1, 0.0, 0.0
    for link in range(outgoing[mother], outgoing[mother + 1]):
        if target[link] == old:
            before = move[link]
        elif target[link] == new:
            after = move[link]
        elif parent[target[link]] == mother:
            sister = target[link]
    if sister >= 0:
        before, after = 0.0, 0.0
        for pair in range(dividing[mother], dividing[mother + 1]):
            a, b = target[pairs[pair, 0]], target[pairs[pair, 1]]
            other = b if a == sister else a if b == sister else -1
            if other == old:
                before = division[pair]
            elif other == new:
                after = division[pair]
    return after / before if before > 0 else 0.0
