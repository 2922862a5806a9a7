"""Classifiers compared over several data sets by their ranks."""

import math
from collections.abc import Sequence
from itertools import combinations

import attrs
import numpy as np

from claret.base.data import Array
from claret.stats.pairs.corrections import Holm
from claret.stats.results import ALPHA


@attrs.frozen
class RankedPair:
    """A z test of two mean ranks, Holm-adjusted over all pairs."""

    a: str
    b: str
    rank_difference: float
    p: float
    p_adjusted: float


@attrs.frozen(eq=False)
class Ranking:
    """Friedman's test and what follows it. Rank 1 is the best."""

    mean_ranks: dict[str, float]
    chi2: float
    p: float
    critical_difference: float
    """Nemenyi's: the gap in mean rank that is significant at 5%."""
    pairs: tuple[RankedPair, ...]


def rank_classifiers(names: Sequence[str], merit: Array) -> Ranking:
    """`merit` is (data sets, classifiers), higher for better."""
    from scipy import stats

    n, k = merit.shape
    ranks = stats.rankdata(-merit, axis=1)
    means = ranks.mean(axis=0)
    spread = np.square(ranks - (k + 1) / 2).sum()  # accounts for ties
    chi2 = (k - 1) * n**2 * np.square(means - (k + 1) / 2).sum() / spread if spread else 0.0
    error = math.sqrt(k * (k + 1) / (6 * n))
    gaps = {(names[i], names[j]): means[i] - means[j] for i, j in combinations(range(k), 2)}
    p = 2 * stats.norm.sf(np.abs(list(gaps.values())) / error)
    pairs = zip(gaps.items(), p.tolist(), Holm().adjust(p).tolist(), strict=True)
    return Ranking(
        mean_ranks={names[i]: float(means[i]) for i in np.argsort(means, kind="stable")},
        chi2=float(chi2),
        p=float(stats.chi2.sf(chi2, k - 1)),
        critical_difference=float(stats.studentized_range.isf(ALPHA, k, np.inf) * error / 2**0.5),
        pairs=tuple(RankedPair(a, b, float(gap), raw, held) for ((a, b), gap), raw, held in pairs),
    )
