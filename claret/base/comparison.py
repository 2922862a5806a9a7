"""Tests between two classifiers, and corrections for testing many pairs."""

from abc import abstractmethod

import attrs
from numpy.random import Generator

from claret.base.component import Component
from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic


@attrs.frozen
class Comparison:
    """The `difference` in a `metric`, first less second, its 95% `interval` and two-sided `p`."""

    metric: str
    difference: float
    interval: tuple[float, float]
    p: float


class PairTest(Component):
    """Tests whether two classifiers differ on the same held-out rows."""

    kind = "pair-test"

    @abstractmethod
    def compare(
        self, a: Predictions, b: Predictions, metric: Statistic, rng: Generator
    ) -> Comparison | None:
        """Compare on the suite's `metric` or on the test's own; None if the data is too little."""


class Correction(Component):
    """Adjusts the p values of all pairs for their number."""

    kind = "correction"

    @abstractmethod
    def adjust(self, p: Array) -> Array:
        """The adjusted values, in the same order."""
