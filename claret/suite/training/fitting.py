"""Tune, fit and calibrate one classifier, on inner folds that keep patients together."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.classifier import Classifier
from claret.base.data import Array, Block, Samples, Split
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.runtime import check_abort, current, generator
from claret.stats.auc import Auc
from claret.suite.data.folds import inner_splits
from claret.suite.parameter_manager import ClassifierParameterManager, Tuning, plain
from claret.suite.preprocessor_manager import Chain, PreprocessorManager, apply
from claret.suite.training import one_vs_all
from claret.suite.training.calibration import Calibration
from claret.suite.training.trained import DecisionRule, TrainedClassifier

_POOLING_COSTS = 0.05
"""How much worse than its folds' mean the pooled metric of a sound candidate may be."""


@attrs.frozen(eq=False)
class Recipe:
    """How to tune and decide."""

    metric: Statistic = attrs.field(factory=Auc)
    inner_folds: int = 5
    positive: int = 1
    balanced: bool = False
    """Weigh each class by the inverse of its share of the training rows."""
    class_weights: Array | None = None
    sensitivity: float | None = None
    """Set the threshold so that held-out rows of the positive class are found at this rate."""

    def weights(self, samples: Samples) -> Array:
        """One per class."""
        if self.balanced:
            return len(samples) / (samples.n_classes * np.bincount(samples.labels))
        return np.ones(samples.n_classes) if self.class_weights is None else self.class_weights


@attrs.frozen(eq=False)
class FoldFeatures:
    """The steps between the samples and the classifier, and what the samples' channels are."""

    steps: Chain
    layout: Block
    manager: PreprocessorManager = attrs.field(factory=PreprocessorManager)


@attrs.frozen(eq=False)
class Fit:
    """The trained classifier, the parameter values that won, and how all candidates did."""

    trained: TrainedClassifier
    chosen: Mapping[str, Any]
    tuning: Tuning


