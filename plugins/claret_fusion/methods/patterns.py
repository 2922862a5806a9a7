"""Voxels with the same votes are one weighted item to every model that ignores position."""

import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_fusion.panel import Panel
from claret_fusion.votes import UNRATED, Votes

_MOST_CELLS = 2**22
"""Raters are taken together while the table of their possible patterns stays below this."""


def distinct_patterns(panel: Panel) -> tuple[Votes, Array]:
    """The distinct patterns, and each voxel's among them. Pattern 0 is unanimous background."""
    codes = panel.codes.reshape(len(panel.raters), -1)
    base = len(panel.classes) + int(codes.max() == UNRATED)
    index = np.zeros(codes.shape[1], np.int32)
    patterns, done = 1, 0
    while done < len(codes):
        together = max(1, int(np.log(_MOST_CELLS / patterns) / np.log(base)))
        group = codes[done : done + together]
        cells = patterns * base ** len(group)
        examples, counts = _refine(index, group, base, cells)
        patterns, done = len(counts), done + together
    counts[0] += panel.outside
    table = codes[:, examples]
    table[:, 0] = 0
    rater, item = np.nonzero(table != UNRATED)
    label, items = table[table != UNRATED], np.arange(patterns)
    votes = Votes(item, rater, label, items, panel.raters, panel.classes, counts.astype(float))
    return votes, index.reshape(panel.codes.shape[1:])


@kernel
def _refine(index: Array, codes: Array, base: int, cells: int) -> tuple[Array, Array]:
    """Split the patterns in `index` by more raters. Give a voxel and the size of each new one."""
    renumbered = np.zeros(cells, np.int32)
    examples = np.zeros(min(cells, len(index) + 1), np.int64)
    counts = np.zeros(len(examples), np.int64)
    patterns, radix, last = 1, np.int32(base), np.uint8(base - 1)
    for start in range(0, len(index), 4096):  # a stretch stays in the cache for all raters
        keys = index[start : start + 4096]
        for rater in range(len(codes)):
            said = codes[rater, start : start + 4096]
            for i in range(len(keys)):
                keys[i] = keys[i] * radix + min(said[i], last)
        for i in range(len(keys)):
            key = keys[i]
            if key != 0:
                if renumbered[key] == 0:
                    renumbered[key], examples[patterns] = patterns, start + i
                    patterns += 1
                keys[i] = renumbered[key]
                counts[keys[i]] += 1
    counts[0] = len(index) - counts.sum()
    return examples[:patterns], counts[:patterns]
