"""The arrays that pass between data sources, preprocessors and classifiers."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


@attrs.frozen(eq=False)
class Block:
    """One scan or table: a row per voxel or sample, a column per channel.

    Attributes:
        values: (rows, channels).
        axis_unit: The unit of `axis`.
        meta: What else the data source knows, such as the dwell time.
        name: What to call the block in messages.
    """

    values: Array
    channels: tuple[str, ...] = ()
    """The columns' names, where they have names."""
    axis: Array | None = None
    """The columns' places on a scale, where they have one. `axis_unit` is its unit."""
    axis_unit: str = ""
    positions: Array | None = None
    """Each row's grid indices or line number."""
    meta: Mapping[str, Any] = attrs.field(factory=dict)
    name: str = ""
    labels: Mapping[str, Array] = attrs.field(factory=dict)
    """For each task, every row's class name, or "" for none. Preprocessors never get these."""
    patients: Array | None = None
    """Each row's patient; None if the rows are independent."""
    folds: Array | None = None
    """Each row's fold name, where the user gives the folds."""
    covariates: Mapping[str, Array] = attrs.field(factory=dict)
    """By name, every row's age, site or the like: floats with NaN, or text with "", for gaps."""

    def with_values(
        self,
        values: Array,
        *,
        channels: tuple[str, ...] = (),
        axis: Array | None = None,
        axis_unit: str = "",
    ) -> "Block":
        """The same rows with other channels."""
        return attrs.evolve(self, values=values, channels=channels, axis=axis, axis_unit=axis_unit)

    def take(self, rows: Array) -> "Block":
        """Some of the rows."""
        return attrs.evolve(
            self,
            values=self.values[rows],
            labels={task: names[rows] for task, names in self.labels.items()},
            positions=None if self.positions is None else self.positions[rows],
            patients=None if self.patients is None else self.patients[rows],
            folds=None if self.folds is None else self.folds[rows],
            covariates={name: values[rows] for name, values in self.covariates.items()},
        )


@attrs.frozen(eq=False)
class Samples:
    """Labeled rows. In what a classifier gets, each of the classes has at least one."""

    features: Array
    """(rows, channels), finite float64."""
    labels: Array
    """Class numbers from 0 to `n_classes` − 1."""
    patients: Array
    """Patient numbers. Rows with the same number are not independent."""
    weights: Array
    """How much each row counts, with a mean of about 1."""
    n_classes: int
    """How many classes the task has."""

    @classmethod
    def of(
        cls, features: ArrayLike, labels: ArrayLike, patients: ArrayLike | None = None
    ) -> "Samples":
        """Samples of equal weight. Classes are numbered in sorted order."""
        classes, codes = np.unique(np.asarray(labels), return_inverse=True)
        groups = np.arange(len(codes)) if patients is None else np.asarray(patients)
        groups = np.unique(groups, return_inverse=True)[1]
        return cls(np.asarray(features, float), codes, groups, np.ones(len(codes)), len(classes))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> "Samples":
        """Some of the rows."""
        parts = self.features, self.labels, self.patients, self.weights
        features, labels, patients, weights = (part[rows] for part in parts)
        return Samples(features, labels, patients, weights, self.n_classes)

    def evenly_weighted_rows(self) -> Array:
        """Row numbers for a learner that takes no row weights: heavy rows repeat, light ones thin.

        Returns:
            As many row numbers of each class as it has rows, by systematic sampling within the
            class. With equal weights in a class, each of its rows occurs once.
        """
        picks = []
        for label in np.unique(self.labels):
            rows = np.flatnonzero(self.labels == label)
            edges = np.cumsum(self.weights[rows]) / self.weights[rows].mean()
            picks.append(rows[np.searchsorted(edges, np.arange(len(rows)) + 0.5)])
        return np.sort(np.concatenate(picks))


def patient_weights(labels: Array, patients: Array) -> Array:
    """Row weights under which every patient counts equally.

    Within a class, each patient's rows have the same total. The classes' totals follow their mean
    share of a patient's rows, so that precision and probabilities keep their meaning.

    Args:
        labels: (rows,) class numbers.
        patients: (rows,) patient numbers or names.

    Returns:
        (rows,) weights with a mean of 1.
    """
    if not len(labels):
        return np.ones(0)
    patients = np.unique(patients, return_inverse=True)[1]
    rows = np.zeros((patients.max() + 1, labels.max() + 1))
    np.add.at(rows, (patients, labels), 1)
    shares = (rows / rows.sum(axis=1, keepdims=True)).mean(axis=0)
    holders = np.count_nonzero(rows, axis=0)
    weights = len(labels) * shares[labels] / (holders[labels] * rows[patients, labels])
    return np.ones(len(labels)) if np.ptp(weights) < 1e-9 else np.asarray(weights)


@attrs.frozen(eq=False)
class Split:
    """Row numbers to `train` on and to `test` on. No patient is on both sides."""

    train: Array
    test: Array
