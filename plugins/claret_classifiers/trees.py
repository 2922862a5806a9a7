"""Kernels that grow and apply fully grown Gini trees on features binned into 256 quantiles.

A split between two occupied bins lies midway between their values, as in an exact tree. With at
most 256 distinct values in a channel, the tree is the exact one.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from claret import Array
from claret.runtime import kernel

BINS = 256
LEAF = -1

_ROW = np.uint64(1 << 32)
_LOW = np.uint64((1 << 32) - 1)
_ONE, _SIX, _63, _32 = np.uint64(1), np.uint64(6), np.uint64(63), np.uint64(32)


@kernel(inline="always")
def _below(state: Array, bound: int) -> int:
    """A random number under `bound`, from the high half of a 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(((state[0] >> _32) * np.uint64(bound)) >> _32)


@kernel(inline="always")
def _best_of_two(
    column: Array,
    rows: Array,
    packed: Array,
    size: int,
    total: int,
    ones: int,
    cells: Array,
    occupied: Array,
) -> tuple[float, int]:
    """The best Gini gain in a node of two classes, and the last bin on the left.

    One word holds a bin's count above its count of the second class. With L of the node's N rows on
    the left, L₁ and N₁ in the second class, the gain is 2 (L₁N − N₁L)² / (N L (N − L)).
    """
    for i in range(size):
        cell = np.uint64(column[rows[i]])
        cells[cell] += packed[i]
        occupied[cell >> _SIX] |= _ONE << (cell & _63)
    running, best, spread, chosen = np.uint64(0), -1.0, 1.0, -1
    for word in range(4):
        bits, occupied[word] = occupied[word], 0
        while bits:
            cell = np.uint64(64 * word) + trailing_zeros(bits)
            bits &= bits - _ONE
            running += cells[cell]
            cells[cell] = 0
            left = np.int64(running >> _32)
            excess = float(np.int64(running & _LOW) * total - ones * left) ** 2
            product = float(left * (total - left))
            if excess * spread > best * product:
                best, spread, chosen = excess, product, np.int64(cell)
    return 2 * best / (spread * total), chosen


@kernel(inline="always")
def _best_of_many(
    column: Array,
    rows: Array,
    size: int,
    labels: Array,
    draws: Array,
    counts: Array,
    cells: Array,
    occupied: Array,
    left: Array,
) -> tuple[float, int]:
    """As `_best_of_two`. The gain is Σ L_k² / L + Σ (N_k − L_k)² / (N − L) − Σ N_k² / N."""
    for i in range(size):
        row = rows[i]
        cell = np.uint64(column[row])
        cells[cell, labels[row]] += draws[row]
        occupied[cell >> _SIX] |= _ONE << (cell & _63)
    total = purity = 0.0
    for k in range(len(counts)):
        left[k] = 0
        total += counts[k]
        purity += counts[k] ** 2
    best, chosen = -1.0, -1
    for word in range(4):
        bits, occupied[word] = occupied[word], 0
        while bits:
            cell = np.uint64(64 * word) + trailing_zeros(bits)
            bits &= bits - _ONE
            on_left = left_squares = right_squares = 0.0
            for k in range(len(counts)):
                left[k] += cells[cell, k]
                cells[cell, k] = 0
                on_left += left[k]
                left_squares += left[k] ** 2
                right_squares += (counts[k] - left[k]) ** 2
            if on_left < total:
                gain = left_squares / on_left + right_squares / (total - on_left)
                if gain > best:
                    best, chosen = gain, np.int64(cell)
    return best - purity / total, chosen


@kernel
def grow_tree(
    binned: Array,
    bounds: Array,
    labels: Array,
    draws: Array,
    mtry: int,
    state: Array,
    channel: Array,
    threshold: Array,
    child: Array,
    shares: Array,
    gains: Array,
) -> tuple[int, int]:
    """Grow one tree into the given arrays, and return its numbers of nodes and of leaves.

    `binned` is (channels, rows), `bounds` (channels, bins, 2) the least and greatest value in each
    bin, and `draws` how often the bootstrap took each row. An inner node's children are `child` and
    `child` + 1; a leaf's `child` is its row of `shares`.
    """
    channels, classes = len(binned), shares.shape[1]
    order, packed = np.empty(len(labels), np.uint32), np.empty(len(labels), np.uint64)
    spare = np.empty(len(labels), np.uint32)
    in_bag = 0
    for row in range(len(labels)):
        order[in_bag] = row
        in_bag += draws[row] > 0
    menu = np.arange(channels)
    counts, left = np.empty(classes), np.empty(classes)
    pairs, cells = np.zeros(BINS, np.uint64), np.zeros((BINS, classes))
    occupied = np.zeros(4, np.uint64)
    pending = np.empty((in_bag + 1, 3), np.int64)
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, in_bag
    waiting, nodes, leaves = 1, 1, 0
    while waiting:
        waiting -= 1
        node, start, stop = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
        rows, size = order[start:stop], stop - start
        first, running = labels[rows[0]], np.uint64(0)
        for i in range(size):
            packed[i] = np.uint64(draws[rows[i]]) * (_ROW + np.uint64(labels[rows[i]] != first))
            running += packed[i]
        total, others, present = np.int64(running >> _32), np.int64(running & _LOW), 2
        if others and classes > 2:
            present = _count(rows, labels, draws, counts)

        best, best_channel, best_bin, tried = -1.0, -1, -1, 0
        for turn in range(channels if others else 0):
            pick = turn + _below(state, channels - turn)
            menu[turn], menu[pick] = menu[pick], menu[turn]
            column = binned[menu[turn]]
            if present == 2:
                gain, cut = _best_of_two(column, rows, packed, size, total, others, pairs, occupied)
            else:
                gain, cut = _best_of_many(
                    column, rows, size, labels, draws, counts, cells, occupied, left
                )
            if cut >= 0 and gain > best:
                best, best_channel, best_bin = gain, menu[turn], cut
            tried += cut >= 0
            if tried == mtry:
                break

        channel[node] = best_channel
        if best_channel == LEAF:
            _count(rows, labels, draws, counts)
            for k in range(classes):
                shares[leaves, k] = counts[k] / total
            child[node], threshold[node] = leaves, 0
            leaves += 1
            continue
        on_left, next_bin = _partition(rows, spare, binned[best_channel], best_bin)
        low, high = bounds[best_channel, best_bin, 1], bounds[best_channel, next_bin, 0]
        threshold[node] = low / 2 + high / 2
        if threshold[node] >= high:
            threshold[node] = low
        gains[best_channel] += best
        child[node] = nodes
        pending[waiting, 0], pending[waiting, 2] = nodes, start + on_left
        waiting += 1
        pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = (
            nodes + 1,
            start + on_left,
            stop,
        )
        waiting += 1
        nodes += 2
    return nodes, leaves


