"""From a label image on the working grid to each nucleus's voxels in the full image."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel
from claret_nuclei.segmentation.watershed import as_volume


@attrs.frozen(eq=False)
class NucleusVoxels:
    """Those of several nuclei, one nucleus after the other."""

    places: Array
    """(3, voxels) indices. In a 2D image the first is 0."""
    sizes: Array
    labels: Array

    @classmethod
    def of(
        cls,
        labels: Array,
        chosen: Array,
        boxes: Array,
        factors: Sequence[int],
        shape: Sequence[int],
    ) -> "NucleusVoxels":
        """The `chosen` labels with their `boxes`, in an image of this `shape` before binning.

        Linear interpolation smooths out the steps of binning. A label that it erases is left out.
        """
        factors_3d, shape_3d = (np.array([1, *each][-3:]) for each in (factors, shape))
        spans = np.minimum(boxes * factors_3d, shape_3d)
        places = np.empty((3, np.diff(spans, axis=1).prod(axis=2).sum()), np.int32)
        sizes = _collect(as_volume(labels), chosen, spans, factors_3d, places)
        left = sizes > 0
        return cls(np.ascontiguousarray(places[:, : sizes.sum()]), sizes[left], chosen[left])

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def each(self, values: Array) -> Array:
        """(…, nuclei) values as (…, voxels)."""
        return values.repeat(self.sizes, axis=-1)

    def means(self, values: Array) -> Array:
        """(…, voxels) values averaged over each nucleus."""
        return np.asarray(np.add.reduceat(values, self.starts, axis=-1) / self.sizes)

    def boxes(self) -> Array:
        """(nuclei, start and stop, 3)."""
        low, high = (f.reduceat(self.places, self.starts, 1).T for f in (np.minimum, np.maximum))
        return np.stack([low, high + 1], axis=1).astype(np.int64, order="C")


def label_boxes(labels: Array) -> Array:
    """(labels, start and stop, 3), from label 1 on. That of an unused label is empty."""
    boxes = np.zeros((labels.max(), 2, 3), np.int64)
    _bound(as_volume(labels), boxes)
    return boxes


@kernel
def _bound(labels: Array, boxes: Array) -> None:
    slices, rows, columns = labels.shape
    for z, y, x in np.ndindex(slices, rows, columns):
        label = labels[z, y, x]
        if label:
            first = boxes[label - 1, 1, 0] == 0
            for axis, at in enumerate((z, y, x)):
                boxes[label - 1, 0, axis] = at if first else min(boxes[label - 1, 0, axis], at)
                boxes[label - 1, 1, axis] = max(boxes[label - 1, 1, axis], at + 1)


@kernel
def _collect(labels: Array, chosen: Array, spans: Array, factors: Array, places: Array) -> Array:
    """Put down the voxels in which a label has more than half the weight, and count them."""
    sizes, total = np.zeros(len(chosen), np.int64), 0
    for n, label in enumerate(chosen):
        for z in range(spans[n, 0, 0], spans[n, 1, 0]):
            z0, z1, up = _between(z, factors[0], labels.shape[0])
            for y in range(spans[n, 0, 1], spans[n, 1, 1]):
                y0, y1, down = _between(y, factors[1], labels.shape[1])
                rows = (z0, y0), (z0, y1), (z1, y0), (z1, y1)
                shares = (1 - up) * (1 - down), (1 - up) * down, up * (1 - down), up * down
                for x in range(spans[n, 0, 2], spans[n, 1, 2]):
                    x0, x1, right = _between(x, factors[2], labels.shape[2])
                    weight = 0.0
                    for row in range(4):
                        k, j = rows[row]
                        near, far = labels[k, j, x0] == label, labels[k, j, x1] == label
                        weight += shares[row] * (near * (1 - right) + far * right)
                    if weight > 0.5:
                        places[0, total], places[1, total], places[2, total] = z, y, x
                        sizes[n] += 1
                        total += 1
    return sizes


@kernel
def _between(index: int, factor: int, length: int) -> tuple[int, int, float]:
    """The two bins between whose centers a voxel lies, and the share of the second."""
    at = min(max((index + 0.5) / factor - 0.5, 0.0), length - 1.0)
    return int(at), min(int(at) + 1, length - 1), at - int(at)
