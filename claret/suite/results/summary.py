"""A task's result as plain values, for JSON."""

from collections.abc import Mapping
from typing import Any

import attrs

from claret.stats.manager import HEADLINE
from claret.stats.results import Estimate, PairClassifierStats
from claret.suite.results.records import TaskResult


def summarize(task: TaskResult) -> dict[str, Any]:
    """The keys are part of the command line's contract."""
    classifiers = {
        name: {
            **_figures(result.stats.estimates),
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
        "verdict": {"beats_guessing": task.beats_guessing(), "worse": task.worse},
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


def sites(task: TaskResult) -> list[dict[str, Any]]:
    """For folds by site, each site's patients per class and the winner's figures there."""
    found = task.best.predictions
    return [
        {
            "site": name,
            "patients": {
                label: len(set(part.patients[part.labels == k].tolist()))
                for k, label in enumerate(task.classes)
            },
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
