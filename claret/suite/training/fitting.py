"""Tune, fit and calibrate one classifier, on inner folds that keep patients together."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import attrs
import numpy as np

from claret.base.classifier import Classifier
from claret.base.data import Array, Block, Samples, Split
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.errors import ClaretWarning, describe
from claret.runtime import check_abort, current, generator
from claret.stats.auc import Auc
from claret.suite.data.folds import inner_splits
from claret.suite.parameter_manager import ClassifierParameterManager, Tuning, plain
from claret.suite.training import one_vs_all, race
from claret.suite.training.calibration import Calibration
from claret.suite.training.candidates import (
    FoldFeatures,
    PreparedSamples,
    of_working_candidates,
    recording,
)
from claret.suite.training.row_weights import drawn_rows, needs_drawn_rows
from claret.suite.training.trained import DecisionRule, TrainedClassifier

_POOLING_COSTS = 0.05
"""How much worse than its folds' mean the pooled metric of a sound candidate may be."""


@attrs.frozen(eq=False)
class Recipe:
    """How to tune and decide.

    Attributes:
        metric: The statistic that picks among the candidates.
        inner_folds: Folds for tuning and calibration, at most.
        positive: The number of the positive class.
        class_weights: (classes,) weights in fitting and in the calls; equal by default.
    """

    metric: Statistic = attrs.field(factory=Auc)
    inner_folds: int = 5
    positive: int = 1
    balanced: bool = False
    """Weigh each class by the inverse of its share of the training rows."""
    class_weights: Array | None = None
    sensitivity: float | None = None
    """Set the threshold so that held-out rows of the positive class are found at this rate."""
    only_lower: bool = False
    """Move the threshold for `sensitivity` only if too few would be found without."""

    def weights(self, samples: Samples) -> Array:
        """One per class."""
        if self.balanced:
            totals = np.bincount(samples.labels, samples.weights)
            return np.asarray(totals.mean() / totals)
        return np.ones(samples.n_classes) if self.class_weights is None else self.class_weights


@attrs.frozen(eq=False)
class Fit:
    """What `fit_classifier` returns.

    Attributes:
        trained: The classifier, ready to predict.
        chosen: The parameter values that won.
        tuning: How all candidates did.
    """

    trained: TrainedClassifier
    chosen: Mapping[str, Any]
    tuning: Tuning
    held_out_evidence: Array | None = None
    """The winner's calibrated log odds for the inner folds' held-out rows, in their order."""


def fit_classifier(
    classifier: Classifier | ClassifierParameterManager,
    samples: Samples,
    recipe: Recipe | None = None,
    features: FoldFeatures | None = None,
) -> Fit:
    """Choose parameters and calibrate on held-out patients, then fit on all samples.

    If no patient can be held out without losing a class, the middle candidate is taken and
    calibrated on its own training rows. A grid value that fails is dropped with a `ClaretWarning`.

    Args:
        classifier: The classifier, alone or with a grid.
        samples: The training rows. Their weights count in fitting, tuning and calibration.
        recipe: How to tune and decide; by default by the AUC on five inner folds.
        features: The steps before the classifier; by default its own preprocessors.

    Returns:
        The trained classifier and the record of its tuning.
    """
    fit = tune_and_fit(classifier, samples, recipe, features)
    for values, cause in fit.tuning.failures.items():
        warnings.warn(f"{values} failed and was dropped: {cause}", ClaretWarning, stacklevel=2)
    return fit


