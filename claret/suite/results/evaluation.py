"""From the outcomes of a task's jobs to its result."""

import functools
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence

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
from claret.stats.manager import HEADLINE, StatsDataManager, estimate
from claret.stats.per_patient import per_patient
from claret.stats.results import Estimate
from claret.suite.analyses.biomarkers import ClassDifferences
from claret.suite.classifier_manager import (
    ALL_ROWS,
    FIRST_FOLD_TUNING,
    ClassifierManager,
    FoldOutcome,
)
from claret.suite.data.copies import digests, telling
from claret.suite.data.sketch import Sketch
from claret.suite.results.differences import class_quartiles
from claret.suite.results.records import Channels, ClassifierResult, TaskResult
from claret.suite.tuned_step import TunedStep

ByFold = Mapping[tuple[int, int], FoldOutcome]
"""By fold and repeat."""
Outcomes = Mapping[str, Mapping[tuple[int, int], FoldOutcome | str]]
"""By classifier, then by fold and repeat."""
_NOT_KEPT = (
    "its model holds training rows, so the study did not keep it. Train again with --keep-model {}"
)


def in_words(component: Component) -> str:
    """A component's name, with its parameters in brackets."""
    settings = component.settings()
    if isinstance(component, TunedStep):
        tried = {name: f"tuned over {list(values)}" for name, values in component.grid}
        component, settings = component.step, component.step.settings() | tried
    values = ", ".join(f"{name}={value}" for name, value in settings.items())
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
    keep_models: Collection[str]
    """The classifiers whose models are kept even if they hold training rows and are not in use."""

    def result(self, manager: ClassifierManager, outcomes: Outcomes) -> TaskResult:
        """The statistics, the verdict and the final models."""
        done, failures = _sort_out(outcomes)
        selection, design, common = manager.selection, manager.design, manager.rows.common
        held_out = {name: _pooled(manager, each, selection.used) for name, each in done.items()}
        judged = {
            name: [per_patient(each) for each in repeats] if self.per_patient else repeats
            for name, repeats in held_out.items()
        }
        stats = StatsDataManager(
            {name: repeats[0] for name, repeats in judged.items()},
            manager.recipe.metric,
            {statistic.registered_name(): statistic for statistic in self.statistics},
            further_repeats={name: repeats[1:] for name, repeats in judged.items()},
        )
        singles = stats.singles()
        winner = stats.winner(singles, list(self.limits))
        folds, classifiers = range(len(design.fold_names)), {}
        sign = 1 if manager.recipe.metric.higher_is_better else -1
        metric = manager.recipe.metric.registered_name()
        savable = {
            name: sign * value
            for name, by_fold in done.items()
            if (model := by_fold[ALL_ROWS, 0].final) and not model.unsavable
            if (value := singles[name].estimates[metric].value) is not None
        }
        fallback = (
            None if winner.name in savable else max(savable, key=savable.__getitem__, default=None)
        )
        differences = functools.cache(functools.partial(ClassDifferences.of, manager))
        for name, by_fold in done.items():
            final, first_repeat = by_fold[ALL_ROWS, 0].final, [by_fold[fold, 0] for fold in folds]
            assert final is not None
            importances, biomarkers = differences(manager.feature_block(name)).biomarkers(
                [np.asarray(each.reliance) for each in first_repeat]
            )
            final = attrs.evolve(final, importances=importances)
            projected = [each.projection for each in first_repeat if each.projection is not None]
            if final.holds_rows and name not in (winner.name, fallback, *self.keep_models):
                final = attrs.evolve(final, pipeline=Unavailable(_NOT_KEPT.format(name)))
            tuned = by_fold.get((FIRST_FOLD_TUNING, 0), by_fold[ALL_ROWS if folds[1:] else 0, 0])
            tunings = [each.tuning for each in first_repeat]
            classifiers[name] = ClassifierResult(
                final=final,
                steps=tuple(map(in_words, manager.chain(name))),
                tuning=tuned.tuning,
                fold_parameters=tuple(tuning.candidates[tuning.chosen] for tuning in tunings),
                predictions=held_out[name][0],
                stats=singles[name],
                set_aside=_headline(
                    _pooled(manager, by_fold, selection.set_aside), stats.statistics
                ),
                seconds=sum(outcome.seconds for outcome in by_fold.values()),
                further_repeats=tuple(held_out[name][1:]),
                dropped=dict(ChainMap(*(dict(each.tuning.failures) for each in by_fold.values()))),
                biomarkers=biomarkers,
                projection=np.concatenate(projected)[manager.data_order(0, selection.used)]
                if len(projected) == len(folds)
                else None,
            )
        pairs = stats.pairs(self.tests, self.correction)
        rows = selection.used & (design.fold_of[0] >= 0)
        trained_on = np.unique(design.patients[selection.used & ~manager.rows.in_test_set])
        blocks, block_of = np.unique(manager.rows.blocks[rows], return_inverse=True)
        particular = selection.used & telling(common.values)
        return TaskResult(
            classes=selection.classes,
            positive=selection.classes[manager.recipe.positive],
            rows=int(selection.used.sum()),
            patients=len(np.unique(design.patients[selection.used])),
            patient_names=design.patient_names,
            fold_names=design.fold_names,
            blocks=tuple(blocks.tolist()),
            block_of=block_of,
            positions=None if common.positions is None else common.positions[rows],
            channels=Channels.of(common),
            class_quartiles=class_quartiles(
                common.values,
                np.where(selection.used, selection.labels, -1),
                len(selection.classes),
            ),
            metric=manager.recipe.metric.registered_name(),
            higher_is_better=manager.recipe.metric.higher_is_better,
            titles={name: found.title or name for name, found in stats.statistics.items()},
            per_patient=self.per_patient,
            classifiers=classifiers,
            failures=failures,
            pairs=pairs,
            winner=winner,
            verdicts=tuple(stats.check_limit(winner, *limit) for limit in self.limits.items()),
            notes=(*self._notes(manager, classifiers, winner.name, fallback), *stats.notes),
            against_best=stats.against_best(singles, winner.name, len(trained_on)),
            repeats=design.repeats,
            equal_patients=manager.equal_patients,
            row_digests=np.unique(digests(common.values)[particular]),
            fallback=fallback,
            sketch=Sketch.of(common.values[particular]),
        )

    def _notes(
        self,
        manager: ClassifierManager,
        classifiers: Mapping[str, ClassifierResult],
        best: str,
        fallback: str | None,
    ) -> list[str]:
        notes = manager.selection.left_out_note(self.unit)
        if figures := classifiers[best].set_aside:
            notes.append(
                f"On the {self.unit}s set aside, {best} has AUC {figures['auc']}, sensitivity "
                f"{figures['recall']} and specificity {figures['specificity']}."
            )
        for name, result in classifiers.items():
            final = result.final
            if final.unsavable:
                notes.append(f"{name} is compared but not saved: {final.unsavable}.")
                if name == best:
                    instead = (
                        f"predicts with {fallback}, the best that can be"
                        if fallback
                        else "cannot predict"
                    )
                    notes.append(f"The winner cannot be saved, so the saved study {instead}.")
            elif final.holds_rows and not isinstance(final.pipeline, Unavailable):
                notes.append(
                    f"The study holds training rows, in the model of {name}. "
                    "claret share makes a copy without them to pass on."
                )
        return notes


def _pooled(manager: ClassifierManager, outcomes: ByFold, rows: Array) -> list[Predictions]:
    """Each repeat's predictions of some rows."""
    folds = range(len(manager.design.fold_names))
    return [
        manager.pooled([outcomes[fold, repeat] for fold in folds], repeat, rows)
        for repeat in range(manager.design.repeats)
    ]


def _sort_out(outcomes: Outcomes) -> tuple[dict[str, ByFold], dict[str, str]]:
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


def _headline(
    repeats: Sequence[Predictions], statistics: Mapping[str, Statistic]
) -> dict[str, Estimate]:
    names = HEADLINE if len(repeats[0].labels) else ()
    return {name: estimate(statistics[name], repeats, generator(name)) for name in names}
