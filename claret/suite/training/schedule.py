"""The order in which a suite's jobs run."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.random import Generator

from claret.runtime import parallel_map
from claret.suite.classifier_manager import (
    ALL_ROWS,
    FIRST_FOLD_TUNING,
    ClassifierManager,
    FoldJob,
    FoldOutcome,
)

Outcomes = dict[tuple[str, str, int], FoldOutcome | str]
"""By task, classifier and fold."""


def run_jobs(managers: Mapping[str, ClassifierManager], tune_once: bool) -> Outcomes:
    """Test on every fold and refit on all rows. After a test set, the refit does not tune again."""
    outcomes: Outcomes = {}
    entries = [(task, name) for task, manager in managers.items() for name in manager.contenders]

    def run(stage: str, jobs: Iterable[FoldJob]) -> None:
        keyed = {(job.task, job.classifier, job.fold): job for job in jobs}
        outcomes.update(parallel_map(_run, keyed, managers, stage) if keyed else {})

    def job(task: str, name: str, fold: int, after: int) -> FoldJob:
        earlier = outcomes.get((task, name, after))
        settled: Any = earlier.chosen if isinstance(earlier, FoldOutcome) else None
        return FoldJob(task, name, fold, settled)

    def folds(task: str) -> range:
        count = len(managers[task].design.fold_names)
        return range(0 if count == 1 else ALL_ROWS, count)

    if tune_once:
        run("Tuning", (FoldJob(task, name, FIRST_FOLD_TUNING) for task, name in entries))
    run(
        "Training",
        (job(*each, fold, FIRST_FOLD_TUNING) for each in entries for fold in folds(each[0])),
    )
    run(
        "Refitting", (job(*each, ALL_ROWS, 0) for each in entries if ALL_ROWS not in folds(each[0]))
    )
    return outcomes


def _run(
    job: FoldJob, managers: Mapping[str, ClassifierManager], rng: Generator
) -> FoldOutcome | str:
    return managers[job.task].run(job)
