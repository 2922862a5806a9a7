"""Held-out predictions: what statistics and pair tests are computed from."""

import attrs
import numpy as np

from claret.base.data import Array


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
    folds: Array
    """The fold that held each row out; all 0 for a separate test set."""
    positive: int
    """The number of the positive class."""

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

    def take(self, rows: Array) -> "Predictions":
        """Some of the rows."""
        fields = attrs.asdict(self, recurse=False, filter=lambda field, _: field.name != "positive")
        return attrs.evolve(self, **{name: values[rows] for name, values in fields.items()})

    def by_fold(self) -> list["Predictions"]:
        """The rows of each fold."""
        return [self.take(self.folds == fold) for fold in np.unique(self.folds)]