def fit_classifier(
    classifier: Classifier | ClassifierParameterManager,
    samples: Samples,
    recipe: Recipe | None = None,
    features: FoldFeatures | None = None,
) -> Fit:
    """Choose parameters and calibrate on held-out patients, then fit on all samples.

    If no patient can be held out without losing a class, the middle candidate is taken and
    calibrated on its own training rows.
    """
    if isinstance(classifier, Classifier):
        classifier = ClassifierParameterManager(classifier)
    recipe, base = recipe or Recipe(), classifier.classifier
    features = features or FoldFeatures(tuple(base.preprocessors()), Block(samples.features[:0]))
    class_weights = recipe.weights(samples)
    samples = attrs.evolve(samples, weights=samples.weights * class_weights[samples.labels])
    steps, values = features.manager.learn(features.steps, features.layout, samples.features)
    combinations = classifier.combinations(*values.shape)
    splits = inner_splits(samples.labels, samples.patients, recipe.inner_folds, _shared(samples))
    if not splits:
        combinations = [combinations[len(combinations) // 2]]
        splits = [Split(np.arange(len(samples)), np.arange(len(samples)))]
    candidates = [base.replace(**combination) for combination in combinations]

    by_split = _held_out(candidates, samples, splits, features, generator("tuning"))
    scores = [np.concatenate(each) for each in zip(*by_split, strict=True)]
    rows = np.concatenate([split.test for split in splits])
    held_out = attrs.evolve(samples, features=samples.features[:, :0]).take(rows)
    fold_of = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    merits = np.array([_merit(each, held_out, fold_of, recipe, class_weights) for each in scores])
    best = _best(merits if recipe.metric.higher_is_better else -merits)

    check_abort()
    training = attrs.evolve(samples, features=values)
    models = one_vs_all.fit(candidates[best], training, generator("fit"))
    rule = _rule(scores[best], held_out.labels, recipe, class_weights)
    trained = TrainedClassifier(features.layout, steps, candidates[best], models, rule)
    tuning = Tuning(_described(combinations), merits, recipe.metric.registered_name(), best)
    return Fit(trained, combinations[best], tuning)


def tune_by_own_estimate(
    parameters: ClassifierParameterManager, samples: Samples, features: FoldFeatures
) -> tuple[Mapping[str, Any], Tuning]:
    """The thesis's tuning: by out-of-bag error or GCV, else by ten folds that ignore patients."""
    values = features.manager.learn(features.steps, features.layout, samples.features)[1]
    samples, rng = attrs.evolve(samples, features=values), generator("own estimate")
    combinations = parameters.combinations(*values.shape)
    candidates = [parameters.classifier.replace(**combination) for combination in combinations]
    problems = one_vs_all.problems(parameters.classifier, samples)
    estimates = [[each.self_estimate(problem, rng) for problem in problems] for each in candidates]
    errors = np.array(estimates, float).mean(axis=1)
    if np.isnan(errors).any():
        splits = inner_splits(samples.labels, np.arange(len(samples)), 10, rng)
        scores = one_vs_all.held_out_scores(samples, splits, candidates, rng)
        calls = np.concatenate(scores, axis=1).argmax(axis=2)
        errors = (calls != np.concatenate([samples.labels[s.test] for s in splits])).mean(axis=1)
    best = _best(-errors)
    return combinations[best], Tuning(_described(combinations), errors, "estimated error", best)


def _shared(samples: Samples) -> Generator:
    """The same for every classifier on these samples, so that all get the same inner folds."""
    return np.random.default_rng([current().seed, len(samples)])


def _held_out(
    candidates: Sequence[Classifier],
    samples: Samples,
    splits: Sequence[Split],
    features: FoldFeatures,
    rng: Generator,
) -> list[list[Array]]:
    if not features.steps:
        return one_vs_all.held_out_scores(samples, splits, candidates, rng)
    scores = []
    for split in splits:
        check_abort()
        training = samples.features[split.train]
        steps, _ = features.manager.learn(features.steps, features.layout, training)
        values = apply(steps, attrs.evolve(features.layout, values=samples.features)).values
        transformed = attrs.evolve(samples, features=values)
        scores += one_vs_all.held_out_scores(transformed, [split], candidates, rng)
    return scores


def _merit(scores: Array, truth: Samples, fold_of: Array, recipe: Recipe, weights: Array) -> float:
    """The metric's mean over the inner folds or, if one cannot define it, its pooled value.

    Calibration sees the folds pooled. So a candidate loses by as much as it does clearly worse
    there, as one does whose scores are shrunk to less than their offset varies between folds.
    """
    if recipe.metric.scores_only:
        calls = scores.argmax(axis=1)
        pooled = Predictions(
            truth.labels, scores, scores, calls, truth.patients, fold_of, recipe.positive
        )
    else:
        rule = _rule(scores, truth.labels, recipe, weights)
        pooled = attrs.evolve(rule.predictions(scores, truth, 0, recipe.positive), folds=fold_of)
    values = np.array([recipe.metric.compute(fold) for fold in pooled.by_fold()], float)
    together = float(np.array(recipe.metric.compute(pooled), float))
    if np.isnan(values).any():
        return together
    if recipe.metric.higher_is_better:
        return min(float(values.mean()), together + _POOLING_COSTS)
    return max(float(values.mean()), together - _POOLING_COSTS)


def _best(merits: Array) -> int:
    return int(np.nan_to_num(merits.round(12), nan=-np.inf).argmax())


def _rule(scores: Array, labels: Array, recipe: Recipe, weights: Array) -> DecisionRule:
    calibration = Calibration.fit(scores, labels)
    if recipe.sensitivity is not None and (labels == recipe.positive).any():
        weighted = calibration.probabilities(scores[labels == recipe.positive]) * weights
        rivals = np.delete(weighted, recipe.positive, axis=1).max(axis=1)
        needed = rivals / np.maximum(weighted[:, recipe.positive], 1e-300)
        weights = weights.copy()
        weights[recipe.positive] *= (
            np.quantile(needed, recipe.sensitivity, method="higher") * 1.000001
        )
    return DecisionRule(calibration, weights)


def _described(combinations: Sequence[Mapping[str, Any]]) -> tuple[Mapping[str, Any], ...]:
    return tuple({name: plain(value) for name, value in each.items()} for each in combinations)
