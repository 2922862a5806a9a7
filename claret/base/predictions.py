"""Held-out predictions: what statistics and pair tests are computed from."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array

_PER_ROW = ("labels", "scores", "probabilities", "decisions", "patients", "folds", "weights")


@attrs.frozen(eq=False)
class Predictions:
    """One classifier's answers on rows that it was not trained on."""

    labels: Array
    """The true class numbers."""
    scores: Array
    """(rows, classes) log odds less those of the training rows, so comparable between folds."""
    probabilities: Array
    """(rows, classes)."""
    decisions: Array
    """The predicted class numbers."""
    patients: Array
    """Each row's patient number."""
    folds: Array
    """The fold that held each row out; all 0 for a separate test set."""
    positive: int
    """The number of the positive class."""
    weights: Array = attrs.field(
        default=attrs.Factory(lambda self: np.ones(len(self.labels)), takes_self=True)
    )
    """How much each row counts in a statistic. By default a suite gives `patient_weights`."""
    by_site: bool = False
    """Whether the folds are sites, so that only rows of the same fold may be compared."""

    @property
    def n_classes(self) -> int:
        return int(self.scores.shape[1])

    @property
    def judged_classes(self) -> list[int]:
        """The positive class of two; of more, all, each against the rest."""
        return [self.positive] if self.n_classes == 2 else list(range(self.n_classes))

    @property
    def cross_validated(self) -> bool:
        return bool(self.folds.min() != self.folds.max())

    @property
    def clusters(self) -> Array:
        """The patients, numbered from 0 without gaps."""
        return np.unique(self.patients, return_inverse=True)[1]

    def patients_by_class(self) -> tuple[int, ...]:
        """How many patients have rows of each class."""
        return tuple(len(np.unique(self.patients[self.labels == k])) for k in range(self.n_classes))

    def take(self, rows: Array) -> "Predictions":
        """Some of the rows."""
        return attrs.evolve(self, **{name: getattr(self, name)[rows] for name in _PER_ROW})

    def against_rest(self, label: int) -> "Predictions":
        """As two classes: all others, and this one as the positive."""
        score, share = self.scores[:, label], self.probabilities[:, label]
        return attrs.evolve(
            self,
            labels=(self.labels == label).astype(int),
            scores=np.column_stack([-score, score]),
            probabilities=np.column_stack([1 - share, share]),
            decisions=(self.decisions == label).astype(int),
            positive=1,
        )

    def by_fold(self) -> list["Predictions"]:
        """The rows of each fold."""
        plain = attrs.evolve(self, by_site=False)
        return [plain.take(self.folds == fold) for fold in np.unique(self.folds)]

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """The rows of several folds, one after the other."""
        arrays: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _PER_ROW}
        return attrs.evolve(parts[0], **arrays)
