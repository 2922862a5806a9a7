"""Labeled frames, and how well a mask agrees with them (Reif et al. 2014, table 1)."""

import attrs
import numpy as np

from claret import Array
from claret_angiography.flow import Frame
from claret_angiography.masking.levels import histogram_peak, structure_threshold


@attrs.frozen
class Agreement:
    """Counts of labeled pixels."""

    true_negatives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    true_positives: int = 0

    @classmethod
    def of(cls, mask: Array, truth: Array, known: Array | bool = True) -> "Agreement":
        """From boolean arrays."""
        vessel, background = truth & known, ~truth & known
        parts = background & ~mask, background & mask, vessel & ~mask, vessel & mask
        return cls(*(int(np.count_nonzero(part)) for part in parts))

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(*np.add(attrs.astuple(self), attrs.astuple(other)).tolist())

    def rates(self) -> dict[str, float]:
        """From 0 to 1; NaN where there is nothing to count."""
        tn, fp, fn, tp = attrs.astuple(self)
        parts = {
            "sensitivity": (tp, fn),
            "specificity": (tn, fp),
            "ppv": (tp, fp),
            "npv": (tn, fn),
            "dice": (2 * tp, fp + fn),
        }
        return {name: a / (a + b) if a + b else np.nan for name, (a, b) in parts.items()}


@attrs.frozen(eq=False)
class LabeledFrame:
    """A frame with its (z, x) labels: 0 unlabeled, 1 background, 2 vessel."""

    frame: Frame
    labels: Array
    neighbors: tuple[Frame, ...] = ()
    """The frames at the positions around it."""

    @property
    def known(self) -> Array:
        return self.labels > 0

    @property
    def vessel(self) -> Array:
        return np.asarray(self.labels == 2)

    @property
    def peak(self) -> float:
        """Of the flow's histogram."""
        return histogram_peak(self.frame, structure_threshold(self.frame))

    def agreement(self, mask: Array) -> Agreement:
        """On the labeled pixels."""
        return Agreement.of(mask, self.vessel, self.known)
