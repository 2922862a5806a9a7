"""The same classifiers over several studies."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd

from claret.base.data import Array
from claret.errors import InputError, listed
from claret.io.tables.table import patient_key
from claret.stats.ranking import Ranking, rank_classifiers
from claret.suite.results.records import TaskResult
from claret.suite.study import Study

_AGREEMENT = 0.9
"""Of equally named patients, the share that must agree in their classes to be the same people."""


@attrs.frozen(eq=False)
class StudyComparison:
    """`values` is a DataFrame of the metric with a row per study and a column per classifier."""

    metric: str
    values: Any
    ranking: Ranking
    left_out: tuple[str, ...]
    """Classifiers that some of the studies lack."""
    joined: tuple[tuple[str, ...], ...] = ()
    """Studies that share patients, and were averaged into one row of `values`."""

    def summary(self) -> dict[str, Any]:
        """What ``claret compare --json`` prints."""
        found = {"metric": self.metric, "values": self.values.to_dict("index")}
        return (
            found | attrs.asdict(self.ranking) | {"left_out": self.left_out, "joined": self.joined}
        )


def compare_studies(
    studies: Mapping[str, Study], task: str | None = None, other_patients: bool = False
) -> StudyComparison:
    """Rank the classifiers that all studies have. Studies that share patients count once.

    Args:
        studies: By name.
        task: Which task, if they have several.
        other_patients: Equal names in different studies are different people. Equal rows still
            join two studies.

    Returns:
        The metric per study and classifier, and Friedman's test of the ranks.
    """
    if len(studies) < 2:
        raise InputError("A comparison needs at least two different studies")
    results = {name: study.task(task) for name, study in studies.items()}
    if len(metrics := {result.metric for result in results.values()}) > 1:
        raise InputError(f"The studies have different metrics: {listed(sorted(metrics))}")
    first = next(iter(results.values()))
    columns = {name: studies[name].results(task)[first.metric] for name in studies}
    values = pd.DataFrame(columns).T
    shared = values.dropna(axis=1)
    if shared.shape[1] < 2:
        raise InputError("The studies must share at least two classifiers")
    groups = _groups(results, other_patients)
    if len(groups) < 2:
        raise InputError(
            f"The studies {listed(studies)} share patients, so they are no independent evidence. "
            "Compare the classifiers within one study, or add studies of other patients"
        )
    shared = pd.DataFrame({" + ".join(names): shared.loc[names].mean() for names in groups}).T
    merit = shared.to_numpy() * (1 if first.higher_is_better else -1)
    ranking = rank_classifiers(list(shared.columns), merit)
    return StudyComparison(
        first.metric,
        shared,
        ranking,
        tuple(values.columns.difference([*shared])),
        tuple(tuple(names) for names in groups if len(names) > 1),
    )


def _groups(results: Mapping[str, TaskResult], other_patients: bool) -> list[list[str]]:
    """The studies' names, with those together that are linked by shared patients."""
    groups: list[list[str]] = []
    for name, task in results.items():
        linked = [
            group
            for group in groups
            if any(_share_patients(task, results[other], other_patients) for other in group)
        ]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), name])
    return groups


def _share_patients(one: TaskResult, other: TaskResult, other_patients: bool) -> bool:
    """By equal rows or class means, or by equal names unless their classes tell them apart."""
    if np.array_equal(one.class_quartiles[:, 1], other.class_quartiles[:, 1]):
        return True
    if (
        one.row_digests is not None
        and other.row_digests is not None
        and np.intersect1d(one.row_digests, other.row_digests).size
    ):
        return True
    first, second = _rows_per_class(one), _rows_per_class(other)
    if other_patients or not (names := first.keys() & second.keys()):
        return False
    if one.classes != other.classes:
        return True
    agree = [
        (a == b).all() if a.sum() == b.sum() else a.argmax() == b.argmax()
        for a, b in ((first[name], second[name]) for name in names)
    ]
    return bool(np.mean(agree) >= _AGREEMENT)


def _rows_per_class(task: TaskResult) -> dict[str, Array]:
    """For each named patient who was held out."""
    if not task.patient_names:
        return {}
    found, counts = task.best.predictions, np.zeros((len(task.patient_names), len(task.classes)))
    np.add.at(counts, (found.patients, found.labels), 1)
    named = zip(task.patient_names, counts, strict=True)
    return {patient_key(name): rows for name, rows in named if rows.any()}
