"""Tests on all held-out rows at once, with patients as the independent units.

They are about the classifiers and not about one trained model of each, so even on a separate test
set their variance allows for the luck of the training set.
"""

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.comparison import Comparison, PairTest
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic, draw_patients
from claret.stats.auc import Auc, influence
from claret.stats.jackknife import deviations
from claret.stats.student import TRAINING_INFLATION, t_test


@attrs.frozen
class PairedAuc(PairTest):
    """Obuchowski's (1997) test of two AUCs. With one row per patient it is DeLong's."""

    def compare(
        self, a: Predictions, b: Predictions, metric: Statistic, rng: Generator
    ) -> Comparison | None:
        first, second = influence(a), influence(b)
        if first is None or second is None:
            return None
        difference = (Auc().compute(a) or 0) - (Auc().compute(b) or 0)
        if a.by_site:
            spread = float(np.square(deviations(Auc(), [a]) - deviations(Auc(), [b])).sum())
        else:
            spread = (first - second).variance()
        variance = spread * TRAINING_INFLATION
        return t_test("auc", difference, variance, first.degrees_of_freedom())


@attrs.frozen
class PairedBootstrap(PairTest):
    """A t test of any metric, with the variance from a bootstrap over patients."""

    def compare(
        self, a: Predictions, b: Predictions, metric: Statistic, rng: Generator
    ) -> Comparison | None:
        first, second, patients = metric.compute(a), metric.compute(b), int(a.clusters.max()) + 1
        if first is None or second is None or patients < 3:
            return None
        counts = draw_patients(patients, 300, rng)
        spread = float(np.nanvar(metric.resampled(a, counts) - metric.resampled(b, counts)))
        variance = spread * patients / (patients - 1) * TRAINING_INFLATION
        return t_test(metric.registered_name(), first - second, variance, patients - 1)
