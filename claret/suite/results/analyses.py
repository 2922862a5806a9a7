"""The results of the analyses beside the comparison, as plain data."""

from collections.abc import Mapping

import attrs

from claret.base.comparison import Comparison
from claret.base.data import Array
from claret.stats.results import Estimate

TOP_FEATURES = 20
STRONG_LINK_AUC = 0.64
"""The AUC of two normal classes half a standard deviation apart, Cohen's medium effect."""


@attrs.frozen(eq=False)
class Biomarkers:
    """What goes with a classifier's importances.

    Attributes:
        correlations: (classes, channels) of each channel's ranks with membership of each class.
        in_top: (channels,) in how many folds it is among the `TOP_FEATURES` of the training rows.
        confirmed: (channels,) in how many folds the held-out rows differ as the training rows do.
        folds: How many folds there are.
    """

    correlations: Array
    in_top: Array
    confirmed: Array
    folds: int


@attrs.frozen(eq=False)
class Subgroup:
    """The winner's headline figures among some of the held-out patients."""

    covariate: str
    name: str
    patients: tuple[int, ...]
    """By class."""
    estimates: Mapping[str, Estimate]


@attrs.frozen(eq=False)
class CovariateAnalysis:
    """Held-out AUCs of logistic models in the study's folds.

    Attributes:
        each: By covariate, that of a model of it alone.
        alone: That of all covariates.
        combined: That of the covariates and the winner's score.
        added: The test of `combined` against `alone`; None if there are too few patients.
        subgroups: By covariate, its categories or thirds.
    """

    each: Mapping[str, Estimate]
    alone: Estimate
    combined: Estimate
    added: Comparison | None
    subgroups: tuple[Subgroup, ...]

    @property
    def linked(self) -> list[str]:
        """The covariates that are shown to tell the classes apart on their own, and strongly."""
        return [
            name
            for name, area in self.each.items()
            if area.interval and area.interval[0] > 0.5 and (area.value or 0) >= STRONG_LINK_AUC
        ]

    @property
    def adds(self) -> bool:
        """Whether the features are shown to add to the covariates."""
        return self.added is not None and self.added.interval[0] > 0


@attrs.frozen(eq=False)
class PermutationTest:
    """The best classifier's metric on the real classes, and on each shuffle (NaN if it failed)."""

    observed: float
    shuffled: Array
    p: float


@attrs.frozen
class LearningPoint:
    """The winner's metric when it learns from this many patients in a fold, on average."""

    patients: float
    estimate: Estimate
