"""A task's result as DataFrames."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from claret.base.component import create
from claret.base.source import Answer
from claret.runtime import generator
from claret.stats.manager import HEADLINE, estimate
from claret.stats.results import Estimate, PairClassifierStats
from claret.suite.results.records import TaskResult
from claret.suite.results.summary import pair_record
from claret.suite.results.summary import sites as site_records


def results(task: TaskResult) -> Any:
    """A row per classifier; for each statistic its value, ``_low`` and ``_high``."""
    rows = {}
    for classifier, result in task.classifiers.items():
        row: dict[str, float | None] = {}
        for name, each in result.stats.estimates.items():
            low, high = each.interval or (None, None)
            row |= {name: each.value, f"{name}_low": low, f"{name}_high": high}
        rows[classifier] = row
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("classifier")


def overview(task: TaskResult) -> Any:
    """`results` for reading: each value with its interval, as text."""
    rows = {
        classifier: {task.titles[name]: str(each) for name, each in result.stats.estimates.items()}
        for classifier, result in task.classifiers.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Classifier")


def sites(task: TaskResult) -> Any:
    """For folds by site, a row per site: its patients and the winner's figures, for reading."""
    return pd.DataFrame(
        {"Site": site["site"]}
        | {f"Patients, {name}": count for name, count in site["patients"].items()}
        | {task.titles[key]: str(Estimate(site[key])) for key in HEADLINE}
        for site in site_records(task)
    )


def pairs(tests: Iterable[PairClassifierStats]) -> Any:
    """A row per pair and test."""
    records = [pair_record(pair) for pair in tests]
    for record in records:
        record["low"], record["high"] = record["interval"]
    columns = ["a", "b", "test", "metric", "difference", "low", "high", "p", "p_adjusted"]
    return pd.DataFrame(records, columns=columns)


def folds(task: TaskResult) -> Any:
    """A row per classifier and fold."""
    return pd.DataFrame(
        {"classifier": name, "fold": fold, **stats.values, "parameters": dict(parameters)}
        for name, result in task.classifiers.items()
        for fold, stats, parameters in zip(
            task.fold_names, result.stats.folds, result.fold_parameters, strict=True
        )
    )


def patients(task: TaskResult) -> Any:
    """A row per held-out patient: the number of rows, and each classifier's correct share."""
    correct = {
        name: result.predictions.decisions == result.predictions.labels
        for name, result in task.classifiers.items()
    }
    groups = pd.DataFrame(correct).groupby(_patient_names(task))
    return pd.concat([groups.size().rename("rows"), groups.mean()], axis=1).rename_axis("patient")


def out_of_fold(task: TaskResult, classifier: str) -> Any:
    """A row per held-out row of the first repeat. ``score_<class>`` and ``weight`` give its AUC."""
    found = task.classifiers[classifier].predictions
    answer = Answer(classifier, task.classes, task.positive, found.probabilities, found.decisions)
    places = () if task.positions is None else task.positions.T
    return pd.DataFrame(
        {
            "block": np.array(task.blocks)[task.block_of],
            **dict(zip(("row",) if len(places) == 1 else "xyz", places, strict=False)),
            "patient": _patient_names(task),
            "fold": np.array(task.fold_names)[found.folds],
            "truth": np.array(task.classes)[found.labels],
            **answer.columns(),
            **{f"score_{name}": found.scores[:, k] for k, name in enumerate(task.classes)},
            "weight": found.weights,
        }
    )


def importances(task: TaskResult, classifier: str) -> Any:
    """A row per feature, the most important first."""
    result = task.classifiers[classifier]
    final, found = result.final, result.biomarkers
    columns: dict[str, Any] = {
        "feature": [final.channels.label(n) for n in range(len(final.importances))],
        "importance": final.importances,
    }
    if found:
        strongest = found.correlations.max(axis=0).astype(float)
        higher_in = np.array(task.classes)[found.correlations.argmax(axis=0)]
        columns |= {
            "higher_in": np.where(strongest > 0, higher_in, ""),
            "correlation": strongest.round(6),
            "folds_in_top": found.in_top,
            "folds_confirming": found.confirmed,
        }
    frame = pd.DataFrame(columns | dict(final.own_importances))
    keys = ["importance", "correlation"] if found else ["importance"]
    return frame.sort_values(keys, ascending=False, kind="stable").rename_axis("channel")


def participants(task: TaskResult) -> Any:
    """A row per class: its held-out patients and rows."""
    found = task.best.predictions
    rows = np.bincount(found.labels, minlength=len(task.classes))
    return pd.DataFrame(
        {"class": task.classes, "patients": found.patients_by_class(), "rows": rows}
    )


def by_class(task: TaskResult, keys: Iterable[str]) -> dict[str, dict[str, Estimate]]:
    """The winner's figures for each class against the rest, by the statistics' names."""
    statistics = {key: create("statistic", key) for key in keys}
    figures = {}
    for k, name in enumerate(task.classes):
        repeats = [each.against_rest(k) for each in task.judged()]
        figures[name] = {
            key: estimate(statistic, repeats, generator(key))
            for key, statistic in statistics.items()
        }
    return figures


def stacked(by_task: Mapping[str, Any]) -> Any:
    """The tasks' frames one below the other. If there are several, a last column names the task."""
    if len(by_task) == 1:
        return next(iter(by_task.values()))
    joined = pd.concat(by_task, names=["task"])
    return joined.assign(task=joined.index.get_level_values("task")).reset_index(drop=True)


def _patient_names(task: TaskResult) -> Any:
    numbers = task.best.predictions.patients
    return np.array(task.patient_names)[numbers] if task.patient_names else numbers
