"""What is taken out of a study before it is passed on."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.source import DataSource
from claret.errors import InputError
from claret.io.storage.state import Encoder, Unavailable
from claret.suite.results.records import ClassifierResult, Pipeline, TaskResult
from claret.suite.training.stored_rows import declares_rows

_NO_ROWS = np.empty(0, int)


def without_names(
    source: DataSource, memory: Any, tasks: Iterable[TaskResult]
) -> tuple[DataSource, Any]:
    """The source without the lists and paths given at training, and its shareable memory."""
    declared = source.parameters()
    defaults = {
        name: declared[name].default
        for name, value in source.settings().items()
        if declared[name].command == "train" and isinstance(value, tuple | Path)
    }
    memory = source.shareable(memory)
    stored = json.dumps(Encoder().encode(memory, "")).casefold()
    names = {name for task in tasks for name in task.patient_names if not name.isdigit()}
    if names and all(json.dumps(name).casefold() in stored for name in names):
        raise InputError(
            f"The data source {source.registered_name()} keeps the patients' names, so the study "
            "cannot be shared. Its plugin must implement shareable()"
        )
    return source.replace(**defaults), memory


def without_rows(task: TaskResult) -> TaskResult:
    """The task's figures and those of its models that hold no training rows."""
    classifiers = {name: _without_rows(result) for name, result in task.classifiers.items()}
    sign = 1 if task.higher_is_better else -1
    merits = {
        name: sign * value
        for name, result in classifiers.items()
        if isinstance(result.final.pipeline, Pipeline)
        and not result.final.unsavable
        and (value := result.stats.estimates[task.metric].value) is not None
    }
    if not merits:
        raise InputError(
            "The study has no model to share: each holds training rows or could not be saved. "
            "Train it with a classifier that holds none, such as ridge or forest"
        )
    best = task.in_use if task.in_use in merits else max(merits, key=merits.__getitem__)
    return attrs.evolve(
        task,
        classifiers=classifiers,
        patient_names=(),
        fold_names=(),
        blocks=(),
        block_of=_NO_ROWS,
        positions=None,
        class_quartiles=task.class_quartiles[:, [1, 1, 1]],  # a quartile can be one row's value
        failures=dict.fromkeys(task.failures, "the cause is not shared"),
        notes=(),
        row_digests=None,
        sketch=None,
        # A subgroup can be one patient, and its name is a covariate's value.
        covariates=task.covariates and attrs.evolve(task.covariates, subgroups=()),
        substitute=None if best == task.winner.name else best,
    )


def _without_rows(result: ClassifierResult) -> ClassifierResult:
    final = result.final
    if final.holds_rows or (
        isinstance(final.pipeline, Pipeline) and declares_rows(final.pipeline.trained)
    ):
        reason = "its model holds training rows, so this shared copy does not have it"
        final = attrs.evolve(final, pipeline=Unavailable(reason))
    return attrs.evolve(
        result,
        final=final,
        fold_parameters=(),
        predictions=attrs.evolve(result.predictions.take(_NO_ROWS), by_site=False),
        further_repeats=(),
        projection=None,
        stats=attrs.evolve(result.stats, folds=()),  # a fold can be one patient
    )