@kernel(inline="always")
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


@kernel(inline="always")
def _partition(rows: Array, spare: Array, column: Array, last_bin: int) -> tuple[int, int]:
    """Move the left rows to the front, without branches. Returns their number and the next bin."""
    left = right = 0
    next_bin = BINS - 1
    for i in range(len(rows)):
        row = rows[i]
        goes_left = column[row] <= last_bin
        rows[np.uint64(left)] = spare[np.uint64(right)] = row
        left, right = left + goes_left, right + (not goes_left)
        next_bin = min(next_bin, np.int64(column[row]) + BINS * goes_left)
    for i in range(right):
        rows[left + i] = spare[i]
    return left, next_bin


@kernel
def add_votes(
    features: Array, channel: Array, threshold: Array, child: Array, shares: Array, votes: Array
) -> None:
    """Add one tree's class shares to `votes`."""
    for row in range(len(features)):
        node = np.uint64(0)
        while channel[node] != LEAF:
            goes_right = features[row, np.uint64(channel[node])] > threshold[node]
            node = np.uint64(child[node] + goes_right)
        for k in range(votes.shape[1]):
            votes[row, k] += shares[np.uint64(child[node]), k]


@kernel
def bootstrap(chances: Array, state: Array, draws: Array) -> None:
    """Draw as many rows as there are, each in proportion to its chance; the largest chance is 1."""
    draws[:] = 0
    drawn = 0
    while drawn < len(draws):
        row = _below(state, len(draws))
        if chances[row] == 1 or _below(state, 1 << 30) < chances[row] * (1 << 30):
            draws[row] += 1
            drawn += 1


@kernel
def grow_forest(
    binned: Array,
    bounds: Array,
    labels: Array,
    chances: Array,
    mtry: int,
    seeds: Array,
    starts: Array,
    channel: Array,
    threshold: Array,
    child: Array,
    shares: Array,
    gains: Array,
) -> None:
    """Grow a tree per seed, end to end. `starts` gets each one's first node and first leaf."""
    draws = np.empty(len(labels), np.uint32)
    for tree in range(len(seeds)):
        state = seeds[tree : tree + 1].copy()
        bootstrap(chances, state, draws)
        node, leaf = starts[tree, 0], starts[tree, 1]
        nodes, leaves = grow_tree(
            binned, bounds, labels, draws, mtry, state,
            channel[node:], threshold[node:], child[node:], shares[leaf:], gains,
        )  # fmt: skip
        starts[tree + 1, 0], starts[tree + 1, 1] = node + nodes, leaf + leaves


@kernel
def forest_votes(
    features: Array, starts: Array, channel: Array, threshold: Array, child: Array, shares: Array
) -> Array:
    """The (rows, classes) sums of the shares of the trees that `starts` names."""
    votes = np.zeros((len(features), shares.shape[1]))
    for tree in range(len(starts) - 1):
        node, leaf = starts[tree, 0], starts[tree, 1]
        add_votes(features, channel[node:], threshold[node:], child[node:], shares[leaf:], votes)
    return votes


@kernel
def quantize(columns: Array, order: Array, bins: Array, bounds: Array) -> None:
    """Fill each channel's bins about equally, given the order that sorts it. Ties stay together."""
    channels, rows = columns.shape
    for j in range(channels):
        values, ranked = columns[j], order[j]
        distinct = 1
        for i in range(1, rows):
            distinct += values[ranked[i]] != values[ranked[i - 1]]
        current, opened = 0, 0
        bounds[j, 0, 0] = values[ranked[0]]
        for i in range(rows):
            if i and values[ranked[i]] != values[ranked[i - 1]]:
                distinct -= 1
                is_full = (i - opened) * (BINS - current) >= rows - opened
                if is_full or distinct < BINS - current:
                    current, opened = current + 1, i
                    bounds[j, current, 0] = values[ranked[i]]
            bins[j, ranked[i]] = current
            bounds[j, current, 1] = values[ranked[i]]
