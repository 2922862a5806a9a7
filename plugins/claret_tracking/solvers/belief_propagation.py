"""The probability of every candidate link, by belief propagation over all frames at once.

A lineage's weight is a product over the detections. Each has one incoming link or is born, and
moves, divides or dies; or it is spurious and has no link. With I the sum of the messages on its
incoming links and O the weighted sum over its moves and divisions, its total weight is

    Z = (birth + I) (death + O) + spurious.

Its message to a link is the part of Z with that link, over the part without.
"""

from itertools import pairwise

import attrs
import numpy as np

from claret import Array
from claret.runtime import check_abort, kernel, parallel_each

MOST_SWEEPS = 100
_TOLERANCE = 1e-3
_FEWEST_IN_A_PART = 20_000


@attrs.frozen(eq=False)
class Events:
    """Links sorted by source, with their weights as moves; pairs of links, as divisions."""

    source: Array
    target: Array
    move: Array
    pairs: Array
    division: Array

    @classmethod
    def join(cls, parts: list["Events"]) -> "Events":
        """The events of consecutive frames as one."""
        offsets = np.cumsum([0] + [len(part.source) for part in parts[:-1]], dtype=np.int32)
        shifted = [attrs.evolve(p, pairs=p.pairs + o) for p, o in zip(parts, offsets, strict=True)]
        return cls(
            *parallel_each(np.concatenate, [*zip(*map(attrs.astuple, shifted), strict=True)])
        )

    def starts(self, detections: int) -> list[Array]:
        """Where each detection's links begin, and where its pairs do."""
        rows = np.arange(detections + 1, dtype=self.source.dtype)
        sources = self.source, self.source[self.pairs[:, 0]]
        return parallel_each(lambda each: np.searchsorted(each, rows), sources)


def link_odds(events: Events, birth: Array, death: Array, spurious: float) -> Array:
    """The odds that each link is part of the lineage."""
    outgoing, dividing = events.starts(len(birth))
    incoming, arrivals = _group(events.target, len(birth))
    forward, backward = events.move.astype(float), np.ones(len(events.move))
    belief, waiting = np.zeros(len(events.move), np.float32), np.ones(len(birth), np.bool_)
    graph = (outgoing, dividing, incoming, arrivals, events.source, events.target, events.pairs)
    weights = (events.move, events.division, birth, death)
    parts = _parts(outgoing, events.target)

    def update(some: list[tuple[int, int]]) -> None:
        state = forward, backward, belief, waiting
        parallel_each(lambda rows: _sweep(graph, weights, spurious, *state, *rows), some)

    for sweep in range(MOST_SWEEPS):
        check_abort()
        waiting |= sweep < 4 or sweep % 16 == 0
        update(parts[::2])
        update(parts[1::2])
        if not waiting.any():
            break
    return np.asarray(forward * backward)


def _parts(outgoing: Array, target: Array) -> list[tuple[int, int]]:
    """Runs of rows that no link jumps over. So every other one can be updated at the same time."""
    ends, rows = [0], len(outgoing) - 1
    while ends[-1] < rows:
        reached = int(target[: outgoing[ends[-1]]].max(initial=0)) + 1
        ends.append(min(max(ends[-1] + _FEWEST_IN_A_PART, reached), rows))
    return list(pairwise(ends))


@kernel
def _group(keys: Array, size: int) -> tuple[Array, Array]:
    """A counting sort: where each key's items start, and the items."""
    starts = np.zeros(size + 2, np.int64)
    for key in keys:
        starts[key + 2] += 1
    for key in range(size):
        starts[key + 2] += starts[key + 1]
    items = np.empty(len(keys), np.int32)
    for item in range(len(keys)):
        items[starts[keys[item] + 1]] = item
        starts[keys[item] + 1] += 1
    return starts, items


@kernel
def _sweep(
    graph: tuple[Array, ...],
    weights: tuple[Array, ...],
    spurious: float,
    forward: Array,
    backward: Array,
    belief: Array,
    waiting: Array,
    start: int,
    stop: int,
) -> None:
    """Update the `waiting` detections. One that changes a link's belief wakes the other end."""
    outgoing, dividing, incoming, arrivals, source, target, pairs = graph
    move, division, birth, death = weights
    for row in range(start, stop):
        if not waiting[row]:
            continue
        waiting[row] = False
        into, out = 0.0, 0.0
        for place in range(incoming[row], incoming[row + 1]):
            into += forward[arrivals[place]]
        for link in range(outgoing[row], outgoing[row + 1]):
            forward[link] = move[link]
            out += move[link] * backward[link]
        for pair in range(dividing[row], dividing[row + 1]):
            a, b = pairs[pair, 0], pairs[pair, 1]
            forward[a] += division[pair] * backward[b]
            forward[b] += division[pair] * backward[a]
            out += division[pair] * backward[a] * backward[b]
        floor = death[row] + spurious / (birth[row] + into)
        for link in range(outgoing[row], outgoing[row + 1]):
            forward[link] /= floor + max(out - forward[link] * backward[link], 1e-15 * out)
            if _revised(belief, link, forward[link] * backward[link]):
                waiting[target[link]] = True
        floor = birth[row] + spurious / (death[row] + out)
        for place in range(incoming[row], incoming[row + 1]):
            link = arrivals[place]
            backward[link] = 1 / (floor + max(into - forward[link], 1e-15 * into))
            if _revised(belief, link, forward[link] * backward[link]):
                waiting[source[link]] = True


@kernel(inline="always")
def _revised(belief: Array, link: int, odds: float) -> bool:
    probability = odds / (1 + odds)
    if abs(probability - belief[link]) < _TOLERANCE:
        return False
    belief[link] = probability
    return True
