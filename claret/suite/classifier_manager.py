"""Trains and tests all classifiers of one task."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block, Samples, patient_weights
from claret.base.predictions import Predictions
from claret.errors import Aborted, describe
from claret.io.storage.state import Unavailable
from claret.runtime import generator
from claret.suite.contender import Contender
from claret.suite.data.fold_plan import FoldPlan
from claret.suite.data.rows import LabeledRows, block_or_raise, real_features
from claret.suite.data.task import Selection
from claret.suite.parameter_manager import Tuning, plain
from claret.suite.preprocessor_manager import Chain, PreprocessorManager, fixed_part
from claret.suite.results.records import Channels, FinalModel, Pipeline
from claret.suite.training.fitting import FoldFeatures, Recipe, tune_and_fit, tune_by_own_estimate
from claret.suite.training.importance import channel_importances
from claret.suite.training.stored_rows import holds_rows

ALL_ROWS = -1
FIRST_FOLD_TUNING = -2


@attrs.frozen(eq=False)
class FoldJob:
    """One classifier on one fold, or on `ALL_ROWS`, or its `FIRST_FOLD_TUNING`."""

    task: str
    classifier: str
    fold: int
    settled: Mapping[str, Any] | None = None
    """Parameter values that an earlier job chose."""
    repeat: int = 0


@attrs.frozen(eq=False)
class FoldOutcome:
    """What a job found."""

    chosen: Mapping[str, Any]
    tuning: Tuning
    seconds: float
    predictions: Predictions | None = None
    """For the fold's rows, used and set aside, in their order."""
    final: FinalModel | None = None


@attrs.frozen(eq=False)
class ClassifierManager:
    """Everything that a task's jobs share. Running a job changes none of it.

    Attributes:
        contenders: The classifiers by name.
        shared: The suite's preprocessors.
        rows: All labeled rows, after the steps that learn nothing.
        selection: Which of them the task uses, and as which classes.
        design: The folds of every repeat.
        recipe: How to tune and decide.
        preprocessors: Keeps the steps that were fitted.
        equal_patients: Whether every patient counts equally, or every row.
    """

    contenders: Mapping[str, Contender]
    shared: Chain
    rows: LabeledRows
    selection: Selection
    design: FoldPlan
    recipe: Recipe
    preprocessors: PreprocessorManager
    equal_patients: bool = True

    def held_out_rows(self, fold: int, repeat: int = 0) -> Array:
        """The rows that a fold's models are asked about."""
        asked = self.selection.used | self.selection.set_aside
        return np.flatnonzero(asked & (self.design.fold_of[repeat] == fold))

    def run(self, job: FoldJob) -> FoldOutcome | str:
        """The outcome, or why the classifier failed."""
        try:
            return self._run(job)
        except Aborted:
            raise
        except (Exception, SystemExit) as error:
            return describe(error)

    def _run(self, job: FoldJob) -> FoldOutcome:
        start, contender = time.perf_counter(), self.contenders[job.classifier]
        chain = contender.chain(self.shared)
        fixed = fixed_part(chain)
        block = block_or_raise(self.rows.nodes[fixed])
        layout = Block(
            np.empty((0, block.values.shape[1])), block.channels, block.axis, block.axis_unit
        )
        features = FoldFeatures(chain[len(fixed) :], layout, self.preprocessors)
        used = self.selection.used
        split = self.design.split(max(job.fold, 0), used, job.repeat)
        rows = used if job.fold == ALL_ROWS else split.train
        training = self._samples(block, rows)
        parameters = contender.parameters
        if job.fold == FIRST_FOLD_TUNING:
            chosen, tuning = tune_by_own_estimate(parameters, training, features)
            return FoldOutcome(chosen, tuning, time.perf_counter() - start)
        if job.settled is not None:
            parameters = parameters.settled(job.settled)
        fit = tune_and_fit(parameters, training, self.recipe, features)
        trained, predictions, final = fit.trained, None, None
        if job.fold == ALL_ROWS:
            reason = contender.classifier.why_unsavable()
            settings = {**trained.classifier.settings(), **fit.chosen}
            final = FinalModel(
                pipeline=Unavailable(reason) if reason else Pipeline(fixed, trained),
                parameters={name: plain(value) for name, value in settings.items()},
                channels=Channels.of(block),
                importances=channel_importances(trained, training.features, generator("channels")),
                threshold=trained.rule.threshold(self.recipe.positive),
                holds_rows=holds_rows(trained, training.features),
            )
        else:
            test = self._samples(block, self.held_out_rows(job.fold, job.repeat))
            scores = trained.scores(test.features)
            predictions = trained.rule.predictions(scores, test, job.fold, self.recipe.positive)
        return FoldOutcome(fit.chosen, fit.tuning, time.perf_counter() - start, predictions, final)

    def _samples(self, block: Block, rows: Array) -> Samples:
        labels = self.selection.labels[rows]
        everything = len(labels) == len(block.values)  # needs no copy
        features = real_features(block if everything else block.with_values(block.values[rows]))
        classes = len(self.selection.classes)
        patients = self.design.patients[rows]
        return Samples(features, labels, patients, self._weights(labels, patients), classes)

    def _weights(self, labels: Array, patients: Array) -> Array:
        return patient_weights(labels, patients) if self.equal_patients else np.ones(len(labels))

    def pooled(self, outcomes: Sequence[FoldOutcome], repeat: int, wanted: Array) -> Predictions:
        """One repeat's predictions of the `wanted` rows, in the data's order and weighted anew."""
        rows = np.concatenate([self.held_out_rows(fold, repeat) for fold in range(len(outcomes))])
        order = np.argsort(rows)
        joined = Predictions.join([each.predictions for each in outcomes if each.predictions])
        found = joined.take(order[wanted[rows[order]]])
        weights = self._weights(found.labels, found.patients)
        return attrs.evolve(found, weights=weights, by_site=self.design.by_site)
