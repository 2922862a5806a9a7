"""What every fuser returns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import attrs
import numpy as np

from claret import Array
from claret.runtime import parallel_runs
from claret_fusion.panel import Box, Panel, reframed, whole
from claret_fusion.votes import Votes


class ImageModel(Protocol):
    """What a method learned from images: a `Segmenter`."""

    def segment(self, images: Iterable[Array], spacing: Sequence[float] | None = None) -> "Fusion":
        """Segment one image per modality."""


@attrs.frozen(eq=False)
class Fusion:
    """Class probabilities, kept as a table of distinct rows and each voxel's or item's row.

    Attributes:
        classes: The label values.
        index: For each voxel of `box`, or each item, its row of `table`.
        box: The part of the image that `index` covers.
        shape: Of the whole image, or the number of items.
        model: What the method learned from the images, if it uses any.
    """

    classes: Array
    table: Array
    """(rows, classes). Row 0 also holds for all voxels outside `box`."""
    index: Array
    box: Box
    shape: tuple[int, ...]
    confusion: Array | None = None
    """(raters, true class, given class), where the model has such matrices."""
    bounds: tuple[tuple[float, ...], ...] = ()
    """For each variational fit, the evidence bound after each iteration."""
    model: ImageModel | None = None
    details: Mapping[str, Array | float] = attrs.field(factory=dict)
    """Further estimates by name; an array has one value per rater."""

    @classmethod
    def of_items(cls, votes: Votes, probabilities: Array) -> "Fusion":
        """From (items, classes)."""
        items = len(probabilities)
        return cls(votes.classes, probabilities, np.arange(items), (slice(0, items),), (items,))

    @classmethod
    def of_voxels(
        cls, panel: Panel, voxels: Array, probabilities: Array, elsewhere: Array | int = 0
    ) -> "Fusion":
        """From (voxels, classes) at flat indices of the box; `elsewhere` the class is certain."""
        count = len(panel.classes)
        index = np.full(panel.codes.shape[1:], elsewhere, np.int32)
        index.reshape(-1)[voxels] = np.arange(count, count + len(voxels))
        table = np.concatenate([np.eye(count, dtype=probabilities.dtype), probabilities])
        return cls(panel.classes, table, index, panel.box, panel.shape)

    @property
    def labels(self) -> Array:
        """The consensus, in the input's label values. A tie goes to the earlier class."""
        return self._spread(self.classes[self.table.argmax(axis=1)])

    def probability(self, label: object = None) -> Array:
        """The probability of one label; by default, of any but the first, the background."""
        chosen = self.classes != self.classes[0] if label is None else self.classes == label
        return self._spread(np.minimum(self.table @ chosen, 1).astype(np.float32))

    @property
    def evidence_bound(self) -> float | None:
        """The last lower bound on the log evidence, summed over the fits."""
        return sum(trace[-1] for trace in self.bounds) if self.bounds else None

    def cropped(self, window: Box) -> "Fusion":
        """The result in a window, as a whole image."""
        index = reframed(self.index, self.box, window)
        return attrs.evolve(self, index=index, box=whole(index.shape), shape=index.shape)

    def _spread(self, values: Array) -> Array:
        index, inside = self.index.ravel(), np.empty(self.index.shape, values.dtype)

        def fill(run: slice) -> None:
            values.take(index[run], out=inside.reshape(-1)[run], mode="clip")

        parallel_runs(fill, len(index), 2**20)
        if inside.shape == self.shape:
            return inside
        return reframed(inside, self.box, whole(self.shape), values[0])
