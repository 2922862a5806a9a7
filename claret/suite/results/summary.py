"""A task's result as plain values, for JSON."""

from collections.abc import Mapping
from typing import Any

import attrs

from claret.stats.manager import HEADLINE
from claret.stats.probabilities import CalibrationLine
from claret.stats.results import Estimate, PairClassifierStats
from claret.suite.results.analyses import Subgroup
from claret.suite.results.records import TaskResult


def summarize(task: TaskResult) -> dict[str, Any]:
    """The keys are part of the command line's contract."""
    classifiers = {
        name: {
            **_figures(result.stats.estimates),
            **_figures(calibration(task, name)),
            "confusion": result.stats.confusion.tolist(),
            "candidates": len(result.tuning.candidates),
            "parameters": dict(result.final.parameters),
            "threshold": result.final.threshold,
            "dropped": dict(result.dropped),
            "folds": [dict(fold.values) for fold in result.stats.folds],
        }
        for name, result in task.classifiers.items()
    }
    return {
        "patients": task.patients,
        "rows": task.rows,
        "classes": list(task.classes),
        "positive": task.positive,
        "metric": task.metric,
        "per_patient": task.per_patient,
        "repeats": task.repeats,
        "weighting": "patients" if task.equal_patients else "rows",
        "threshold": task.best.final.threshold,
        "verdict": {"beats_guessing": task.beats_guessing(), "worse": task.worse}
        | (
            {
                "linked_covariates": task.covariates.linked,
                "adds_to_covariates": task.covariates.adds,
            }
            if task.covariates
            else {}
        ),
        **_analyses(task),
        "against_best": [pair_record(pair) for pair in task.against_best or ()],
        "sites": sites(task),
        "best": task.winner.name,
        "best_corrected": _figures(task.winner.estimates),
        "set_aside": _figures(task.best.set_aside),
        "classifiers": classifiers,
        "failures": dict(task.failures),
        "pairs": [pair_record(pair) for pair in task.pairs.pairs],
        "limits": [attrs.asdict(verdict) for verdict in task.verdicts],
        "notes": list(task.notes),
    }


def calibration(task: TaskResult, name: str) -> dict[str, Estimate]:
    """A classifier's slope and intercept: means over the judged classes and the repeats."""
    repeats = task.judged(name) if task.blocks else []
    lines = [CalibrationLine.of(each, k) for each in repeats for k in each.judged_classes]
    return {
        "calibration_slope": Estimate.mean([line.slope for line in lines]),
        "calibration_intercept": Estimate.mean([line.intercept for line in lines]),
    }


def _analyses(task: TaskResult) -> dict[str, Any]:
    """Those that were asked for."""
    found: dict[str, Any] = {}
    if task.permutation_test:
        found["permutation_p"] = task.permutation_test.p
        found["permutations"] = len(task.permutation_test.shuffled)
    if covariates := task.covariates:
        found["covariates"] = {
            "each": {name: _figures({"auc": area}) for name, area in covariates.each.items()},
            "alone": _figures({"auc": covariates.alone}),
            "combined": _figures({"auc": covariates.combined}),
            "added": covariates.added and attrs.asdict(covariates.added),
            "subgroups": [subgroup_record(task, each) for each in covariates.subgroups],
        }
    if task.learning_curve:
        found["learning_curve"] = [
            {"patients": point.patients, **_figures({task.metric: point.estimate})}
            for point in task.learning_curve
        ]
    return found


def subgroup_record(task: TaskResult, subgroup: Subgroup) -> dict[str, Any]:
    """One subgroup's patients by class, and its figures."""
    patients = dict(zip(task.classes, subgroup.patients, strict=True))
    named = {"covariate": subgroup.covariate, "subgroup": subgroup.name, "patients": patients}
    return named | _figures(subgroup.estimates)


def sites(task: TaskResult) -> list[dict[str, Any]]:
    """For folds by site, each site's patients per class and the winner's figures there."""
    found = task.best.predictions
    return [
        {
            "site": name,
            "patients": dict(zip(task.classes, part.patients_by_class(), strict=True)),
            **{key: stats.values[key] for key in HEADLINE},
        }
        for name, part, stats in (
            zip(task.fold_names, found.by_fold(), task.best.stats.folds, strict=True)
            if found.by_site
            else ()
        )
    ]


def pair_record(pair: PairClassifierStats) -> dict[str, Any]:
    """One pair test."""
    found = attrs.asdict(pair.comparison)
    return {"a": pair.a, "b": pair.b, "test": pair.test, **found, "p_adjusted": pair.p_adjusted}


def _figures(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, estimate in estimates.items():
        figures |= {name: estimate.value, f"{name}_interval": estimate.interval}
    return figures
