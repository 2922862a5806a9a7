"""What a study holds for each task and classifier. Apart from the pipelines it is plain data."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array, Block
from claret.base.predictions import Predictions
from claret.io.storage.state import OPTIONAL_PART, Unavailable
from claret.stats.results import (
    AllPairsClassifierStats,
    Estimate,
    LimitCheck,
    SingleClassifierStats,
    Winner,
)
from claret.suite.parameter_manager import Tuning
from claret.suite.preprocessor_manager import Chain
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
        return cls((), block.axis, block.axis_unit)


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


@attrs.frozen(eq=False)
class ClassifierResult:
    """One classifier on one task."""

    final: FinalModel
    steps: tuple[str, ...]
    """Its preprocessors in words."""
    tuning: Tuning
    fold_parameters: tuple[Mapping[str, Any], ...]
    predictions: Predictions
    """Out of fold, one for each held-out row."""
    stats: SingleClassifierStats
    set_aside: Mapping[str, Estimate]
    """Headline figures on the rows that were predicted but not learned from."""
    seconds: float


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

    @property
    def best(self) -> ClassifierResult:
        return self.classifiers[self.winner.name]

    def beats_guessing(self, name: str | None = None) -> bool:
        """Whether a classifier's AUC interval lies above ½; by default the winner's, corrected."""
        judged = (
            self.winner if not name or name == self.winner.name else self.classifiers[name].stats
        )
        interval = judged.estimates["auc"].interval
        return interval is not None and interval[0] > 0.5
