"""McNemar's test of two correct classification rates, plain and for clustered rows.

b and c count, per patient, the rows that only the first and only the second classifier gets right.
"""

import math
from typing import Literal

import attrs
import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc

from claret.base.comparison import Comparison, PairTest
from claret.base.component import parameter
from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats.student import quantile


def plain(b: Array, c: Array) -> float:
    """χ² = (Σb − Σc)² / (Σb + Σc)."""
    return _ratio((b - c).sum() ** 2, (b + c).sum())


def obuchowski(b: Array, c: Array) -> float:
    """χ² = (K − 1)/K · (Σd)² / Σd², with d = b − c over K patients."""
    return (len(b) - 1) / len(b) * _ratio((b - c).sum() ** 2, np.square(b - c).sum())


def durkalski(b: Array, c: Array, rows: Array) -> float:
    """χ² = (Σw)² / Σw², with w = (b − c) / rows."""
    w = (b - c) / rows
    return _ratio(w.sum() ** 2, w @ w)


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else 0.0


@attrs.frozen
class McNemar(PairTest):
    """Compares the CCR, whatever the suite's metric. Plain if each patient has one row."""

    clustered: Literal["obuchowski", "durkalski"] = parameter(
        "obuchowski", "The form for patients with several rows."
    )

    def compare(
        self, a: Predictions, b: Predictions, metric: Statistic, rng: Generator
    ) -> Comparison | None:
        first, second, clusters = a.decisions == a.labels, b.decisions == b.labels, a.clusters
        wins = np.bincount(clusters, (first & ~second) * a.weights)
        losses = np.bincount(clusters, (~first & second) * a.weights)
        rows = np.bincount(clusters, a.weights)
        if (patients := len(rows)) < 2:
            return None
        if patients == len(clusters):
            chi2 = plain(wins, losses)
        elif self.clustered == "obuchowski":
            chi2 = obuchowski(wins, losses)
        else:
            chi2 = durkalski(wins, losses, rows)
        difference = float((wins - losses).sum() / rows.sum())
        residuals = (wins - losses - difference * rows) / rows.sum()
        margin = quantile(patients - 1) * math.sqrt(
            residuals @ residuals * patients / (patients - 1)
        )
        interval = (difference - margin, difference + margin)
        return Comparison("ccr", difference, interval, float(chdtrc(1, chi2)))
