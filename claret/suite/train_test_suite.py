"""The suite: which classifiers are compared on which tasks, and how."""

import datetime
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from claret.base.comparison import PairTest
from claret.base.component import Parameter
from claret.base.statistic import Statistic
from claret.errors import ClaretWarning, InputError, listed
from claret.io.tables.source import TableSource
from claret.registry import installed
from claret.runtime import say, using
from claret.stats.auc import Auc
from claret.stats.manager import statistic_name
from claret.suite.analyses.covariates import analyze_covariates
from claret.suite.analyses.learning_curve import learning_curve
from claret.suite.analyses.permutations import MOST_PERMUTATIONS, permutation_test
from claret.suite.analyses.rerun import Rerun
from claret.suite.classifier_manager import ClassifierManager
from claret.suite.contender import Contender, chain_of, component
from claret.suite.data.fold_plan import MOST_FOLDS, MOST_REPEATS, FoldPlan
from claret.suite.data.opening import Data, open_data, origin_of
from claret.suite.data.rows import LabeledRows, read_rows
from claret.suite.data.task import Selection, Task
from claret.suite.ensemble import Ensemble
from claret.suite.parameter_manager import plain
from claret.suite.preprocessor_manager import Chain, PreprocessorManager, fixed_part
from claret.suite.results.evaluation import ByFold, TaskEvaluation, in_words
from claret.suite.results.records import TaskResult
from claret.suite.results.versions import versions
from claret.suite.study import Reader, Study
from claret.suite.training.fitting import Recipe
from claret.suite.training.schedule import run_jobs


def _contenders(entries: Iterable[Any]) -> tuple[Contender, ...]:
    made = tuple(each if isinstance(each, Contender) else Contender(each) for each in entries)
    if twice := [name for name, n in Counter(each.name for each in made).items() if n > 1]:
        raise InputError(f"Two classifiers are named {twice[0]!r}. Give one another name")
    if not made:
        raise InputError("A suite needs at least one classifier")
    return made


def _statistic(what: Any) -> Statistic:
    made: Statistic = component(
        "statistic", statistic_name(what) if isinstance(what, str) else what
    )
    return made


def _statistics(entries: Iterable[Any]) -> tuple[Statistic, ...]:
    return tuple(map(_statistic, entries))


def _tests(entries: Iterable[Any]) -> tuple[PairTest, ...]:
    return tuple(component("pair-test", entry) for entry in entries)


def _limits(limits: Mapping[str, float]) -> dict[str, float]:
    return {statistic_name(name): limit for name, limit in limits.items()}


