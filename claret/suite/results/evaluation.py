"""From the outcomes of a task's jobs to its result."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from claret.base.comparison import PairTest
from claret.base.component import Component
from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.base.statistic import Statistic
from claret.errors import InputError
from claret.io.storage.state import Unavailable
from claret.runtime import generator
from claret.stats.manager import HEADLINE, StatsDataManager
from claret.stats.per_patient import per_patient
from claret.stats.results import Estimate
from claret.suite.classifier_manager import (
    ALL_ROWS,
    FIRST_FOLD_TUNING,
    ClassifierManager,
    FoldOutcome,
)
from claret.suite.results.records import Channels, ClassifierResult, TaskResult

ByFold = Mapping[int, FoldOutcome]


def in_words(component: Component) -> str:
    """A component's name, with its parameters in brackets."""
    values = ", ".join(f"{name}={value}" for name, value in component.settings().items())
    return component.registered_name() + (f" ({values})" if values else "")


@attrs.frozen
class TaskEvaluation:
    """How held-out predictions are judged."""

    statistics: Sequence[Statistic]
    tests: Sequence[PairTest]
    correction: str
    per_patient: bool
    limits: Mapping[str, float]
    unit: str

    def result(
        self, manager: ClassifierManager, outcomes: Mapping[str, Mapping[int, FoldOutcome | str]]
    ) -> TaskResult:
        """`outcomes` are by classifier and fold."""
        done, failures = _sort_out(outcomes)
        selection, design, common = manager.selection, manager.design, manager.rows.common
        folds = range(len(design.fold_names))
        pooled = {name: manager.pooled([done[name][fold] for fold in folds]) for name in done}
        asked = next(iter(pooled.values()))[0]
        used = selection.used[asked]
        held_out = {name: predictions.take(used) for name, (_, predictions) in pooled.items()}
        judged = {name: per_patient(p) if self.per_patient else p for name, p in held_out.items()}
        extra = {statistic.registered_name(): statistic for statistic in self.statistics}
        stats = StatsDataManager(judged, manager.recipe.metric, extra)
        singles = stats.singles()
        winner = stats.winner(singles, list(self.limits))
        classifiers = {}
        for name, by_fold in done.items():
            final = by_fold[ALL_ROWS].final
            assert final is not None
            tuned = ALL_ROWS if len(folds) > 1 else 0
            tunings = [by_fold[fold].tuning for fold in folds]
            classifiers[name] = ClassifierResult(
                final=final,
                steps=tuple(map(in_words, manager.contenders[name].chain(manager.shared))),
                tuning=by_fold.get(FIRST_FOLD_TUNING, by_fold[tuned]).tuning,
                fold_parameters=tuple(tuning.candidates[tuning.chosen] for tuning in tunings),
                predictions=held_out[name],
                stats=singles[name],
                set_aside=_headline(pooled[name][1].take(~used), stats.statistics),
                seconds=sum(outcome.seconds for outcome in by_fold.values()),
            )
        pairs = stats.pairs(self.tests, self.correction)
        blocks, block_of = np.unique(manager.rows.blocks[asked[used]], return_inverse=True)
        return TaskResult(
            classes=selection.classes,
            positive=selection.classes[manager.recipe.positive],
            rows=int(selection.used.sum()),
            patients=len(np.unique(design.patients[selection.used])),
            patient_names=design.patient_names,
            fold_names=design.fold_names,
            blocks=tuple(blocks.tolist()),
            block_of=block_of,
            positions=None if common.positions is None else common.positions[asked[used]],
            channels=Channels.of(common),
            class_quartiles=_quartiles(
                common.values, np.where(selection.used, selection.labels, -1)
            ),
            metric=manager.recipe.metric.registered_name(),
            higher_is_better=manager.recipe.metric.higher_is_better,
            titles={name: found.title or name for name, found in stats.statistics.items()},
            per_patient=self.per_patient,
            classifiers=classifiers,
            failures=failures,
            pairs=pairs,
            winner=winner,
            verdicts=tuple(stats.verdict(winner, *limit) for limit in self.limits.items()),
            notes=(*self._notes(manager, classifiers, winner.name), *stats.notes),
        )

    def _notes(
        self, manager: ClassifierManager, classifiers: Mapping[str, ClassifierResult], best: str
    ) -> list[str]:
        selection, notes = manager.selection, []
        left_out = (selection.excluded | selection.set_aside).sum()
        if left_out:
            labeled = selection.used.sum() + left_out
            notes.append(
                f"These figures leave out {left_out / labeled:.0%} of the {labeled:,} labeled "
                f"{self.unit}s: {selection.left_out}."
            )
        if figures := classifiers[best].set_aside:
            notes.append(
                f"On the {self.unit}s set aside, {best} has AUC {figures['auc']}, sensitivity "
                f"{figures['recall']} and specificity {figures['specificity']}."
            )
        for name, result in classifiers.items():
            if isinstance(result.final.pipeline, Unavailable):
                notes.append(f"{name} is compared but not saved: {result.final.pipeline.reason}.")
        return notes


def _sort_out(
    outcomes: Mapping[str, Mapping[int, FoldOutcome | str]],
) -> tuple[dict[str, ByFold], dict[str, str]]:
    done: dict[str, ByFold] = {}
    failures = {}
    for name, by_fold in outcomes.items():
        if reasons := [outcome for outcome in by_fold.values() if isinstance(outcome, str)]:
            failures[name] = reasons[0]
        else:
            done[name] = {k: each for k, each in by_fold.items() if isinstance(each, FoldOutcome)}
    if not done:
        causes = "; ".join(f"{name}: {reason}" for name, reason in failures.items())
        raise InputError(f"Every classifier failed. {causes}")
    return done, failures


def _headline(predictions: Predictions, statistics: Mapping[str, Statistic]) -> dict[str, Estimate]:
    return {
        name: Estimate(
            statistics[name].compute(predictions),
            statistics[name].interval(predictions, generator(name)),
        )
        for name in (HEADLINE if len(predictions.labels) else ())
    }


def _quartiles(values: Array, labels: Array) -> Array:
    summaries = []
    for number in range(labels.max() + 1):
        rows = values[labels == number]
        rows = np.abs(rows) if np.iscomplexobj(rows) else rows
        low, high = np.quantile(rows[:: len(rows) // 2000 + 1], [0.25, 0.75], axis=0)
        summaries.append([low, rows.mean(axis=0), high])
    return np.array(summaries)
