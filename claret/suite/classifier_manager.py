"""Trains and tests all classifiers of one task."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block, Samples, patient_weights
from claret.base.predictions import Predictions
from claret.errors import Aborted, InputError, describe
from claret.io.storage.state import Encoder, Unavailable, Unsavable
from claret.runtime import generator
from claret.suite.contender import Contender
from claret.suite.data.fold_plan import FoldPlan
from claret.suite.data.rows import LabeledRows, block_or_raise, real_features
from claret.suite.data.task import Selection
from claret.suite.ensemble import Ensemble
from claret.suite.imputation import Imputation
from claret.suite.parameter_manager import Tuning, plain
from claret.suite.preprocessor_manager import Chain, PreprocessorManager, fixed_part
from claret.suite.results.records import Channels, FinalModel, Pipeline
from claret.suite.training.candidates import FoldFeatures
from claret.suite.training.fitting import (
    Recipe,
    calibrate_held_out,
    tune_and_fit,
    tune_by_own_estimate,
)
from claret.suite.training.importance import channel_importances
from claret.suite.training.stored_rows import holds_rows
from claret.suite.training.trained import TrainedClassifier
from claret.suite.tuned_step import plain_step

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
    inner_evidence: Array | None = None
    """For an ensemble: a member's calibrated log odds on the inner folds."""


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

    @property
    def ensembles(self) -> dict[str, Ensemble]:
        """The classifiers that are combined from others' outcomes."""
        classifiers = ((name, each.classifier) for name, each in self.contenders.items())
        return {name: each for name, each in classifiers if isinstance(each, Ensemble)}

    def chain(self, classifier: str) -> Chain:
        """A classifier's steps, with an imputation before the first that cannot take the gaps."""
        chain = self.contenders[classifier].chain(self.shared)
        start = len(fixed := fixed_part(chain))
        if not np.isnan(block_or_raise(self.rows.nodes[fixed]).values).any():
            return chain
        for number, step in enumerate(map(plain_step, chain[start:]), start):
            if isinstance(step, Imputation):
                return chain
            if not step.takes_missing:
                return (*chain[:number], Imputation(), *chain[number:])
        return (*chain, Imputation())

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
        chain = self.chain(job.classifier)
        fixed = fixed_part(chain)
        block = block_or_raise(self.rows.nodes[fixed])
        features = FoldFeatures(chain[len(fixed) :], _layout(block), self.preprocessors)
        used = self.selection.used
        split = self.design.split(max(job.fold, 0), used, job.repeat)
        rows = used if job.fold == ALL_ROWS else split.train
        training = self._samples(block, rows)
        behind = contender.classifier.after([plain_step(step) for step in chain])
        parameters = attrs.evolve(contender.parameters, classifier=behind)
        if job.fold == FIRST_FOLD_TUNING:
            chosen, tuning = tune_by_own_estimate(parameters, training, features)
            return FoldOutcome(chosen, tuning, time.perf_counter() - start)
        if job.settled is not None:
            parameters = parameters.settled(job.settled)
        is_reported = job.fold == ALL_ROWS or len(self.design.fold_names) == 1
        fit = tune_and_fit(parameters, training, self.recipe, features, whole_grid=is_reported)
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
                unsavable=reason or _why_unsavable(Pipeline(fixed, trained)),
            )
        else:
            test = self._samples(block, self.held_out_rows(job.fold, job.repeat))
            scores = trained.scores(test.features)
            predictions = trained.rule.predictions(scores, test, job.fold, self.recipe.positive)
        is_member = any(job.classifier in each.members for each in self.ensembles.values())
        evidence, seconds = (
            fit.held_out_evidence if is_member else None,
            time.perf_counter() - start,
        )
        return FoldOutcome(fit.chosen, fit.tuning, seconds, predictions, final, evidence)

    def combine(self, job: FoldJob, members: Sequence[FoldOutcome]) -> FoldOutcome:
        """An ensemble's outcome, from those of its members on the same rows."""
        start, ensemble = time.perf_counter(), self.ensembles[job.classifier]
        used, no_values = self.selection.used, Block(np.empty((len(self.selection.used), 0)))
        rows = used if job.fold == ALL_ROWS else self.design.split(job.fold, used, job.repeat).train
        inner = np.mean([np.asarray(member.inner_evidence) for member in members], axis=0)
        rule = calibrate_held_out(_as_scores(inner), self._samples(no_values, rows), self.recipe)
        tuning = Tuning(({},), np.full(1, np.nan), self.recipe.metric.registered_name(), 0)
        if job.fold != ALL_ROWS:
            test = self._samples(no_values, self.held_out_rows(job.fold, job.repeat))
            odds = np.mean(
                [each.predictions.scores for each in members if each.predictions], axis=0
            )
            predictions = rule.predictions(_as_scores(odds), test, job.fold, self.recipe.positive)
            return FoldOutcome({}, tuning, time.perf_counter() - start, predictions)
        finals = [member.final for member in members if member.final]
        pipelines = [each.pipeline for each in finals if isinstance(each.pipeline, Pipeline)]
        reason = next(
            (f"of its member: {each.unsavable}" for each in finals if each.unsavable), None
        )
        # The members branch where their chains part, and each runs its own rest.
        before_all = (n for n in self.rows.nodes if all(p.fixed[: len(n)] == n for p in pipelines))
        if (fixed := max(before_all, key=len, default=None)) is None:
            raise InputError("its members must share the suite's preprocessors")
        block = block_or_raise(self.rows.nodes[fixed])
        models = [
            attrs.evolve(
                each.trained,
                layout=_layout(block),
                steps=[*each.fixed[len(fixed) :], *each.trained.steps],
            )
            for each in pipelines
        ]
        trained = TrainedClassifier(_layout(block), [], ensemble, [models], rule)
        alike = [
            each.importances
            for each in finals
            if each.importances.shape == finals[0].importances.shape
        ]
        importances = np.mean(alike, axis=0)
        final = FinalModel(
            pipeline=Pipeline(fixed, trained)
            if len(pipelines) == len(finals)
            else Unavailable(reason or ""),
            parameters={"members": list(ensemble.members)},
            channels=finals[0].channels,
            importances=importances / (importances.max() or 1),
            threshold=rule.threshold(self.recipe.positive),
            holds_rows=any(each.holds_rows for each in finals),
            unsavable=reason,
        )
        return FoldOutcome({}, tuning, time.perf_counter() - start, None, final)

    def _samples(self, block: Block, rows: Array) -> Samples:
        labels = self.selection.labels[rows]
        everything = len(labels) == len(block.values)  # needs no copy
        taken = block if everything else block.with_values(block.values[rows])
        features = real_features(taken, allow_missing=bool(block.meta.get("has_gaps")))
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


def _layout(block: Block) -> Block:
    return Block(np.empty((0, block.values.shape[1])), block.channels, block.axis, block.axis_unit)


def _as_scores(evidence: Array) -> Array:
    """Log odds as `TrainedClassifier.scores` gives them: for two classes, their difference."""
    return evidence - evidence[:, ::-1] if evidence.shape[1] == 2 else evidence


def _why_unsavable(pipeline: Pipeline) -> str | None:
    try:
        Encoder().encode(pipeline, "")
    except Unsavable as error:
        return str(error)
    return None
