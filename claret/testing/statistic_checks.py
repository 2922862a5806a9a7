"""The contracts of statistics, pair tests and corrections."""

import math
from numbers import Real

import numpy as np

from claret.base.comparison import Correction, PairTest
from claret.base.statistic import Statistic, draw_patients
from claret.stats.auc import Auc
from claret.testing import examples
from claret.testing.contract import require, require_thread_safe, require_unchanged


def two_and_many_classes(statistic: Statistic) -> None:
    """One finite number; None at most for many classes."""
    two, many = (statistic.compute(examples.predictions(classes)) for classes in (2, 4))
    require(
        all(isinstance(v, Real) and math.isfinite(v) for v in (two, 0 if many is None else many)),
        "compute() must return one finite number",
    )


def missing_class(statistic: Statistic) -> None:
    """A fold may lack a class."""
    predictions = examples.predictions()
    for k in (0, 1):
        with np.errstate(all="ignore"):
            value = statistic.compute(predictions.take(predictions.labels == k))
        require(
            value is None or math.isfinite(value), "Return None, not NaN, where it is undefined"
        )


def direction(statistic: Statistic) -> None:
    """Good predictions beat guesses."""
    good, guesses = (statistic.compute(examples.predictions(skill=skill)) or 0 for skill in (3, 0))
    require(
        good > guesses if statistic.higher_is_better else good < guesses,
        f"Good predictions get {good:.3g}, guesses {guesses:.3g}. Set higher_is_better to match",
    )


def inputs_unchanged(statistic: Statistic) -> None:
    """All statistics share the predictions."""
    require_unchanged(examples.predictions(), statistic.compute, "compute()")


def determinism_on_threads(statistic: Statistic) -> None:
    """The value depends on the predictions alone."""
    require_thread_safe(lambda seed: statistic.compute(examples.predictions(seed=seed)))


def fast_resampling(statistic: Statistic) -> None:
    """`resampled` agrees with computing each bootstrap sample in turn."""
    arguments = examples.predictions(), draw_patients(24, 5, np.random.default_rng(0))
    require(
        np.allclose(statistic.resampled(*arguments), Statistic.resampled(statistic, *arguments)),
        "resampled() differs from compute() on the same patients. Mend it, or remove it",
    )


def detects_a_difference(test: PairTest) -> None:
    """Small p for good against guessing, large p for a classifier against itself."""
    good, guesses = examples.predictions(skill=3), examples.predictions(skill=0, seed=1)
    apart, alike = (test.compare(good, b, Auc(), np.random.default_rng(0)) for b in (guesses, good))
    require(
        apart and alike and apart.p < 0.05 < alike.p <= 1 and apart.difference > 0,
        "Return a's metric less b's, with a two-sided p that is 1 for identical predictions",
    )


def only_raises_p(correction: Correction) -> None:
    """Adjusted values keep their places, and lie between the raw ones and 1."""
    raw = np.array([0.04, 0.001, 0.6, 0.02])
    adjusted = np.asarray(correction.adjust(raw.copy()))
    require(
        adjusted.shape == raw.shape and ((raw <= adjusted) & (adjusted <= 1)).all(),
        "Return each adjusted p in its raw value's place, no lower than that and at most 1",
    )


CHECKS = (
    two_and_many_classes,
    missing_class,
    direction,
    inputs_unchanged,
    determinism_on_threads,
    fast_resampling,
)
