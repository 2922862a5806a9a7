"""The permutation test: the whole comparison, with new folds and tuning, on shuffled classes."""

from collections.abc import Iterable

import attrs
import numpy as np
from numpy.random import Generator

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.errors import InputError
from claret.runtime import parallel_map
from claret.suite.analyses.rerun import Rerun
from claret.suite.data.fold_plan import FoldPlan
from claret.suite.results.analyses import PermutationTest
from claret.suite.results.records import TaskResult

MOST_PERMUTATIONS = 100_000


def shuffled_labels(labels: Array, patients: Array, strata: Array, rng: Generator) -> Array:
    """Other classes for the rows, such that a patient's rows of one class stay together.

    Patients of one class exchange their classes within each of the `strata`. A patient of several
    classes has those exchanged among each other. So each class keeps its number of patients.
    """
    k = labels.max() + 1
    keys, first, case = np.unique(patients * k + labels, return_index=True, return_inverse=True)
    owner, classes = np.divmod(keys, k)
    pool = np.where(np.bincount(owner)[owner] > 1, owner, strata[first] + owner.max() + 1)
    drawn = np.empty_like(classes)
    drawn[np.argsort(pool, kind="stable")] = classes[np.lexsort((rng.random(len(pool)), pool))]
    return np.asarray(drawn[case])


def permutation_test(rerun: Rerun, task: TaskResult, count: int, folds: int) -> PermutationTest:
    """Hold the best metric of the first repeat against that of `count` shuffles.

    A shuffle that cannot be run counts as being as good, which errs on the side of a larger p.
    """
    compared, metric = tuple(task.classifiers), rerun.manager.recipe.metric
    observed = _best(metric, (task.judged(name)[0] for name in compared))
    numbers = {(rerun.task, "permutation", number): None for number in range(count)}
    found = parallel_map(_best_of_shuffle, numbers, (rerun, compared, folds), "Permuting")
    shuffled = np.array(list(found.values()))
    sign = 1 if metric.higher_is_better else -1
    as_good = ~(sign * (observed - shuffled) > 1e-12)
    return PermutationTest(observed, shuffled, float((1 + as_good.sum()) / (1 + count)))


def _best_of_shuffle(
    item: None, context: tuple[Rerun, tuple[str, ...], int], rng: Generator
) -> float:
    rerun, compared, folds = context
    manager = rerun.manager
    used, rows, design = manager.selection.used, manager.rows, manager.design
    strata = design.fold_of[0] if design.by_site else rows.in_test_set.astype(int)
    labels = manager.selection.labels.copy()
    labels[used] = shuffled_labels(labels[used], design.patients[used], strata[used], rng)
    selection = attrs.evolve(manager.selection, labels=labels, set_aside=np.zeros_like(used))
    try:
        design = FoldPlan.of(rows.common, selection, rows.in_test_set, folds, repeats=1)
    except InputError:
        return np.nan
    return _best(manager.recipe.metric, rerun.predictions(compared, selection, design).values())


def _best(metric: Statistic, held_out: Iterable[Predictions]) -> float:
    values = [value for each in held_out if (value := metric.compute(each)) is not None]
    return float((max if metric.higher_is_better else min)(values, default=np.nan))
