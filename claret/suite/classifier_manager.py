"""Trains and tests all classifiers of one task."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret.base.classifier import Classifier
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
from claret.suite.training.importance import own_importances, reliance
from claret.suite.training.stored_rows import holds_rows
from claret.suite.training.trained import TrainedClassifier
from claret.suite.tuned_step import plain_step

ALL_ROWS = -1
FIRST_FOLD_TUNING = -2
_PERMUTED_ROWS = 100
"""How many held-out rows of all folds show what a model without importances relies on."""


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
    """For an ensemble or a model with covariates: the calibrated log odds on the inner folds."""
    reliance: Array | None = None
    """In the first repeat, the share of the model's reliance that falls on each channel."""
    projection: Array | None = None
    """In the first repeat, the rows of `predictions` in the classifier's score plot."""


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
        explains: Whether the first repeat's folds also find what their models rely on.
    """

    contenders: Mapping[str, Contender]
    shared: Chain
    rows: LabeledRows
    selection: Selection
    design: FoldPlan
    recipe: Recipe
    preprocessors: PreprocessorManager
    equal_patients: bool = True
    explains: bool = True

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
        relied_on, projection = None, None
        if job.fold == ALL_ROWS:
            reason = contender.classifier.why_unsavable()
            settings = {**trained.classifier.settings(), **fit.chosen}
            channels = trained.preprocessed(training.features[:2]).shape[1]
            caps = trained.classifier.caps(len(training), channels)
            settings |= {name: min(settings[name], most) for name, most in caps.items()}
            own = own_importances(trained) if (title := behind.importance_title) else None
            final = FinalModel(
                pipeline=Unavailable(reason) if reason else Pipeline(fixed, trained),
                parameters={name: plain(value) for name, value in settings.items()},
                channels=Channels.of(block),
                importances=np.empty(0),  # they come from the folds
                own_importances={} if own is None else {title: own},
                threshold=trained.rule.threshold(self.recipe.positive),
                holds_rows=holds_rows(trained, training.features),
                unsavable=reason or _why_unsavable(Pipeline(fixed, trained)),
            )
        else:
            test = self._samples(block, self.held_out_rows(job.fold, job.repeat))
            scores = trained.scores(test.features)
            predictions = trained.rule.predictions(scores, test, job.fold, self.recipe.positive)
            if self.explains and not job.repeat:
                rng, some = generator("channels"), _PERMUTED_ROWS // len(self.design.fold_names)
                sample = test.features[rng.permutation(len(test))[: some + 1]]
                relied_on = reliance(trained, sample, training.features, rng)
                projection = _projection(trained, test.features)
        is_member = any(job.classifier in each.members for each in self.ensembles.values())
        evidence = fit.held_out_evidence if is_member or self.rows.common.covariates else None
        seconds = time.perf_counter() - start
        return FoldOutcome(
            fit.chosen, fit.tuning, seconds, predictions, final, evidence, relied_on, projection
        )

    def feature_block(self, classifier: str) -> Block:
        """The rows in the channels that a classifier's importances are of."""
        if classifier in self.ensembles:
            classifier = self.ensembles[classifier].members[0]
        return block_or_raise(self.rows.nodes[fixed_part(self.chain(classifier))])

    def combine(self, job: FoldJob, members: Sequence[FoldOutcome]) -> FoldOutcome:
        """An ensemble's outcome, from those of its members on the same rows."""
        start, ensemble = time.perf_counter(), self.ensembles[job.classifier]
        used = self.selection.used
        rows = used if job.fold == ALL_ROWS else self.design.split(job.fold, used, job.repeat).train
        inner = np.mean([np.asarray(member.inner_evidence) for member in members], axis=0)
        rule = calibrate_held_out(_as_scores(inner), self.truth(rows), self.recipe)
        tuning = Tuning(({},), np.full(1, np.nan), self.recipe.metric.registered_name(), 0)
        if job.fold != ALL_ROWS:
            test = self.truth(self.held_out_rows(job.fold, job.repeat))
            odds = np.mean(
                [each.predictions.scores for each in members if each.predictions], axis=0
            )
            predictions = rule.predictions(_as_scores(odds), test, job.fold, self.recipe.positive)
            return FoldOutcome(
                {},
                tuning,
                time.perf_counter() - start,
                predictions,
                inner_evidence=rule.calibration.evidence(_as_scores(inner)),
                reliance=self._mean_reliance(ensemble, members),
            )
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
        final = FinalModel(
            pipeline=Pipeline(fixed, trained)
            if len(pipelines) == len(finals)
            else Unavailable(reason or ""),
            parameters={"members": list(ensemble.members)},
            channels=finals[0].channels,
            importances=np.empty(0),
            threshold=rule.threshold(self.recipe.positive),
            holds_rows=any(each.holds_rows for each in finals),
            unsavable=reason,
        )
        return FoldOutcome({}, tuning, time.perf_counter() - start, None, final)

    def _mean_reliance(self, ensemble: Ensemble, members: Sequence[FoldOutcome]) -> Array | None:
        """That of the members that have the first one's channels."""
        if members[0].reliance is None:
            return None
        channels = [Channels.of(self.feature_block(name)) for name in ensemble.members]
        alike = (m for m, own in zip(members, channels, strict=True) if own.same_as(channels[0]))
        return np.asarray(np.mean([np.asarray(each.reliance) for each in alike], axis=0))

    def truth(self, rows: Array) -> Samples:
        """Some rows' classes, patients and weights, without features."""
        return self._samples(Block(np.empty((len(self.selection.used), 0))), rows)

    def _samples(self, block: Block, rows: Array) -> Samples:
        labels = self.selection.labels[rows]
        everything = len(labels) == len(block.values)  # needs no copy
        taken = block if everything else block.with_values(block.values[rows])
        features = real_features(taken, allow_missing=bool(block.meta.get("has_gaps")))
        classes = len(self.selection.classes)
        patients = self.design.patients[rows]
        return Samples(features, labels, patients, self.weights(labels, patients), classes)

    def weights(self, labels: Array, patients: Array) -> Array:
        """How much each of some rows counts."""
        return patient_weights(labels, patients) if self.equal_patients else np.ones(len(labels))

    def data_order(self, repeat: int, wanted: Array) -> Array:
        """Where the `wanted` rows stand among all folds' held-out rows, one fold after another."""
        folds = range(len(self.design.fold_names))
        rows = np.concatenate([self.held_out_rows(fold, repeat) for fold in folds])
        order = np.argsort(rows)
        return np.asarray(order[wanted[rows[order]]])

    def pooled(self, outcomes: Sequence[FoldOutcome], repeat: int, wanted: Array) -> Predictions:
        """One repeat's predictions of the `wanted` rows, in the data's order and weighted anew."""
        joined = Predictions.join([each.predictions for each in outcomes if each.predictions])
        found = joined.take(self.data_order(repeat, wanted))
        weights = self.weights(found.labels, found.patients)
        return attrs.evolve(found, weights=weights, by_site=self.design.by_site)


def _layout(block: Block) -> Block:
    return Block(np.empty((0, block.values.shape[1])), block.channels, block.axis, block.axis_unit)


def _projection(trained: TrainedClassifier, features: Array) -> Array | None:
    if len(trained.models) > 1 or type(trained.classifier).projection is Classifier.projection:
        return None
    return trained.classifier.projection(trained.models[0], trained.preprocessed(features))


def _as_scores(evidence: Array) -> Array:
    """Log odds as `TrainedClassifier.scores` gives them: for two classes, their difference."""
    return evidence - evidence[:, ::-1] if evidence.shape[1] == 2 else evidence


def _why_unsavable(pipeline: Pipeline) -> str | None:
    try:
        Encoder().encode(pipeline, "")
    except Unsavable as error:
        return str(error)
    return None
