"""A study: the results of a suite, and its models refitted on all data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import pandas as pd
from numpy.random import Generator

from claret.base.source import Answer, BlockPrediction, DataSource
from claret.errors import InputError, PluginError, listed
from claret.io.storage import archive
from claret.io.storage.output import staged
from claret.io.storage.state import OPTIONAL_PART, Unavailable
from claret.io.tables.source import TableSource
from claret.io.tables.table import Table
from claret.runtime import parallel_map
from claret.suite.data.opening import Data, origin_of
from claret.suite.data.rows import block_or_raise, real_features
from claret.suite.preprocessor_manager import Chain, PreprocessorManager
from claret.suite.results import frames, sharing
from claret.suite.results.records import Pipeline, TaskResult
from claret.suite.results.summary import summarize


@attrs.frozen(eq=False)
class Reader:
    """The data source, what it kept of the training data, and the shared preprocessors."""

    source: DataSource
    memory: Any
    shared: Chain


@attrs.frozen(eq=False, repr=False)
class Study:
    """Methods that take a `task` need it only if there are several.

    Attributes:
        reader: What reads new data as the training data was read.
        tasks: The results by task.
        suite: The suite as plain data.
        unit: What one row is called.
        notes: Sentences on the data.
        seed: The random seed.
        versions: The version of each package that took part.
        seconds: How long the run took.
        is_shared_copy: Whether this came from `shareable`, and so holds no predictions.
        date: The day of the run, as 2025-01-31, if it is known.
    """

    reader: Reader | Unavailable = attrs.field(metadata=OPTIONAL_PART)
    tasks: Mapping[str, TaskResult]
    suite: Mapping[str, Any]
    unit: str
    notes: tuple[str, ...]
    seed: int
    versions: Mapping[str, str]
    seconds: float
    is_shared_copy: bool = False
    date: str | None = None

    @classmethod
    def load(cls, path: Path | str) -> "Study":
        """Open a study. A model whose plugin is missing raises only when it is used."""
        return archive.load(path, cls)

    def save(self, path: Path | str, force: bool = True) -> None:
        """Write HDF5, or the storage format that the path's ending names."""
        archive.save(self, path, force)

    def shareable(self) -> "Study":
        """A copy to pass on, with no training row, patient name or single prediction.

        It keeps the figures and the models that hold no rows. If the winner's does, the best of
        the others predicts instead.
        """
        reader = self.usable_reader()
        source, memory = sharing.without_names(reader.source, reader.memory, self.tasks.values())
        return attrs.evolve(
            self,
            reader=attrs.evolve(reader, source=source, memory=memory),
            tasks={name: sharing.without_rows(task) for name, task in self.tasks.items()},
            notes=(),
            is_shared_copy=True,
        )

    @property
    def passed(self) -> bool:
        """Whether every acceptance limit is met."""
        return all(verdict.passed for task in self.tasks.values() for verdict in task.verdicts)

    def task(self, name: str | None = None) -> TaskResult:
        """One task's results."""
        if name is None and len(self.tasks) == 1:
            return next(iter(self.tasks.values()))
        if name is None or name not in self.tasks:
            raise InputError(f"Name one of the study's tasks: {listed(self.tasks)}")
        return self.tasks[name]

    def summary(self) -> dict[str, Any]:
        """What ``claret train --json`` prints."""
        tasks = {name: summarize(task) for name, task in self.tasks.items()}
        return {"tasks": tasks, "notes": list(self.notes), "passed": self.passed, "seed": self.seed}

    def results(self, task: str | None = None) -> Any:
        """A DataFrame of every classifier's statistics with their intervals."""
        return frames.results(self.task(task))

    def pairs(self, task: str | None = None) -> Any:
        """A DataFrame of all pair tests."""
        return frames.pairs(self.task(task).pairs.pairs)

    def folds(self, task: str | None = None) -> Any:
        """A DataFrame of the statistics and chosen parameters per classifier and fold."""
        return frames.folds(self._with_predictions(task))

    def patients(self, task: str | None = None) -> Any:
        """A DataFrame of each classifier's correct rate per patient."""
        return frames.patients(self._with_predictions(task))

    def out_of_fold(self, task: str | None = None, classifier: str | None = None) -> Any:
        """A DataFrame of the held-out rows with fold, truth and the (best) classifier's call."""
        result = self._with_predictions(task)
        return frames.out_of_fold(result, classifier or result.winner.name)

    def importances(self, task: str | None = None, classifier: str | None = None) -> Any:
        """A DataFrame of the (best) classifier's features, the most important first."""
        result = self.task(task)
        if (name := classifier or result.winner.name) not in result.classifiers:
            raise InputError(f"The study has no {name!r}. It has: {listed(result.classifiers)}")
        return frames.importances(result, name).reset_index(drop=True)

    def _with_predictions(self, task: str | None) -> TaskResult:
        if self.is_shared_copy:
            raise InputError("This is a shared copy, which holds no single predictions")
        return self.task(task)

    def pipeline(self, task: str | None = None, classifier: str | None = None) -> Pipeline:
        """A final model; by default the best."""
        result = self.task(task)
        name = classifier or result.in_use
        if name not in result.classifiers:
            raise InputError(f"The study has no {name!r}. It has: {listed(result.classifiers)}")
        if isinstance(pipeline := result.classifiers[name].final.pipeline, Unavailable):
            raise PluginError(f"The classifier {name} cannot predict: {pipeline.reason}")
        return pipeline

    def predict_blocks(
        self, data: Any, classifier: str | None = None, **options: Any
    ) -> list[BlockPrediction]:
        """Every task's answer for each block of new data. `options` go to the data source."""
        reader, origin = self.usable_reader(**options), self.origin_of(data)
        models = {}
        for name, task in self.tasks.items():
            chosen = classifier or task.in_use
            pipeline = self.pipeline(name, chosen)
            proven = task.beats_guessing(chosen)
            models[name] = _Model(
                chosen,
                task.classes,
                task.positive,
                pipeline,
                proven,
                task.per_patient,
                task.winner.name if chosen == task.fallback and not classifier else None,
            )
        parts = Data(reader.source, origin).parts(labeled=False)
        return list(parallel_map(_predict, parts, (reader, models), "Predicting").values())

    def predict(
        self, data: Any, task: str | None = None, classifier: str | None = None, **options: Any
    ) -> Any:
        """A DataFrame of ``label`` and ``p_<class>`` for a path, a DataFrame or an array.

        A table's patient and identifier columns come first. A row far outside the training data
        is ``unfamiliar``, and a study that judged patients gives one row for each.
        """
        reader = self.usable_reader(**options)
        name = next(name for name, result in self.tasks.items() if result is self.task(task))
        blocks = self.predict_blocks(data, classifier, **options)
        columns = (
            pd.DataFrame(reader.source.tabulate(block, name, reader.memory)) for block in blocks
        )
        return pd.concat(columns, ignore_index=True)

    def write_predictions(
        self,
        data: Any,
        out: Path | str,
        classifier: str | None = None,
        report: bool = True,
        **options: Any,
    ) -> Mapping[str, Any]:
        """What ``claret predict`` does. Returns its summary."""
        reader = self.usable_reader(**options)
        predictions = self.predict_blocks(data, classifier, **options)
        with staged(out) as scratch:
            return reader.source.write(predictions, reader.memory, scratch, report)

    def origin_of(self, data: Any) -> Path | Table:
        """New data as the study's source reads it. Data of another kind is refused."""
        source, origin = self.usable_reader().source, origin_of(data)
        if isinstance(origin, Table) and not isinstance(source, TableSource):
            raise InputError("This study was not trained on a table")
        if isinstance(origin, Path) and not source.accepts(origin):
            kind = source.registered_name()
            raise InputError(f"{origin}: the study was trained on a {kind}, and this is none")
        return origin

    def usable_reader(self, **options: Any) -> Reader:
        """The reader with other options for its data source."""
        if isinstance(self.reader, Unavailable):
            raise PluginError(f"The study cannot read new data: {self.reader.reason}")
        return attrs.evolve(self.reader, source=self.reader.source.replace(**options))

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{frames.overview(task)}" for name, task in self.tasks.items())

    def _repr_html_(self) -> str:
        tables = {name: frames.overview(task) for name, task in self.tasks.items()}
        return str(pd.concat(tables, names=["task"]).to_html())


@attrs.frozen(eq=False)
class _Model:
    name: str
    classes: tuple[str, ...]
    positive: str
    pipeline: Pipeline
    beats_guessing: bool
    per_patient: bool
    instead_of: str | None


def _predict(
    part: Any, context: tuple[Reader, Mapping[str, _Model]], rng: Generator
) -> BlockPrediction:
    reader, models = context
    chains: Sequence[Chain] = [reader.shared, *(model.pipeline.fixed for model in models.values())]
    branches = PreprocessorManager(chains).transform(reader.source.read_new(part, reader.memory))
    answers = {}
    for task, model in models.items():
        trained = model.pipeline.trained
        block = block_or_raise(branches[model.pipeline.fixed])
        features = real_features(block, allow_missing=bool(block.meta.get("has_gaps")))
        shares = trained.probabilities(features)
        decisions = trained.rule.decisions(shares)
        answers[task] = Answer(
            model.name,
            model.classes,
            model.positive,
            shares,
            decisions,
            model.beats_guessing,
            model.per_patient,
            trained.rule.threshold(model.classes.index(model.positive)),
            model.instead_of,
        )
    return BlockPrediction(block_or_raise(branches[reader.shared]), answers)
