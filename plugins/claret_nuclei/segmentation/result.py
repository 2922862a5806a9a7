"""The nuclei that were found in one image."""

from collections.abc import Sequence
from itertools import starmap

import attrs
import numpy as np

from claret import Array, InputError
from claret_nuclei.measure.objects import Nuclei
from claret_nuclei.measure.shape import CHANNEL_STATISTICS, columns
from claret_nuclei.segmentation import grid
from claret_nuclei.stack import ImageScene


@attrs.frozen(eq=False)
class Segmentation:
    """The nuclei of one image, with their masks and measurements."""

    scene: ImageScene
    """The image."""
    nuclei: Nuclei
    """`len` gives their number."""
    radius: float | None = None
    """The typical one, in the spacing's unit; None if the image has no nuclei."""
    method: str = "network"
    """What drew the outlines: "network", "threshold", "paper", "scribbles" or "labels"."""
    warnings: tuple[str, ...] = ()
    """Why the result may be wrong, a sentence for each reason."""
    uncertainties: Sequence[tuple[list[tuple[int, int]], Array]] = ()
    """Each block's starts and stops, and a model's uncertainty there on the working grid."""

    def labels(self, rows: slice = slice(None)) -> Array:
        """The label image along [z,] y, x, or a range of `rows` along its first axis."""
        start, stop, _ = rows.indices(self.scene.shape[0])
        labels: Array = np.zeros((stop - start, *self.scene.shape[1:]), self.dtype)
        self.nuclei.paint(labels, start)
        return labels

    def uncertainty(self, rows: slice = slice(None)) -> Array:
        """Like `labels`: from 0 where a model of scribbles is sure to 255 where it cannot tell."""
        start, stop, _ = rows.indices(self.scene.shape[0])
        image = np.zeros((stop - start, *self.scene.shape[1:]), np.uint8)
        for ((top, bottom), *others), values in self.uncertainties:
            factors = grid.binning(self.scene.spacing, self.radius or 0)
            low, high = max(top, start), min(bottom, stop)
            if low < high:
                ranges = [np.arange(low, high) - top, *(np.arange(b - a) for a, b in others)]
                index = np.ix_(*(each // n for each, n in zip(ranges, factors, strict=True)))
                image[low - start : high - start, *starmap(slice, others)] = values[index]
        return image

    @property
    def dtype(self) -> type:
        """That of `labels`."""
        return np.uint16 if self.nuclei.labels.max(initial=0) < 2**16 else np.uint32

    def objects(self) -> dict[str, Array]:
        """The columns of `objects.csv` from `label` on, with a row per nucleus."""
        nuclei, names = self.nuclei, columns(len(self.scene.shape))
        table = {"label": nuclei.labels, **dict(zip(names, nuclei.measures.T, strict=True))}
        table |= {name: table[name].astype(int) for name in names if name.startswith("box")}
        for channel, values in enumerate(nuclei.channels.transpose(1, 2, 0)):
            for statistic, column in zip(CHANNEL_STATISTICS, values, strict=True):
                table[f"intensity_{statistic}_c{channel}"] = column
        if self.method == "network":
            table["nucleus_confidence"] = nuclei.confidences
        return table

    def limited(
        self, min_size: float = 0, max_size: float = np.inf, exclude_border: bool = False
    ) -> "Segmentation":
        """Leave out nuclei by their size or place.

        Args:
            min_size: The least area or volume, in the spacing's unit squared or cubed.
            max_size: The largest.
            exclude_border: Whether to leave out nuclei that touch any side of the image.

        Returns:
            The rest, numbered from 1. Those of `measure_labels` keep their numbers.
        """
        if not min_size <= max_size:
            raise InputError(f"the least size {min_size:g} is above the largest, {max_size:g}")
        shape, sizes = self.scene.shape, self.objects()["volume"]
        kept = (sizes >= min_size) & (sizes <= max_size)
        if exclude_border:
            starts, stops = self.nuclei.boxes[..., -len(shape) :].swapaxes(0, 1)
            kept &= ((starts > 0) & (stops < shape)).all(axis=1)
        rest = self.nuclei.only(kept)
        return attrs.evolve(self, nuclei=rest if self.method == "labels" else rest.renumbered())
