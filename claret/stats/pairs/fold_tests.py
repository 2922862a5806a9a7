"""t tests on per-fold differences, corrected for the folds' shared training rows."""

from abc import abstractmethod

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.comparison import Comparison, PairTest
from claret.base.component import parameter
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats.student import t_test


class FoldTest(PairTest):
    """Uses the folds in which the metric is defined, and needs three of them."""

    @abstractmethod
    def variance_factor(self, used: int, folds: int) -> float:
        """The variance of the mean difference over the sample variance of the differences."""

    def compare(
        self, a: Predictions, b: Predictions, metric: Statistic, rng: Generator
    ) -> Comparison | None:
        first, second = (np.array([*map(metric.compute, x.by_fold())], float) for x in (a, b))
        differences = (first - second)[np.isfinite(first - second)]
        if (used := len(differences)) < 3:
            return None
        variance = float(differences.var(ddof=1)) * self.variance_factor(used, len(first))
        return t_test(metric.registered_name(), float(differences.mean()), variance, used - 1)


@attrs.frozen
class Grandvalet(FoldTest):
    """t = mean(d) / √(s² / (K (1 − ρ)))."""

    correlation: float = parameter(
        0.7, "The assumed correlation ρ of folds.", minimum=0, maximum=0.99
    )

    def variance_factor(self, used: int, folds: int) -> float:
        return 1 / (used * (1 - self.correlation))


@attrs.frozen
class NadeauBengio(FoldTest):
    """t = mean(d) / √(s² (1/K + 1/(K − 1)))."""

    def variance_factor(self, used: int, folds: int) -> float:
        return 1 / used + 1 / (folds - 1)