@attrs.frozen
class TrainTestSuite:
    """``TrainTestSuite(["ridge", "forest"], folds=8).run("spectra.csv")`` gives a `Study`.

    Components are given by name, as a class or as an instance.

    Attributes:
        classifiers: What is compared.
        preprocessors: Steps that all classifiers share.
        tasks: By label column; by default one for each.
        folds: Outer folds, at most.
        inner_folds: Folds for tuning and calibration, at most.
        metric: The statistic that drives tuning, the choice of the best and the verdict.
        tuning: ``nested``, or ``thesis`` to tune once, which is optimistic.
        positive: The positive class; by default the disease.
        class_weights: ``balanced``, or a weight per class.
        sensitivity: Set each threshold to find this share of the positive class.
        per_patient: Average each patient's rows into one case.
        statistics: Statistics besides the installed ones.
        tests: The tests of the all-pairs table.
        correction: That table's adjustment for many pairs.
        limits: By statistic, what the worse end of the winner's interval must meet.
        repeats: How often the folds are drawn; by default 1 to 5, by the data's size.
        weighting: Whether ``patients`` or ``rows`` count equally, in fitting and in the figures.
        keep_models: Classifiers whose models are kept though they hold training rows and did not
            win. None keeps all, as they were named one by one; a suite file keeps none by default.
        permutations: How often to repeat the whole comparison with the classes shuffled by patient.
        learning_curve: Whether to train the winner on fewer patients too.
    """

    classifiers: tuple[Contender, ...] = attrs.field(converter=_contenders)
    preprocessors: Chain = attrs.field(default=(), converter=chain_of)
    tasks: Mapping[str, Task] = attrs.field(factory=dict)
    folds: int = 8
    inner_folds: int = 5
    metric: Statistic = attrs.field(factory=Auc, converter=_statistic)
    tuning: str = "nested"
    positive: str | None = None
    class_weights: str | Mapping[str, float] | None = None
    sensitivity: float | None = None
    per_patient: bool = False
    statistics: tuple[Statistic, ...] = attrs.field(default=(), converter=_statistics)
    tests: tuple[PairTest, ...] = attrs.field(default=(), converter=_tests)
    correction: str = "holm"
    limits: Mapping[str, float] = attrs.field(factory=dict, converter=_limits)
    repeats: int | None = None
    weighting: str = "patients"
    keep_models: tuple[str, ...] | None = None
    permutations: int = 0
    learning_curve: bool = False

    def __attrs_post_init__(self) -> None:
        for name in ("folds", "inner_folds"):
            Parameter(name, int, 0, minimum=2, maximum=MOST_FOLDS).check(getattr(self, name))
        Parameter("sensitivity", float | None, 0, above=0, maximum=1).check(self.sensitivity)
        Parameter("repeats", int | None, 0, minimum=1, maximum=MOST_REPEATS).check(self.repeats)
        shuffles = Parameter("permutations", int, 0, minimum=0, maximum=MOST_PERMUTATIONS)
        shuffles.check(self.permutations)
        if self.weighting not in ("patients", "rows"):
            raise InputError(f"weighting must be patients or rows, not {self.weighting!r}")
        if self.tuning not in ("nested", "thesis"):
            raise InputError(f"tuning must be nested or thesis, not {self.tuning!r}")
        if isinstance(self.class_weights, Mapping):
            for name, weight in self.class_weights.items():
                Parameter(f"the weight of {name}", float, 1, above=0).check(weight)
        elif self.class_weights not in (None, "balanced"):
            raise InputError('class_weights must be "balanced" or a weight for each class')
        installed().find("correction", self.correction)
        own = [statistic.registered_name() for statistic in (self.metric, *self.statistics)]
        for name in set(self.limits).difference(own):
            installed().find("statistic", name)

    def replace(self, **changes: Any) -> "TrainTestSuite":
        """A copy with other values for some fields."""
        return attrs.evolve(self, **changes)

    def only(self, names: Iterable[str]) -> "TrainTestSuite":
        """With just these classifiers: the suite's own entries, else registered ones."""
        own = {contender.name.casefold(): contender for contender in self.classifiers}
        keys = dict.fromkeys(name.casefold() for name in names)
        return self.replace(classifiers=[own.get(key, key) for key in keys], keep_models=None)

    def run(self, data: Any, test: Any = None, **runtime: Any) -> Study:
        """Cross-validate on `data`, or test on `test`; then refit on everything.

        A classifier or a grid value that fails is left out, with a `ClaretWarning`.

        Args:
            data: A path, a DataFrame or `Data`.
            test: The same, for a separate test set.
            **runtime: `jobs`, `seed` and `monitor`.

        Returns:
            The statistics and the final models.
        """
        data = open_data(data)
        with using(**runtime) as settings:
            tested = None if test is None else Data(data.source, origin_of(test))
            study = self._run(data, tested, settings.seed)
        for task in study.tasks.values():
            for failure in task.failure_notes():
                warnings.warn(failure, ClaretWarning, stacklevel=2)
        return study

    def _contenders(self) -> dict[str, Contender]:
        """The classifiers, and the members of ensembles that are not compared themselves."""
        found = {contender.name: contender for contender in self.classifiers}
        for contender in self.classifiers:
            if isinstance(ensemble := contender.classifier, Ensemble):
                if contender.parameters.grid:
                    raise InputError(f"{contender.name}: an ensemble takes no grid. List several")
                for name in ensemble.members:
                    if name not in found:
                        found[name] = Contender(
                            name, name=name, preprocessors=contender.preprocessors
                        )
                    if isinstance(found[name].classifier, Ensemble):
                        raise InputError(f"{contender.name}: an ensemble cannot be a member")
        return found

    def _kept_models(self) -> list[str]:
        names = {each.name.casefold(): each.name for each in self.classifiers}
        wanted = names if self.keep_models is None else self.keep_models
        if unknown := [name for name in wanted if name.casefold() not in names]:
            raise InputError(
                f"There is no model {unknown[0]!r} to keep. The suite has: {listed(names)}"
            )
        return [names[name.casefold()] for name in wanted]

    def _run(self, data: Data, test: Data | None, seed: int) -> Study:
        start, shared = time.perf_counter(), fixed_part(self.preprocessors)
        chains = [contender.chain(self.preprocessors) for contender in self._contenders().values()]
        as_read: list[Chain] = [()] if test and isinstance(data.source, TableSource) else []
        tree = PreprocessorManager([shared, *chains, *as_read])
        kept = self._kept_models()
        say("Reading and preprocessing")
        rows = read_rows(data, test, tree, shared)
        for sentence in data.source.describe(rows.memory):
            say(sentence)
        managers, notes = self._managers(rows, tree)
        say("Training and testing")
        outcomes = run_jobs(managers, tune_once=self.tuning == "thesis")
        say("Computing statistics")
        unit = data.source.unit
        judge = TaskEvaluation(
            self.statistics, self.tests, self.correction, self.per_patient, self.limits, unit, kept
        )
        tasks = {}
        for task, manager in managers.items():
            by_classifier: dict[str, Any] = {each.name: {} for each in self.classifiers}
            for (owner, name, fold, repeat), outcome in outcomes.items():
                if owner == task and name in by_classifier:
                    by_classifier[name][fold, repeat] = outcome
            result = judge.result(manager, by_classifier)
            tasks[task] = self._analyzed(task, result, manager, by_classifier[result.winner.name])
        return Study(
            reader=Reader(data.source, rows.memory, shared),
            tasks=tasks,
            suite=self._description(),
            unit=unit,
            notes=(*data.source.describe(rows.memory), *rows.notes, *notes),
            seed=seed,
            versions=versions(),
            seconds=time.perf_counter() - start,
            date=datetime.date.today().isoformat(),
        )

    def _analyzed(
        self, name: str, task: TaskResult, manager: ClassifierManager, winners_outcomes: ByFold
    ) -> TaskResult:
        """The result with the analyses that were asked for."""
        rerun = Rerun(name, manager, self.tuning == "thesis", self.per_patient)
        if manager.rows.common.covariates:
            task = attrs.evolve(
                task, covariates=analyze_covariates(manager, task, winners_outcomes)
            )
        if self.permutations:
            test = permutation_test(rerun, task, self.permutations, self.folds)
            task = attrs.evolve(task, permutation_test=test)
        if self.learning_curve:
            points = learning_curve(rerun, task.winner.name, task.best.stats.estimates[task.metric])
            task = attrs.evolve(task, learning_curve=points)
        return task

    def _managers(
        self, rows: LabeledRows, tree: PreprocessorManager
    ) -> tuple[dict[str, ClassifierManager], list[str]]:
        contenders = self._contenders()
        managers, notes = {}, []
        for name, task in (self.tasks or dict.fromkeys(rows.common.labels, Task())).items():
            try:
                selection = Selection.of(name, task, rows.common)
                design = FoldPlan.of(
                    rows.common, selection, rows.in_test_set, self.folds, self.repeats
                )
            except InputError as error:
                if not task.optional:
                    raise
                notes.append(f"The task {name} was passed over. {error}.")
                continue
            recipe = self._recipe(task, selection)
            managers[name] = ClassifierManager(
                contenders,
                self.preprocessors,
                rows,
                selection,
                design,
                recipe,
                tree,
                self.weighting == "patients",
            )
        if not managers:
            raise InputError(" ".join(notes))
        selections = [manager.selection for manager in managers.values()]
        for label in [*([] if self.positive is None else [self.positive]), *self._named_weights]:
            if all(selection.find(label) is None for selection in selections):
                known = listed(name for selection in selections for name in selection.classes)
                raise InputError(f"There is no class {label!r}. The classes are: {known}")
        return managers, notes

    @property
    def _named_weights(self) -> Mapping[str, float]:
        return self.class_weights if isinstance(self.class_weights, Mapping) else {}

    def _recipe(self, task: Task, selection: Selection) -> Recipe:
        weights = np.ones(len(selection.classes))
        for label, weight in self._named_weights.items():
            if (number := selection.find(label)) is not None:
                weights[number] = weight
        positive, balanced = (
            selection.positive(task, self.positive),
            self.class_weights == "balanced",
        )
        sensitivity, only_lower = self.sensitivity or task.min_sensitivity, not self.sensitivity
        return Recipe(
            self.metric, self.inner_folds, positive, balanced, weights, sensitivity, only_lower
        )

    def _description(self) -> dict[str, Any]:
        """The suite as plain data, which outlives the plugins that it names."""
        classifiers = {
            each.name: {
                "use": each.classifier.registered_name(),
                **{
                    name: plain(value)
                    for name, value in each.classifier.settings().items()
                    if name in each.parameters.fixed
                },
                **{name: plain(list(values)) for name, values in each.parameters.grid.items()},
            }
            for each in self.classifiers
        }
        return attrs.asdict(self, recurse=False) | {
            "classifiers": classifiers,
            "tasks": {name: attrs.asdict(task) for name, task in self.tasks.items()},
            "metric": self.metric.registered_name(),
            **{
                field: [in_words(each) for each in getattr(self, field)]
                for field in ("preprocessors", "statistics", "tests")
            },
        }
