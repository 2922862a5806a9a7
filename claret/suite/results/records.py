"""What a study holds for each task and classifier. Apart from the pipelines it is plain data."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block
from claret.base.predictions import Predictions
from claret.io.storage.state import OPTIONAL_PART, Unavailable
from claret.stats.per_patient import per_patient
from claret.stats.results import (
    ALPHA,
    AllPairsClassifierStats,
    Estimate,
    LimitCheck,
    PairClassifierStats,
    SingleClassifierStats,
    Winner,
)
from claret.suite.data.sketch import Sketch
from claret.suite.parameter_manager import Tuning
from claret.suite.preprocessor_manager import Chain
from claret.suite.results.analyses import (
    Biomarkers,
    CovariateAnalysis,
    LearningPoint,
    PermutationTest,
)
from claret.suite.training.trained import TrainedClassifier


@attrs.frozen(eq=False)
class Channels:
    """How to label a plot over the features."""

    names: tuple[str, ...]
    axis: Array
    unit: str

    @classmethod
    def of(cls, block: Block) -> "Channels":
        if block.axis is None:
            return cls(block.channels, np.arange(block.values.shape[1]), "channel")
        names = block.channels if len(block.channels) == len(block.axis) else ()
        return cls(names, block.axis, block.axis_unit)

    @property
    def on_axis(self) -> bool:
        """Whether they are places on a scale, and not a mere list."""
        return self.unit != "channel"

    def label(self, number: int) -> str:
        """A channel's heading, or else its place."""
        if self.names:
            return self.names[number]
        return f"{self.axis[number]:.6g}" if self.on_axis else f"channel {number}"

    def same_as(self, other: "Channels") -> bool:
        return self.names == other.names and np.array_equal(self.axis, other.axis)


@attrs.frozen(eq=False)
class Pipeline:
    """From a block as it is read to probabilities."""

    fixed: Chain
    trained: TrainedClassifier


@attrs.frozen(eq=False)
class FinalModel:
    """A classifier refitted on all data."""

    pipeline: Pipeline | Unavailable = attrs.field(metadata=OPTIONAL_PART)
    parameters: Mapping[str, Any]
    channels: Channels
    importances: Array
    """(channels,), the largest being 1. From held-out patients if the result has `biomarkers`."""
    threshold: float | None = None
    """Of two classes, the probability above which it calls the positive one."""
    holds_rows: bool = False
    """Whether training rows can be read from the model."""
    unsavable: str | None = None
    """Why the model cannot be stored, if so."""
    own_importances: Mapping[str, Array] = attrs.field(factory=dict)
    """By `Classifier.importance_title`, the model's own measure, such as VIP scores."""


@attrs.frozen(eq=False)
class ClassifierResult:
    """One classifier on one task."""

    final: FinalModel
    steps: tuple[str, ...]
    """Its preprocessors in words."""
    tuning: Tuning
    fold_parameters: tuple[Mapping[str, Any], ...]
    predictions: Predictions
    """Out of fold, one for each held-out row, from the first repeat."""
    stats: SingleClassifierStats
    set_aside: Mapping[str, Estimate]
    """Headline figures on the rows that were predicted but not learned from."""
    seconds: float
    further_repeats: tuple[Predictions, ...] = ()
    """The same rows under the folds of each further repeat."""
    dropped: Mapping[str, str] = attrs.field(factory=dict)
    """Grid values that failed in any fold, with the cause."""
    biomarkers: Biomarkers | None = None
    projection: Array | None = None
    """(rows, 2): the rows of `predictions` in the classifier's score plot, if it has one."""

    @property
    def repeats(self) -> list[Predictions]:
        """The held-out predictions of every repeat."""
        return [self.predictions, *self.further_repeats]


