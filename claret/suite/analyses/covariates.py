"""Whether the features tell more than the covariates: logistic models in the study's own folds."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from claret.base.comparison import Comparison
from claret.base.data import Array, Samples
from claret.base.predictions import Predictions
from claret.runtime import generator
from claret.stats import jackknife
from claret.stats.auc import Auc
from claret.stats.logistic import fit_logistic
from claret.stats.manager import HEADLINE_STATISTICS, estimate
from claret.stats.per_patient import per_patient
from claret.stats.results import Estimate
from claret.stats.selection import discounted
from claret.stats.student import t_test
from claret.stats.verdict import training_factor
from claret.suite.classifier_manager import ClassifierManager, FoldOutcome
from claret.suite.data.covariates import Covariate
from claret.suite.results.analyses import CovariateAnalysis, Subgroup
from claret.suite.results.records import TaskResult
from claret.suite.training.calibration import Calibration
from claret.suite.training.fitting import held_out_order
from claret.suite.training.trained import DecisionRule

_PRIOR_DEVIATION = 1.0
"""Of each class's coefficients. It keeps them finite where a site has only one class."""


def analyze_covariates(
    manager: ClassifierManager, task: TaskResult, outcomes: Mapping[tuple[int, int], FoldOutcome]
) -> CovariateAnalysis:
    """Compare the covariates alone with the covariates and the winner's score.

    The combined model learns from the winner's scores on the inner folds, so nothing of a fold's
    held-out patients enters it. `outcomes` are the winner's, by fold and repeat.
    """
    used, design = manager.selection.used, manager.design
    columns = manager.rows.common.covariates
    covariates = {name: Covariate.of(values[used]) for name, values in columns.items()}
    number = np.cumsum(used) - 1

    def fold_model(some: Sequence[Covariate], scored: bool, fold: int, repeat: int) -> Predictions:
        split, outcome = design.split(fold, used, repeat), outcomes[fold, repeat]
        training, test = manager.truth(split.train), manager.truth(split.test)
        terms = np.column_stack([each.terms(number[split.train]) for each in some])
        order = held_out_order(training, manager.recipe)
        known, new = terms[number[split.train[order]]], terms[number[split.test]]
        if scored:
            assert outcome.predictions is not None and outcome.inner_evidence is not None
            asked = used[manager.held_out_rows(fold, repeat)]
            known = np.column_stack([known, outcome.inner_evidence])
            new = np.column_stack([new, outcome.predictions.scores[asked]])
        rule, scores = _logistic(known, training.take(order), new)
        return rule.predictions(scores, test, fold, manager.recipe.positive)

    def model(some: Sequence[Covariate], scored: bool = False) -> list[Predictions]:
        repeats, folds = [], range(len(design.fold_names))
        for repeat in range(design.repeats):
            joined = Predictions.join([fold_model(some, scored, fold, repeat) for fold in folds])
            weights = manager.weights(joined.labels, joined.patients)
            pooled = attrs.evolve(joined, weights=weights, by_site=design.by_site)
            repeats.append(per_patient(pooled) if task.per_patient else pooled)
        return repeats

    def area(repeats: Sequence[Predictions]) -> Estimate:
        return estimate(Auc(), repeats, generator("covariates"))

    everything = list(covariates.values())
    alone, combined = model(everything), model(everything, scored=True)
    raw, corrected = task.best.stats.estimates["auc"], task.winner.estimates["auc"]
    before, after = (
        area(alone),
        discounted(area(combined), (raw.value or 0) - (corrected.value or 0)),
    )
    trained_on = len(np.unique(design.patients[used & ~manager.rows.in_test_set]))
    held_out = design.fold_of[0][used] >= 0
    return CovariateAnalysis(
        {name: area(model([covariate])) for name, covariate in covariates.items()},
        before,
        after,
        _test(alone, combined, (after.value or 0) - (before.value or 0), trained_on),
        tuple(subgroups(task, covariates, held_out)),
    )


def _logistic(known: Array, truth: Samples, new: Array) -> tuple[DecisionRule, Array]:
    """The logits of the `new` rows, and a rule that takes them as they are."""
    k = truth.n_classes
    design = np.column_stack([known, np.ones(len(known))])
    # Weights have a mean of 1 per row, but the prior is to be weighed against patients.
    weights = truth.weights * len(np.unique(truth.patients)) / len(truth)
    coefficients = fit_logistic(
        np.broadcast_to(design, (k, *design.shape)),
        np.eye(k)[truth.labels],
        weights,
        prior_deviation=[*[_PRIOR_DEVIATION] * known.shape[1], 100],
    )
    prior = (np.bincount(truth.labels, weights, k) / weights.sum()).clip(1e-9, 1 - 1e-9)
    rule = DecisionRule(Calibration(np.ones(k), np.zeros(k), prior), np.ones(k))
    return rule, new @ coefficients[:, :-1].T + coefficients[:, -1]


def _test(
    alone: Sequence[Predictions], combined: Sequence[Predictions], gain: float, trained_on: int
) -> Comparison | None:
    """The verdict's jackknife t test."""
    if (freedom := jackknife.degrees_of_freedom(alone[0])) < 1:
        return None
    spread = jackknife.deviations(Auc(), combined) - jackknife.deviations(Auc(), alone)
    variance = training_factor(alone[0].clusters.max() + 1, trained_on) * (spread @ spread)
    return t_test("auc", gain, variance, freedom) if np.isfinite(variance) else None


def subgroups(
    task: TaskResult, covariates: Mapping[str, Covariate], held_out: Array
) -> Iterator[Subgroup]:
    """The winner's figures in each subgroup. `held_out` marks its rows among the covariates'."""
    for covariate, found in covariates.items():
        groups = found.groups[held_out]
        for group in np.unique(groups):
            parts = [
                attrs.evolve(each.take(groups == group), by_site=False)
                for each in task.best.repeats
            ]
            patients = parts[0].patients_by_class()
            parts = [per_patient(each) for each in parts] if task.per_patient else parts
            estimates = {
                name: estimate(statistic, parts, generator(name))
                for name, statistic in HEADLINE_STATISTICS.items()
            }
            yield Subgroup(covariate, found.names[group], patients, estimates)
