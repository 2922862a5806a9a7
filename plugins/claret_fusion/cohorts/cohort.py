"""Many cases with the same raters, who are learned and judged across all of them."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from scipy.special import stdtrit

from claret import Array
from claret_fusion.fusion import Fusion
from claret_fusion.methods.rater_weights import pair_counts, rater_weights
from claret_fusion.methods.weighted_vote import DisputedVoxels
from claret_fusion.panel import Panel
from claret_fusion.rater_performance import assess_raters
from claret_fusion.votes import UNRATED


@attrs.frozen(eq=False)
class CaseAgreement:
    """How the raters of one case compare with each other."""

    raters: tuple[str, ...]
    dice: Mapping[tuple[str, str], float]
    """For each pair of which at least one marked something."""
    counts: Array
    """The `pair_counts`, relative to the size of the marks."""

    @classmethod
    def of(cls, panel: Panel) -> "CaseAgreement":
        counts = pair_counts(DisputedVoxels.of(panel.codes, len(panel.classes))).sum(axis=0)
        pairs = itertools.combinations(
            sorted(zip(panel.raters, panel.codes, strict=True), key=lambda r: r[0]), 2
        )
        dice = {(a, b): label_dice(one, other) for (a, one), (b, other) in pairs}
        defined = {pair: value for pair, value in dice.items() if not np.isnan(value)}
        return cls(panel.raters, defined, counts / max(np.median(counts[1]), 1))


def label_dice(one: Array, other: Array) -> float:
    """Dice over all labels, where both rated; NaN if neither marked anything."""
    both = (one != UNRATED) & (other != UNRATED)
    marks = np.count_nonzero(one * both) + np.count_nonzero(other * both)
    return 2 * np.count_nonzero((one == other) * one * both) / marks if marks else np.nan


def cohort_weights(cases: Sequence[CaseAgreement]) -> dict[str, float]:
    """Each rater's weight from all cases. A rater may lack some."""
    raters = sorted({rater for case in cases for rater in case.raters})
    counts, shared = (
        np.zeros((len(cases), 2, len(raters), len(raters))),
        np.zeros((len(raters),) * 2),
    )
    for own, case in zip(counts, cases, strict=True):
        present = np.array([raters.index(rater) for rater in case.raters])
        own[:, present[:, None], present] = case.counts
        shared[present[:, None], present] += 1
    weights = rater_weights(_SCALE * counts / shared.clip(1))
    return dict(zip(raters, weights.tolist(), strict=True))


_SCALE = 1e6
"""Makes relative counts large again, as `rater_weights` takes a few voxels for no evidence."""


def against_consensus(panel: Panel, fusion: Fusion) -> dict[str, dict[str, float]]:
    """By rater: Dice, and the mean sensitivity and bias over the labels."""
    found, consensus = assess_raters(panel, fusion), fusion.cropped(panel.box)
    winners = consensus.table.argmax(axis=1).astype(np.uint8)[consensus.index]
    return {
        rater: {"dice": label_dice(codes, winners)}
        | {
            name: mean_with_interval([getattr(e, name).value for e in found if e.rater == rater])[0]
            for name in ("sensitivity", "bias")
        }
        for rater, codes in zip(panel.raters, panel.codes, strict=True)
    }


def mean_with_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean of those that are not NaN, and its 95% interval with cases as the units."""
    known = np.array([value for value in values if not np.isnan(value)])
    if len(known) < 2:
        return float(known[0]) if len(known) else np.nan, np.nan, np.nan
    margin = stdtrit(len(known) - 1, 0.975) * known.std(ddof=1) / np.sqrt(len(known))
    return float(known.mean()), float(known.mean() - margin), float(known.mean() + margin)


def summarized(name: str, values: Sequence[float]) -> dict[str, Any]:
    """Three columns of a table."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), mean_with_interval(values), strict=True))
