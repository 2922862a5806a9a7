"""Stop tuning the candidates that can no longer win by an amount that matters.

After each inner fold, a candidate's lag behind the leader has a standard error, by a jackknife over
groups of patients. Both give the lead that it may be expected to have after the remaining folds.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr

from claret.base.data import Array, Split

NEGLIGIBLE_GAIN = 0.001
"""In the metric's units. Outer folds' AUCs differ by ten to a hundred times as much."""
FEWEST_ROWS = 250
"""Held out in a fold. Below this, standard errors are unsure, and tuning is quick anyway."""
_GROUPS = 6


def race(
    numbers: list[int],
    splits: Sequence[Split],
    patients: Array,
    scores_of: Callable[[list[int], Sequence[Split]], list[Array]],
    merit: Callable[[Array, Array], float],
) -> dict[int, Array]:
    """The held-out scores of the candidates that last to the end.

    Args:
        numbers: The candidates.
        splits: The inner folds.
        patients: The patient of each held-out row, fold after fold.
        scores_of: Some candidates' scores on some folds' held-out rows.
        merit: Judges scores, given their places among the held-out rows. Higher is better.
    """
    scores = dict(zip(numbers, scores_of(numbers, splits[:1]), strict=True))
    for done, split in enumerate(splits[1:], 1):
        if len(scores) > 1:
            worth = _worth_more_folds(list(scores.values()), patients, merit, done / len(splits))
            scores = {n: scores[n] for n, goes_on in zip(scores, worth, strict=True) if goes_on}
        more = zip(scores, scores_of(list(scores), [split]), strict=True)
        scores = {n: np.concatenate([scores[n], new]) for n, new in more}
    return scores


def _worth_more_folds(
    scores: Sequence[Array], patients: Array, merit: Callable[[Array, Array], float], seen: float
) -> Array:
    """True for the leader, for those with an expected gain, and for all if that is unknown."""
    rows = np.arange(len(scores[0]))
    groups = np.unique(patients[rows], return_inverse=True)[1] % _GROUPS
    count = groups.max() + 1
    if count < 3:
        return np.ones(len(scores), bool)
    subsets = [rows, *(rows[groups != group] for group in range(count))]
    merits = np.array([[merit(each[some], some) for some in subsets] for each in scores])
    if not np.isfinite(merits).all():
        return np.ones(len(scores), bool)
    leader = np.argmax(
        merits[:, 0] > merits[:, 0].max() - NEGLIGIBLE_GAIN / 2
    )  # the first of a tie
    leads = merits - merits[leader]
    lead, spread = leads[:, 0], np.sqrt((count - 1) * leads[:, 1:].var(axis=1) * (1 - seen)) + 1e-12
    z = lead / spread
    gains = lead * ndtr(z) + spread * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray((gains > NEGLIGIBLE_GAIN) | (np.arange(len(scores)) == leader))
