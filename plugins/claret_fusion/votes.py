"""Who gave which item which label."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError

MOST_CLASSES = 255
UNRATED = 255
"""Stands in place of a class's number where a rater gave no label."""


@attrs.frozen(eq=False)
class Votes:
    """A table of votes. Each has one entry of `item`, `rater` and `label`.

    Those are indices into `items`, `raters` and `classes`, which hold the names.
    """

    item: Array
    rater: Array
    label: Array
    items: Array
    raters: tuple[str, ...]
    classes: Array
    weights: Array
    """How many voxels each item stands for; 1 in a table."""

    @classmethod
    def of(
        cls,
        items: Sequence[Any] | Array,
        raters: Sequence[Any] | Array,
        labels: Sequence[Any] | Array,
    ) -> "Votes":
        """From three columns. Items and raters keep their order, and a repeated vote counts."""
        if not len(items) == len(raters) == len(labels) > 0:
            raise InputError("items, raters and labels must be equally long, and not empty")
        classes, label = np.unique(labels, return_inverse=True)
        check_classes(classes)
        item_names, item = _in_order(items)
        rater_names, rater = _in_order(raters)
        names, weights = tuple(map(str, rater_names)), np.ones(len(item_names))
        return cls(item, rater, label.astype(np.uint8), item_names, names, classes, weights)

    def counts(self, values: Array | None = None) -> Array:
        """(items, classes): the number of votes, or the sum of their `values`."""
        shape = (len(self.items), len(self.classes))
        cells = self.item * shape[1] + self.label
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)

    def shares(self) -> Array:
        """(items, classes): the share of the votes; equal shares for an item with none."""
        counts = self.counts()
        counts[~counts.any(axis=1)] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def check_classes(classes: Array) -> None:
    if len(classes) > MOST_CLASSES:
        raise InputError(f"{len(classes):,} different labels are past the limit of {MOST_CLASSES}")


def _in_order(names: Sequence[Any] | Array) -> tuple[Array, Array]:
    distinct, first, codes = np.unique(names, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[codes]
