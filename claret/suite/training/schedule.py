"""The order in which a suite's jobs run."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from numpy.random import Generator

from claret.errors import InputError
from claret.runtime import parallel_map
from claret.suite.classifier_manager import (
    ALL_ROWS,
    FIRST_FOLD_TUNING,
    ClassifierManager,
    FoldJob,
    FoldOutcome,
)

Outcomes = dict[tuple[str, str, int, int], FoldOutcome | str]
"""By task, classifier, fold and repeat."""


def run_jobs(
    managers: Mapping[str, ClassifierManager], tune_once: bool, refit: bool = True
) -> Outcomes:
    """Test on every fold and refit on all rows. After a test set, the refit does not tune again.

    Without `refit` only the folds are run, as part of other work that reports the progress.
    """
    final = [(ALL_ROWS, 0)] if refit else []
    outcomes: Outcomes = {}
    entries = [
        (task, name)
        for task, manager in managers.items()
        for name in manager.contenders
        if name not in manager.ensembles
    ]

    def run(stage: str, jobs: Iterable[FoldJob]) -> None:
        keyed = {_key(job): job for job in jobs}
        stage = stage if refit else ""
        for key, outcome in (parallel_map(_run, keyed, managers, stage) if keyed else {}).items():
            done = keyed[key]
            outcomes[done.task, done.classifier, done.fold, done.repeat] = outcome

    def job(task: str, name: str, fold: int, repeat: int, after: int) -> FoldJob:
        earlier = outcomes.get((task, name, after, 0))
        settled: Any = earlier.chosen if isinstance(earlier, FoldOutcome) else None
        return FoldJob(task, name, fold, settled, repeat)

    def has_test_set(task: str) -> bool:
        return len(managers[task].design.fold_names) == 1

    def folds(task: str) -> list[tuple[int, int]]:
        design = managers[task].design
        held_out = list(product(range(len(design.fold_names)), range(design.repeats)))
        return held_out if has_test_set(task) else [*final, *held_out]

    if tune_once:
        run("Tuning", (FoldJob(task, name, FIRST_FOLD_TUNING) for task, name in entries))
    jobs = [job(*each, *fold, FIRST_FOLD_TUNING) for each in entries for fold in folds(each[0])]
    # All classifiers take a fold in turn, while its preprocessed rows are still at hand.
    run("Training", sorted(jobs, key=lambda job: (job.task, job.repeat, job.fold)))
    tested = [each for each in entries if refit and has_test_set(each[0])]
    run("Refitting", (job(*each, ALL_ROWS, 0, 0) for each in tested))
    for task, manager in managers.items():
        for name, ensemble in manager.ensembles.items():
            for fold, repeat in dict.fromkeys([*final, *folds(task)]):
                members = {each: outcomes[task, each, fold, repeat] for each in ensemble.members}
                combined = _combine(manager, FoldJob(task, name, fold, None, repeat), members)
                outcomes[task, name, fold, repeat] = combined
    return outcomes


def _combine(
    manager: ClassifierManager, job: FoldJob, members: Mapping[str, FoldOutcome | str]
) -> FoldOutcome | str:
    for name, outcome in members.items():
        if isinstance(outcome, str):
            return f"its member {name} failed: {outcome}"
    try:
        return manager.combine(
            job, [each for each in members.values() if not isinstance(each, str)]
        )
    except InputError as error:
        return str(error)


def _key(job: FoldJob) -> tuple[str | int, ...]:
    """It seeds the job. The first repeat is the same study however many follow it."""
    first = job.task, job.classifier, job.fold
    return (*first, job.repeat) if job.repeat else first


def _run(
    job: FoldJob, managers: Mapping[str, ClassifierManager], rng: Generator
) -> FoldOutcome | str:
    return managers[job.task].run(job)
