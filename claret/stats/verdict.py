"""Which classifiers are worse than the best: a jackknife t test with a step-down max-t adjustment.

The best was picked from the same data, so each difference is held against the largest that chance
gives among all pairs of the classifiers still in question. Similar classifiers vary together, and
so cost less than they would under Holm's method.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator
from scipy.special import logit

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.stats import jackknife
from claret.stats.auc import Auc
from claret.stats.results import ALPHA, Estimate, PairClassifierStats
from claret.stats.student import TRAINING_INFLATION, quantile, t_test

TEST_NAME = "jackknife"
_DRAWS = 10_000


def training_factor(held_out_patients: int, training_patients: int) -> float:
    """The variance of a difference over the part that the held-out patients cause.

    The luck of the training patients adds about as much per patient, which gives 2 under
    cross-validation, where each patient has both roles.
    """
    return max(1 + held_out_patients / training_patients, TRAINING_INFLATION)


def against_best(
    predictions: Mapping[str, Sequence[Predictions]],
    values: Mapping[str, float],
    best: str,
    metric: Statistic,
    factor: float,
    rng: Generator,
) -> tuple[PairClassifierStats, ...]:
    """Test the best classifier against each other one.

    Args:
        predictions: Each classifier's repeats, all of the same rows.
        values: The metric of each classifier that defines it, averaged over the repeats.
        best: The best classifier's name.
        metric: The statistic to compare by.
        factor: The `training_factor`.
        rng: For the null distribution of the largest t.

    Returns:
        One test per other classifier, clearest first; none if there are too few patients.
    """
    freedom = jackknife.degrees_of_freedom(predictions[best][0])
    if freedom < 1 or len(values) < 2:
        return ()
    spread = {name: jackknife.deviations(metric, predictions[name]) for name in values}
    variances = {name: factor * np.square(spread[best] - spread[name]).sum() for name in values}
    others = [name for name in values if name != best and np.isfinite(variances[name])]
    key = metric.registered_name()
    tests = {n: t_test(key, values[best] - values[n], variances[n], freedom) for n in others}
    others.sort(key=lambda name: tests[name].p)
    largest = _largest_t(np.array([spread[name] for name in [*others, best]]), freedom, rng)
    found, adjusted = [], 0.0
    for step, name in enumerate(others):
        test, remaining = tests[name], len(others) + 1 - step
        p = min(test.p * remaining * (remaining - 1) / 2, 1.0)  # Bonferroni's bound
        if variances[name] > 1e-24 and remaining > 2:
            t = abs(test.difference) / np.sqrt(variances[name])
            p = min(p, float((1 + (largest[step] >= t).sum()) / (1 + _DRAWS)))
        adjusted = max(adjusted, p, test.p)
        found.append(PairClassifierStats(best, name, TEST_NAME, test, adjusted))
    return tuple(found)


def survives_selection(
    predictions: Mapping[str, Sequence[Predictions]], area: Estimate, best: str, rng: Generator
) -> bool:
    """Whether the best one's AUC, `area`, is more than the best of as many useless ones reaches.

    The level is that of one end of a 95% interval.
    """
    if area.value is None or area.interval is None or area.interval[0] <= 0.5:
        return False
    spread = np.array([jackknife.deviations(Auc(), each) for each in predictions.values()])
    errors = np.linalg.norm(spread, axis=1, keepdims=True)
    varying = errors[:, 0] > 1e-12
    if varying.sum() < 2 or area.value > 1 - 1e-12:
        return True
    freedom = jackknife.degrees_of_freedom(predictions[best][0])
    _, draws = _null_draws(spread[varying] / errors[varying], freedom, rng)
    t = quantile(freedom) * logit(area.value) / (logit(area.value) - logit(area.interval[0]))
    return bool(np.mean(draws.max(axis=0) >= t) < ALPHA / 2)


def _null_draws(deviations: Array, freedom: int, rng: Generator) -> tuple[Array, Array]:
    """A root of the classifiers' covariance, and (classifiers, draws) of the multivariate t."""
    root = np.asarray(np.linalg.qr(deviations.T, mode="r")).T
    draws = root @ rng.normal(size=(root.shape[1], _DRAWS))
    return root, draws / np.sqrt(rng.chisquare(freedom, _DRAWS) / freedom)


def _largest_t(deviations: Array, freedom: int, rng: Generator) -> Array:
    """(steps, draws): under the null, the largest |t| among the classifiers from each step on."""
    largest = np.zeros((len(deviations), _DRAWS))
    if len(deviations) > 2:
        root, draws = _null_draws(deviations, freedom, rng)
        for step in reversed(range(len(root) - 1)):
            errors = np.linalg.norm(root[step + 1 :] - root[step], axis=1, keepdims=True)
            t = np.abs(draws[step + 1 :] - draws[step]) / np.where(errors > 1e-12, errors, np.inf)
            largest[step] = np.maximum(t.max(axis=0), largest[step + 1])
    return largest