@attrs.frozen(eq=False)
class TaskResult:
    """All classifiers on one task."""

    classes: tuple[str, ...]
    positive: str
    rows: int
    """Rows learned from, those of a test set included."""
    patients: int
    patient_names: tuple[str, ...]
    """By patient number; empty if the rows are independent."""
    fold_names: tuple[str, ...]
    blocks: tuple[str, ...]
    block_of: Array
    """For each held-out row, the number of its block."""
    positions: Array | None
    """For each held-out row, its place in its block."""
    channels: Channels
    class_quartiles: Array
    """(classes, 3, channels): the lower quartile, the mean and the upper quartile."""
    metric: str
    higher_is_better: bool
    titles: Mapping[str, str]
    """Each statistic's heading."""
    per_patient: bool
    classifiers: Mapping[str, ClassifierResult]
    failures: Mapping[str, str]
    pairs: AllPairsClassifierStats
    winner: Winner
    verdicts: tuple[LimitCheck, ...]
    notes: tuple[str, ...]
    against_best: tuple[PairClassifierStats, ...] | None = None
    """The verdict's tests. If None, the first of `pairs` on the metric decides."""
    repeats: int = 1
    equal_patients: bool = False
    """Whether every patient counts equally, or every row."""
    row_digests: Array | None = None
    """The sorted `claret.suite.data.copies.digests` of the rows, to know them again."""
    substitute: str | None = None
    """The classifier that predicts by default, where that is not the winner."""
    fallback: str | None = None
    """If the winner cannot be saved, the best classifier that can."""
    sketch: Sketch | None = None
    """To know rounded copies of the rows again."""
    covariates: CovariateAnalysis | None = None
    permutation_test: PermutationTest | None = None
    learning_curve: tuple[LearningPoint, ...] = ()

    def seen_from(self, name: str) -> "TaskResult":
        """With another classifier in the winner's place, and that one's own figures."""
        if name == self.winner.name:
            return self
        return attrs.evolve(self, winner=Winner(name, self.classifiers[name].stats.estimates))

    def judged(self, name: str | None = None) -> list[Predictions]:
        """A classifier's repeats as the figures count them; by default the winner's."""
        repeats = self.classifiers[name or self.winner.name].repeats
        return [per_patient(each) for each in repeats] if self.per_patient else repeats

    @property
    def in_use(self) -> str:
        """The classifier that predicts by default."""
        if (
            self.fallback
            and not self.substitute
            and isinstance(self.best.final.pipeline, Unavailable)
        ):
            return self.fallback
        return self.substitute or self.winner.name

    @property
    def worse(self) -> list[str]:
        """The classifiers that are shown to be worse than the winner."""
        best, tests = self.winner.name, self.against_best
        if tests is None:
            others = (name for name in self.classifiers if name != best)
            tests = tuple(filter(None, (self.pairs.between(best, n, self.metric) for n in others)))
        found = set()
        for test in tests:
            a_is_better = (test.comparison.difference > 0) == self.higher_is_better
            if test.p_adjusted < ALPHA and a_is_better == (test.a == best):
                found |= {test.a, test.b}
        return [name for name in self.classifiers if name in found - {best}]

    @property
    def best(self) -> ClassifierResult:
        return self.classifiers[self.winner.name]

    def failure_notes(self) -> list[str]:
        """A sentence for each classifier and each grid value that failed."""
        return [f"{name} failed and is left out: {why}" for name, why in self.failures.items()] + [
            f"{name} failed with {values}, and was tuned without that: {why}"
            for name, result in self.classifiers.items()
            for values, why in result.dropped.items()
        ]

    def beats_guessing(self, name: str | None = None) -> bool:
        """Whether a classifier's AUC interval lies above ½; by default the winner's, corrected."""
        is_winner = not name or name == self.winner.name
        if is_winner and not self.winner.survives_selection:
            return False
        judged = self.winner if is_winner else self.classifiers[name or ""].stats
        interval = judged.estimates["auc"].interval
        return interval is not None and interval[0] > 0.5
