"""Importances from held-out patients.

In each fold, a channel earns the model's reliance on it times its covariance with the class among
the held-out rows, counted in the direction that the training rows show. For a linear model that is
the channel's part in the held-out separation of the classes (Pratt's measure). A channel that only
fitted the training patients' noise earns nothing on average. Ranks stand in for the values.
"""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from claret.base.data import Array, Block
from claret.suite.classifier_manager import ClassifierManager
from claret.suite.imputation import Imputation
from claret.suite.results.analyses import TOP_FEATURES, Biomarkers


@attrs.frozen(eq=False)
class ClassDifferences:
    """How each channel differs between the classes. It serves all classifiers of these channels.

    Attributes:
        correlations: (classes, channels), over all rows.
        training: (folds, channels) size of the covariance among each fold's training rows.
        held_out: (folds, channels) covariance among its held-out rows, in the training direction.
    """

    correlations: Array
    training: Array
    held_out: Array

    @classmethod
    def of(cls, manager: ClassifierManager, block: Block) -> "ClassDifferences":
        used, design = manager.selection.used, manager.design
        truth, fold_of = manager.truth(used), design.fold_of[0][used]
        measured = Block(block.values[used])
        ranks = _ranks(Imputation().fit(measured).transform(measured).values)
        member, weights = np.eye(truth.n_classes)[truth.labels], truth.weights
        sites = fold_of if design.by_site else np.zeros(len(fold_of))
        for rows in (sites == site for site in np.unique(sites)):
            for values in (ranks, member):
                values[rows] -= weights[rows] @ values[rows] / weights[rows].sum()
        weighted = member.T * weights
        total = weighted @ ranks
        training, held_out = np.empty((2, len(design.fold_names), ranks.shape[1]))
        for fold in range(len(training)):
            inside = weighted[:, fold_of == fold] @ ranks[fold_of == fold]
            training[fold] = np.linalg.norm(total - inside, axis=0)
            held_out[fold] = (inside * (total - inside)).sum(axis=0) / training[fold].clip(1e-9)
        spread = np.sqrt(np.outer(weights @ member**2, weights @ ranks**2))
        return cls(total / spread.clip(1e-9), training, held_out)

    def biomarkers(self, reliances: Sequence[Array]) -> tuple[Array, Biomarkers]:
        """From each fold's `reliance`: the importances, at most 1, and their stability."""
        earned = (np.array(reliances) * self.held_out).sum(axis=0).clip(0)
        expected = np.array(reliances) * self.training
        cutoff = np.sort(expected, axis=1)[:, -TOP_FEATURES:][:, :1]
        found = Biomarkers(
            self.correlations.astype(np.float32),
            ((expected >= cutoff) & (expected > 0)).sum(axis=0, dtype=np.int16),
            (self.held_out > 1e-9).sum(axis=0, dtype=np.int16),
            len(reliances),
        )
        return earned / (earned.max() or 1), found


def _ranks(values: Array) -> Array:
    return np.array(pd.DataFrame(values).rank(pct=True), float)
