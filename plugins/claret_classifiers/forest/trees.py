"""Kernels that grow and apply fully grown Gini trees on features binned into 256 quantiles.

A split between two occupied bins lies midway between their values, as in an exact tree. With at
most 256 distinct values in a channel, the tree is the exact one.

Trees for several values of mtry grow together. At a node, all try the same channels in the same
order, each up to its own mtry, and they share the node's descendants for as long as they agree.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from claret import Array
from claret.runtime import kernel
from claret_classifiers.forest.binning import BINS, Binned

LEAF = -1

_ONE, _32 = np.uint64(1), np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)
_BIT = np.zeros((BINS, 4), np.uint64)
"""Each bin's bit in a set of four words."""
_BIT[range(BINS), np.arange(BINS) // 64] = _ONE << np.arange(BINS, dtype=np.uint64) % 64

_borrowing = kernel(_nrt=False)
"""For kernels that make no arrays, and so can skip numba's costly counting of references."""


class Nodes(NamedTuple):
    """A node's children are `child` and `child` + 1; a leaf's `child` is a row of `shares`."""

    channel: Array
    threshold: Array
    child: Array
    shares: Array
    gains: Array
    """Each channel's total decrease in Gini impurity."""


class _Node(NamedTuple):
    """A node that the trees with the mtries from `low` to before `high` have in common."""

    rows: Array
    queries: Array
    low: int
    high: int
    number: int
    seed: Any


class _Scratch(NamedTuple):
    draws: Array
    packed: Array
    pairs: Array
    cells: Array
    counts: Array
    menu: Array
    """The channels in order, and below them the swaps that shuffle them."""
    choices: Array
    """For each mtry, the best channel and its key."""


@kernel
def _next(state: Any) -> Any:
    """A step of the SplitMix64 generator."""
    z = state + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


@kernel
def _below(state: Any, bound: int) -> Any:
    return np.int64(((state >> _32) * np.uint64(bound)) >> _32)


@kernel
def bootstrap(chances: Array, state: Any, draws: Array) -> Array:
    """Draw as many rows as there are. Returns the distinct ones; `draws` gets their counts."""
    draws[:] = 0
    drawn = 0
    while drawn < len(draws):
        state += np.uint64(0x9E3779B97F4A7C15)
        random = _next(state)
        row = _below(random, len(draws))
        if random & _LOW_HALF <= chances[row] * 2.0**32:
            draws[row] += 1
            drawn += 1
    in_bag, distinct = np.empty(len(draws), np.uint32), 0
    for row in range(len(draws)):
        in_bag[distinct] = row
        distinct += draws[row] > 0
    return in_bag[:distinct]


@kernel
def _key(gain: float, cell: Any) -> Any:
    """A gain with its bin in the lowest bits, so that one branch-free maximum finds both."""
    return (np.float64(gain).view(np.int64) | 255) - np.int64(cell)


@_borrowing
def _best_of_two(column: Array, rows: Array, packed: Array, whole: Any, cells: Array) -> Any:
    """The key of the best split in a node of two classes; −1 if the channel is constant there.

    One word holds a count of rows above a count of the second class. With L of the node's N rows on
    the left, L₁ and N₁ in the second class, the Gini gain is 2 (L₁N − N₁L)² / (N L (N − L)).
    """
    set0 = set1 = set2 = set3 = np.uint64(0)
    for i in range(len(rows)):
        cell = column[rows[i]]
        cells[cell] += packed[i]
        set0, set1 = set0 | _BIT[cell, 0], set1 | _BIT[cell, 1]
        set2, set3 = set2 | _BIT[cell, 2], set3 | _BIT[cell, 3]
    total, ones = np.int64(whole >> _32), np.int64(whole & _LOW_HALF)
    running, best, occupied, start = np.uint64(0), np.int64(-1), 0, np.uint64(0)
    for bits in (set0, set1, set2, set3):
        while bits:
            cell = start + trailing_zeros(bits)
            bits &= bits - _ONE
            running += cells[cell]
            cells[cell] = 0
            left = np.int64(running >> _32)
            excess = float(np.int64(running & _LOW_HALF) * total - ones * left)
            best = max(best, _key(excess * excess / (left * (total - left) + 1e-9), cell))
            occupied += 1
        start += np.uint64(64)
    return best if occupied > 1 else -1


@_borrowing
def _best_of_many(
    column: Array, rows: Array, labels: Array, draws: Array, counts: Array, cells: Array
) -> Any:
    """As `_best_of_two`. The gain is Σ L_k² / L + Σ (N_k − L_k)² / (N − L) − Σ N_k² / N."""
    set0 = set1 = set2 = set3 = np.uint64(0)
    for i in range(len(rows)):
        cell = column[rows[i]]
        cells[cell, labels[rows[i]]] += draws[rows[i]]
        set0, set1 = set0 | _BIT[cell, 0], set1 | _BIT[cell, 1]
        set2, set3 = set2 | _BIT[cell, 2], set3 | _BIT[cell, 3]
    total = purity = 0.0
    for k in range(len(counts)):
        cells[BINS, k] = 0  # the running counts on the left
        total, purity = total + counts[k], purity + counts[k] ** 2
    best, start = np.int64(-1), np.uint64(0)
    for bits in (set0, set1, set2, set3):
        while bits:
            cell = start + trailing_zeros(bits)
            bits &= bits - _ONE
            left = left_squares = right_squares = 0.0
            for k in range(len(counts)):
                own = cells[BINS, k] + cells[cell, k]
                cells[BINS, k], cells[cell, k] = own, 0
                left, left_squares = left + own, left_squares + own * own
                right_squares += (counts[k] - own) ** 2
            if left < total:
                gain = left_squares / left + right_squares / (total - left) - purity / total
                best = max(best, _key(max(gain, 0.0) * total / 2, cell))
        start += np.uint64(64)
    return best


@_borrowing
def _count(rows: Array, labels: Array, draws: Array, counts: Array) -> int:
    """Fill in each class's count, and return how many classes are present."""
    for k in range(len(counts)):
        counts[k] = 0
    for i in range(len(rows)):
        counts[labels[rows[i]]] += draws[rows[i]]
    present = 0
    for k in range(len(counts)):
        present += counts[k] > 0
    return present


@_borrowing
def _choose(data: Binned, node: _Node, mtries: Array, scratch: _Scratch) -> float:
    """Fill in the `choices` of the node's trees, and return the node's number of draws."""
    rows, labels, packed, menu = node.rows, data.labels, scratch.packed, scratch.menu
    whole = np.uint64(0)
    for i in range(len(rows)):
        is_other = np.uint64(labels[rows[i]] != labels[rows[0]])
        packed[i] = np.uint64(scratch.draws[rows[i]]) * ((_ONE << _32) + is_other)
        whole += packed[i]
    mixed = whole & _LOW_HALF > 0
    many = mixed and data.classes > 2 and _count(rows, labels, scratch.draws, scratch.counts) > 2
    state, best, channel, tried, turn = node.seed, -1, LEAF, 0, 0
    for tree in range(node.low, node.high):
        while mixed and tried < mtries[tree] and turn < len(data.bins):
            state = _next(state)
            menu[1, turn] = other = turn + _below(state, len(data.bins) - turn)
            menu[0, turn], menu[0, other] = menu[0, other], menu[0, turn]
            column = data.bins[menu[0, turn]]
            if many:
                key = _best_of_many(
                    column, rows, labels, scratch.draws, scratch.counts, scratch.cells
                )
            else:
                key = _best_of_two(column, rows, packed, whole, scratch.pairs)
            if key > best:
                best, channel = key, menu[0, turn]
            turn, tried = turn + 1, tried + (key >= 0)
        scratch.choices[tree, 0], scratch.choices[tree, 1] = channel, best
    for done in range(turn):
        menu[0, done], menu[0, menu[1, done]] = done, menu[1, done]
    return float(whole >> _32)


@_borrowing
def _divide(column: Array, bound: Any, rows: Array, out: Array) -> tuple[int, Any]:
    """Copy the rows up to `bound` to the front of `out` and the others to its back, with no branch.

    Returns how many are in front, and the least value of the others.
    """
    front, back, least = 0, len(rows) - 1, np.inf
    for i in range(len(rows)):
        is_low = column[rows[i]] <= bound
        out[np.uint64(front)] = out[np.uint64(back)] = rows[i]
        front, back = front + is_low, back - (not is_low)
        least = min(least, column[rows[i]] + BINS * is_low)
    return front, least


@_borrowing
def _split(
    data: Binned, queries: Array, node: _Node, channel: int, key: int, rows: Array, asked: Array
) -> tuple[Any, int, int]:
    """Divide a node's rows and queries. Returns the threshold, and how many of each go left."""
    last_bin = 255 - (key & 255)
    left_rows, next_bin = _divide(data.bins[channel], last_bin, node.rows, rows)
    below, above = data.bounds[channel, last_bin, 1], data.bounds[channel, int(next_bin), 0]
    middle = np.float32(below / 2 + above / 2)
    threshold = middle if middle < above else below
    return threshold, left_rows, _divide(queries[channel], threshold, node.queries, asked)[0]


@kernel
def grow(
    data: Binned, seeds: Array, mtries: Array, kept: Nodes, queries: Array, votes: Array
) -> tuple[int, int]:
    """Grow a tree per seed and mtry, in rising order. Keep them, or only let them vote.

    To keep the trees of one mtry, give room in `kept`; its first nodes become the roots, and the
    numbers of nodes and leaves are returned. To vote, give (channels, rows) `queries`; branches
    that none reaches are then never grown. `votes` is (mtries + 1, rows, classes), and its
    cumulative sum over the mtries holds the sums of the leaves' class shares.
    """
    size, keep = len(data.labels), len(kept.child) > 0
    scratch = _Scratch(
        np.empty(size, np.uint32),
        np.empty(size, np.uint64),
        np.zeros(BINS, np.uint64),
        np.zeros((BINS + 1, data.classes)),
        np.empty(data.classes),
        np.arange(2 * len(data.bins)).reshape(2, -1),
        np.empty((len(mtries), 2), np.int64),
    )
    nodes, leaves, everyone = len(seeds), 0, np.arange(queries.shape[1]).astype(np.uint32)
    for tree in range(len(seeds)):
        in_bag = bootstrap(data.chances, seeds[tree], scratch.draws)
        waiting = [_Node(in_bag, everyone, 0, len(mtries), tree, seeds[tree])]
        while waiting:
            node = waiting.pop()
            total = _choose(data, node, mtries, scratch)
            if scratch.choices[node.low, 0] == LEAF:
                _count(node.rows, data.labels, scratch.draws, scratch.counts)
                _vote(node, scratch.counts, total, votes)
                if keep:
                    _keep(kept, node.number, LEAF, 0.0, leaves)
                    for k in range(data.classes):
                        kept.shares[leaves, k] = scratch.counts[k] / total
                leaves += 1
                continue
            low = node.low
            for high in range(low + 1, node.high + 1):
                channel, key = scratch.choices[low, 0], scratch.choices[low, 1]
                if high == node.high or scratch.choices[high, 0] != channel:
                    rows, asked = np.empty_like(node.rows), np.empty_like(node.queries)
                    threshold, r, q = _split(data, queries, node, channel, key, rows, asked)
                    left, right = _next(node.seed + _ONE), _next(node.seed - _ONE)
                    if keep or q:
                        waiting.append(_Node(rows[:r], asked[:q], low, high, nodes, left))
                    if keep or q < len(asked):
                        waiting.append(_Node(rows[r:], asked[q:], low, high, nodes + 1, right))
                    if keep:
                        _keep(kept, node.number, channel, threshold, nodes)
                        kept.gains[channel] += 2 * np.int64(key).view(np.float64) / total
                    nodes, low = nodes + 2, high
    return nodes, leaves


@_borrowing
def _vote(leaf: _Node, counts: Array, total: float, votes: Array) -> None:
    for k in range(len(counts)):
        for i in range(len(leaf.queries) if counts[k] else 0):
            votes[leaf.low, leaf.queries[i], k] += counts[k] / total
            votes[leaf.high, leaf.queries[i], k] -= counts[k] / total


@_borrowing
def _keep(kept: Nodes, number: int, channel: int, threshold: float, child: int) -> None:
    kept.channel[number], kept.threshold[number], kept.child[number] = channel, threshold, child


@kernel
def count_votes(nodes: Nodes, roots: Array, features: Array) -> Array:
    """The (rows, classes) sums of the class shares that these trees give."""
    votes = np.zeros((len(features), nodes.shares.shape[1]))
    for root in roots:
        for row in range(len(features)):
            at = np.uint64(root)
            while nodes.channel[at] != LEAF:
                goes_right = features[row, np.uint64(nodes.channel[at])] > nodes.threshold[at]
                at = np.uint64(nodes.child[at] + goes_right)
            for k in range(votes.shape[1]):
                votes[row, k] += nodes.shares[np.uint64(nodes.child[at]), k]
    return votes
