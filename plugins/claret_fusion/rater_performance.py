"""Each rater's sensitivity, specificity and bias against the consensus, with 95% intervals.

Neighboring voxels err together, so the units of the intervals are blocks of the image; in a table
they are the items. The intervals take the consensus as given.
"""

import attrs
import numpy as np
from scipy.special import stdtrit

from claret import Array, wilson_interval
from claret.imaging import FilterBank
from claret.runtime import kernel, parallel_each
from claret_fusion.fusion import Fusion
from claret_fusion.panel import Panel
from claret_fusion.votes import UNRATED, Votes

_BLOCKS_PER_AXIS = {2: 4, 3: 3}


@attrs.frozen
class Interval:
    """NaN where the data say nothing."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


@attrs.frozen
class Assessment:
    """One rater on one label, against all other labels."""

    rater: str
    label: int | str
    sensitivity: Interval
    specificity: Interval
    bias: Interval
    """Masks: how far the outline lies outside the consensus on average, in the spacing's unit.
    Tables: the share of the rater's votes for the label, less the consensus's share."""


def assess_raters(ratings: Panel | Votes, fusion: Fusion) -> list[Assessment]:
    """Measure each rater of the `ratings` against the consensus of a `fusion`.

    There is a result for every label but the background; for a table of more than two classes, for
    all. A model with confusion matrices is held to its probabilities, and so gets its own estimates
    back. Any other is held to its labels.
    """
    classes = len(fusion.classes)
    if isinstance(ratings, Votes):
        return _of_votes(ratings, _truth(fusion, fusion.index.ravel()))
    panel = ratings if fusion.box == ratings.box else ratings.in_box(fusion.box)
    blocks, truth = _blocks(ratings, panel), _truth(fusion, slice(None))
    count, index = int(blocks.max()) + 1, fusion.index.astype(np.int32, copy=False).ravel()
    consensus = fusion.table.argmax(axis=1).astype(np.uint8)[fusion.index]
    outlines = [_outline(consensus == number, panel.spacing) for number in range(1, classes)]
    found = []
    tallies = parallel_each(
        lambda own: _count(own.ravel(), blocks, index, truth, count), list(panel.codes)
    )
    for name, codes, (given, true, both) in zip(panel.raters, panel.codes, tallies, strict=True):
        for number, (voxels, areas) in enumerate(outlines, start=1):
            rated = codes.take(voxels) != UNRATED
            surface = np.bincount(blocks[voxels], areas * rated, count)
            missed = panel.outside * float(truth[0, number]) / count  # expected outside the box
            counts = given[number], true[number] + missed, both[number], given.sum(axis=0)
            label = fusion.classes[number].item()
            found.append(_assess(name, label, *counts, surface, panel.outside))
    return found


def _truth(fusion: Fusion, rows: Array | slice) -> Array:
    table = fusion.table[rows]
    if fusion.confusion is None:
        return np.asarray(np.eye(len(fusion.classes), dtype=np.float32)[table.argmax(axis=1)])
    return np.ascontiguousarray(table, np.float32)


def _of_votes(votes: Votes, truth: Array) -> list[Assessment]:
    found, order = [], np.argsort(votes.rater, kind="stable")
    by_rater = np.split(order, np.cumsum(np.bincount(votes.rater))[:-1])
    for name, own in zip(votes.raters, by_rater, strict=True):
        items, unit = np.unique(votes.item[own], return_inverse=True)
        rated = np.bincount(unit)
        for number in range(len(votes.classes) == 2, len(votes.classes)):
            given, chance = np.bincount(unit, votes.label[own] == number), truth[items, number]
            counts = given, rated * chance, given * chance, rated
            found.append(_assess(name, votes.classes[number].item(), *counts, rated, 0))
    return found


def _assess(
    rater: str,
    label: int | str,
    given: Array,
    true: Array,
    both: Array,
    rated: Array,
    extent: Array,
    outside: int,
) -> Assessment:
    """From counts per unit. `outside` more voxels are background to everyone."""
    sensitivity = _proportion(both, true, 0)
    specificity = _proportion(rated - true - given + both, rated - true, outside)
    bias, margin = _ratio(given - true, extent)
    return Assessment(
        rater, label, sensitivity, specificity, Interval(bias, bias - margin, bias + margin)
    )


def _ratio(above: Array, below: Array) -> tuple[float, float]:
    """Σ above / Σ below, and its 95% margin from the scatter between units."""
    total, units = float(below.sum()), np.count_nonzero((below != 0) | (above != 0))
    if total < 1e-6:
        return np.nan, np.nan
    ratio = float(above.sum()) / total
    if units < 2:
        return ratio, np.nan
    error = np.sqrt(np.sum((above - ratio * below) ** 2) * units / (units - 1)) / total
    return ratio, float(stdtrit(units - 1, 0.975) * error)


def _proportion(hits: Array, trials: Array, sure: int) -> Interval:
    """Wilson's interval at the effective number of trials, with `sure` further hits."""
    share, margin = _ratio(hits, trials)
    if np.isnan(share):
        return Interval(1.0, 1.0, 1.0) if sure else Interval()
    share, total = min(max(share, 0.0), 1.0), float(trials.sum())
    effective = total
    if 0 < share < 1 and margin > 0:
        effective = min(total, 1.96**2 * share * (1 - share) / margin**2)
    low, high = wilson_interval(share, effective)
    values = share, min(max(low, 0), share), max(min(high, 1), share)
    return Interval(*((value * total + sure) / (total + sure) for value in values))


def _blocks(marked: Panel, panel: Panel) -> Array:
    """For each voxel of `panel`, its block. The blocks divide the box of `marked` evenly."""
    parts, blocks = _BLOCKS_PER_AXIS.get(len(panel.shape), 2), np.zeros((), np.uint8)
    for inner, outer in zip(marked.box, panel.box, strict=True):
        position = (np.arange(outer.start, outer.stop) - inner.start) / (inner.stop - inner.start)
        blocks = np.add.outer(blocks * parts, (position * parts).clip(0, parts - 1).astype("u1"))
    return blocks.ravel()


def _outline(mask: Array, spacing: tuple[float, ...]) -> tuple[Array, Array]:
    """Voxels near a mask's surface, and the area at each, divided by a voxel's volume."""
    slope = FilterBank.of(np.pad(mask, 2), spacing).gradient_magnitude(0.7 * max(spacing))
    slope = slope[(slice(1, -1),) * mask.ndim]
    near = np.nonzero(slope > 1e-3 / max(spacing))
    voxels = np.ravel_multi_index([axis - 1 for axis in near], mask.shape, mode="clip")
    return np.asarray(voxels), slope[near]


@kernel
def _count(codes: Array, blocks: Array, index: Array, truth: Array, count: int) -> Array:
    """(given, true, both) by class and block, over the voxels that one rater rated."""
    counts = np.zeros((3, truth.shape[1], count))
    for i in range(len(codes)):
        if codes[i] != UNRATED:
            counts[0, codes[i], blocks[i]] += 1
            counts[2, codes[i], blocks[i]] += truth[index[i], codes[i]]
            for number in range(truth.shape[1]):
                counts[1, number, blocks[i]] += truth[index[i], number]
    return counts