def tune_and_fit(
    classifier: Classifier | ClassifierParameterManager,
    samples: Samples,
    recipe: Recipe | None = None,
    features: FoldFeatures | None = None,
    whole_grid: bool = True,
) -> Fit:
    """`fit_classifier` without the warnings, for a suite, which gathers them from all folds.

    Without `whole_grid`, candidates that cannot win may be stopped early, and get no merit.
    """
    if isinstance(classifier, Classifier):
        classifier = ClassifierParameterManager(classifier)
    recipe, base = recipe or Recipe(), classifier.classifier
    features = features or FoldFeatures(tuple(base.preprocessors()), Block(samples.features[:0]))
    class_weights, truth = recipe.weights(samples), _without_features(samples)
    weights = samples.weights * class_weights[samples.labels]
    prepared = PreparedSamples(features, attrs.evolve(samples, weights=weights))
    options = prepared.options(classifier, errors := dict[int, Exception]())
    splits = _inner_splits(samples, recipe)
    if not splits:
        options = [options[len(options) // 2]]
        splits = [Split(np.arange(len(samples)), np.arange(len(samples)))]
    combinations, rng = [option.values for option in options], generator("tuning")
    held_out = truth.take(np.concatenate([split.test for split in splits]))
    fold_of = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    racing = base.costly_grid and not whole_grid and len(splits[0].test) >= race.FEWEST_ROWS
    scores, drawn, sign = dict[int, Array](), False, 1 if recipe.metric.higher_is_better else -1

    def merit(scores: Array, rows: Array) -> float:
        return sign * _merit(scores, held_out.take(rows), fold_of[rows], recipe, class_weights)

    def scores_of(numbers: list[int], some: Sequence[Split]) -> list[Array]:
        candidates, chain = [options[n].classifier for n in numbers], options[numbers[0]].chain
        by_split = prepared.held_out_scores(candidates, chain, some, drawn, rng)
        return [np.concatenate(each) for each in zip(*by_split, strict=True)]

    def tune(numbers: list[int]) -> dict[int, Array]:
        if racing:
            return race.race(numbers, splits, held_out.patients, scores_of, merit)
        return dict(zip(numbers, scores_of(numbers, splits), strict=True))

    for chain, group in groupby(range(len(options)), lambda number: options[number].chain):
        numbers = [number for number in group if number not in errors]
        if numbers and not scores:
            drawn = needs_drawn_rows(options[numbers[0]].classifier, prepared.training(chain)[1])
        scores |= of_working_candidates(tune, numbers, errors)
    merits = np.full(len(options), np.nan)
    for number, each in scores.items():
        merits[number] = _merit(each, held_out, fold_of, recipe, class_weights)

    for best in _best_first(sign * merits):
        check_abort()
        if best in scores:
            with recording(errors, best):
                steps, training = prepared.training(options[best].chain)
                training = drawn_rows(training) if drawn else training
                models = one_vs_all.fit(options[best].classifier, training, generator("fit"))
                break
    else:
        if racing:  # one that was stopped may still work
            return tune_and_fit(classifier, samples, recipe, features)
        raise next(iter(errors.values()))
    rule = _rule(scores[best], held_out, recipe, class_weights)
    trained = TrainedClassifier(features.layout, steps, options[best].classifier, models, rule)
    metric, failures = recipe.metric.registered_name(), _failures(combinations, errors)
    tuning = Tuning(_described(combinations), merits, metric, best, failures)
    return Fit(trained, combinations[best], tuning, rule.calibration.evidence(scores[best]))


def calibrate_held_out(scores: Array, samples: Samples, recipe: Recipe) -> DecisionRule:
    """The rule for scores that are in the order of `Fit.held_out_evidence` on these samples."""
    truth = _without_features(samples).take(held_out_order(samples, recipe))
    return _rule(scores, truth, recipe, recipe.weights(samples))


def held_out_order(samples: Samples, recipe: Recipe) -> Array:
    """The numbers of the samples that the rows of `Fit.held_out_evidence` belong to."""
    splits = _inner_splits(samples, recipe)
    return np.concatenate([split.test for split in splits] or [np.arange(len(samples))])


def _failures(
    combinations: Sequence[Mapping[str, Any]], errors: Mapping[int, Exception]
) -> dict[str, str]:
    return {
        ", ".join(f"{name} = {value}" for name, value in combinations[n].items()): describe(error)
        for n, error in errors.items()
    }


def _without_features(samples: Samples) -> Samples:
    return attrs.evolve(samples, features=samples.features[:, :0])


def tune_by_own_estimate(
    parameters: ClassifierParameterManager, samples: Samples, features: FoldFeatures
) -> tuple[Mapping[str, Any], Tuning]:
    """The thesis's tuning: by out-of-bag error or GCV, else by ten folds that ignore patients."""
    prepared, rng, failed = (
        PreparedSamples(features, samples),
        generator("own estimate"),
        dict[int, Exception](),
    )
    options = prepared.options(parameters, failed)
    combinations = [option.values for option in options]

    def estimated_errors(numbers: list[int]) -> dict[int, Array]:
        some = [options[number].classifier for number in numbers]
        samples = prepared.training(options[numbers[0]].chain)[1]
        problems = one_vs_all.problems(parameters.classifier, samples)
        estimates = [[each.self_estimate(problem, rng) for problem in problems] for each in some]
        if not np.isnan(own := np.array(estimates, float).mean(axis=1)).any():
            return dict(zip(numbers, own, strict=True))
        splits = inner_splits(samples.labels, np.arange(len(samples)), 10, rng)
        scores = one_vs_all.held_out_scores(samples, splits, some, rng)
        calls = np.concatenate(scores, axis=1).argmax(axis=2)
        labels = np.concatenate([samples.labels[split.test] for split in splits])
        return dict(zip(numbers, (calls != labels).mean(axis=1), strict=True))

    found: dict[int, Array] = {}
    for _, group in groupby(range(len(options)), lambda number: options[number].chain):
        found |= of_working_candidates(
            estimated_errors, [n for n in group if n not in failed], failed
        )
    if not found:
        raise next(iter(failed.values()))
    errors = np.array([found.get(number, np.nan) for number in range(len(options))])
    best, failures = _best_first(-errors)[0], _failures(combinations, failed)
    tuning = Tuning(_described(combinations), errors, "estimated error", best, failures)
    return combinations[best], tuning


def _inner_splits(samples: Samples, recipe: Recipe) -> list[Split]:
    """The same for every classifier on these samples."""
    rng = np.random.default_rng([current().seed, len(samples)])
    return inner_splits(samples.labels, samples.patients, recipe.inner_folds, rng)


def _merit(scores: Array, truth: Samples, fold_of: Array, recipe: Recipe, weights: Array) -> float:
    """The metric's mean over the inner folds or, if one cannot define it, its pooled value.

    Calibration sees the folds pooled. So a candidate loses by as much as it does clearly worse
    there, as one does whose scores are shrunk to less than their offset varies between folds.
    """
    if recipe.metric.scores_only:
        calls = scores.argmax(axis=1)
        pooled = Predictions(
            truth.labels,
            scores,
            scores,
            calls,
            truth.patients,
            fold_of,
            recipe.positive,
            truth.weights,
        )
    else:
        rule = _rule(scores, truth, recipe, weights)
        pooled = attrs.evolve(rule.predictions(scores, truth, 0, recipe.positive), folds=fold_of)
    values = np.array([recipe.metric.compute(fold) for fold in pooled.by_fold()], float)
    together = float(np.array(recipe.metric.compute(pooled), float))
    if np.isnan(values).any():
        return together
    if recipe.metric.higher_is_better:
        return min(float(values.mean()), together + _POOLING_COSTS)
    return max(float(values.mean()), together - _POOLING_COSTS)


def _best_first(merits: Array) -> list[int]:
    """On a tie the earlier candidate comes first; those without a merit come last."""
    return list(np.argsort(-merits.round(12), kind="stable").tolist())


def _rule(scores: Array, truth: Samples, recipe: Recipe, weights: Array) -> DecisionRule:
    labels, calibration = truth.labels, Calibration.fit(scores, truth.labels, truth.weights)
    if recipe.sensitivity is not None and (labels == recipe.positive).any():
        weighted = calibration.probabilities(scores[labels == recipe.positive]) * weights
        rivals = np.delete(weighted, recipe.positive, axis=1).max(axis=1)
        needed = rivals / np.maximum(weighted[:, recipe.positive], 1e-300)
        weights = weights.copy()
        order = np.argsort(needed)
        found = np.cumsum(truth.weights[labels == recipe.positive][order])
        # A new row ranks among these as one more of them, so the share is taken of n + 1.
        enough = np.searchsorted(found, recipe.sensitivity * (found[-1] + found[-1] / len(found)))
        factor = needed[order[min(int(enough), len(order) - 1)]] * 1.000001
        weights[recipe.positive] *= max(factor, 1) if recipe.only_lower else factor
    return DecisionRule(calibration, weights)


def _described(combinations: Sequence[Mapping[str, Any]]) -> tuple[Mapping[str, Any], ...]:
    return tuple({name: plain(value) for name, value in each.items()} for each in combinations)
