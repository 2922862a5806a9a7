"""The nuclei of an image: their masks at one bit per voxel, and their measurements."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from claret import Array
from claret.runtime import kernel, parallel_runs
from claret_nuclei.measure.shape import CHANNEL_STATISTICS, columns, measure, measure_channel
from claret_nuclei.measure.voxels import NucleusVoxels, label_boxes
from claret_nuclei.segmentation.grid import Tile
from claret_nuclei.segmentation.splitting import ball_radius
from claret_nuclei.segmentation.watershed import as_volume

_VOXELS_AT_ONCE = 2**20


@attrs.frozen(eq=False)
class Nuclei:
    """All arrays but `bits` have a row per nucleus."""

    boxes: Array
    """(nuclei, start and stop, 3). A 2D image is a volume of one slice."""
    offsets: Array
    """The byte of `bits` at which each box's mask begins."""
    bits: Array
    measures: Array
    """(nuclei, `columns`)."""
    channels: Array
    """(nuclei, channels, `CHANNEL_STATISTICS`). An image of one channel has none here."""
    labels: Array
    confidences: Array
    """The network's, from 0 to 1; NaN where another method drew the outline."""

    @classmethod
    def none(cls, ndim: int, channels: int = 0) -> "Nuclei":
        masks = np.empty((0, 2, 3), int), np.empty(0, int), np.empty(0, np.uint8)
        measures = (
            np.empty((0, len(columns(ndim)))),
            np.empty((0, channels, len(CHANNEL_STATISTICS))),
        )
        return cls(*masks, *measures, np.empty(0, int), np.empty(0))

    @classmethod
    def in_block(
        cls,
        labels: Array,
        factors: Sequence[int],
        values: Array,
        spacing: Sequence[float],
        block: Tile,
        channels: Iterable[Array] = (),
    ) -> "Nuclei":
        """Those centered in a block's core, from its binned `labels` and its full `values`."""
        ndim, boxes, channels = labels.ndim, label_boxes(labels), list(channels)
        corner = np.array([0, *(part.start for part in block.box)][-3:], np.int32)
        volumes = np.diff(boxes, axis=1).prod(axis=(1, 2)) * np.prod(factors)
        middles = boxes.sum(axis=1)[:, -ndim:] // 2 * factors + corner[-ndim:]
        chosen = np.flatnonzero(block.holds(middles) & (volumes > 0))

        def cut_out(run: slice) -> Nuclei:
            found = NucleusVoxels.of(
                labels, chosen[run] + 1, boxes[chosen[run]], factors, values.shape
            )
            inside = [each[*found.places[-ndim:]] for each in (values, *channels)]
            return cls.of(
                attrs.evolve(found, places=found.places + corner[:, None]), inside, spacing
            )

        size = _VOXELS_AT_ONCE // int(volumes[chosen].max(initial=1))
        return cls.join(parallel_runs(cut_out, len(chosen), size), ndim)

    @classmethod
    def of(
        cls, voxels: NucleusVoxels, values: Sequence[Array], spacing: Sequence[float]
    ) -> "Nuclei":
        """From the image's `values` at the voxels: first the nuclei's, then each channel's."""
        boxes = voxels.boxes()
        shapes = boxes[:, 1] - boxes[:, 0]
        lengths = (shapes.prod(axis=1) + 7) // 8
        offsets = np.cumsum(lengths) - lengths
        z, y, x = voxels.places - voxels.each(boxes[:, 0].T)
        rows, width = voxels.each(shapes[:, 1:].T)
        masks = np.zeros(8 * lengths.sum(), bool)
        masks[voxels.each(8 * offsets) + (z * rows + y) * width + x] = True
        bits = np.packbits(masks, bitorder="little")
        channels = np.empty((len(boxes), len(values) - 1, len(CHANNEL_STATISTICS)))
        for channel, each in enumerate(values[1:]):
            channels[:, channel] = measure_channel(voxels, each)
        measures, unknown = measure(voxels, values[0], spacing), np.full(len(boxes), np.nan)
        return cls(boxes, offsets, bits, measures, channels, voxels.labels, unknown)

    @classmethod
    def join(cls, parts: Sequence["Nuclei"], ndim: int) -> "Nuclei":
        """All of them, in the order of their centers."""
        shifts = np.cumsum([0, *(len(part.bits) for part in parts[:-1])])
        moved = [attrs.evolve(p, offsets=p.offsets + s) for p, s in zip(parts, shifts, strict=True)]
        joined = cls(*map(np.concatenate, zip(*map(attrs.astuple, moved), strict=True)))
        return joined.only(np.lexsort(joined.measures[:, :ndim].T[::-1]))

    def only(self, rows: Array) -> "Nuclei":
        """Those that an index or a mask picks."""
        arrays = attrs.asdict(self, recurse=False)
        return Nuclei(**{name: a if name == "bits" else a[rows] for name, a in arrays.items()})

    def renumbered(self) -> "Nuclei":
        return attrs.evolve(self, labels=np.arange(1, len(self) + 1))

    def median_radius(self, ndim: int) -> float | None:
        """That of the disks or balls of equal size; None without nuclei."""
        return float(np.median(ball_radius(self.measures[:, ndim], ndim))) if len(self) else None

    def __len__(self) -> int:
        return len(self.boxes)

    def paint(self, labels: Array, start: int) -> None:
        """Draw the nuclei's labels into the part of an image from row or slice `start` on."""
        if labels.size:
            corner = (start, 0, 0) if labels.ndim == 3 else (0, start, 0)
            _paint(self.boxes - corner, self.offsets, self.bits, self.labels, as_volume(labels))


@kernel
def _paint(boxes: Array, offsets: Array, bits: Array, numbers: Array, labels: Array) -> None:
    for n in range(len(boxes)):
        low, high = boxes[n, 0], boxes[n, 1]
        for z in range(max(low[0], 0), min(high[0], labels.shape[0])):
            for y in range(max(low[1], 0), min(high[1], labels.shape[1])):
                row = (z - low[0]) * (high[1] - low[1]) + y - low[1]
                bit = 8 * offsets[n] + row * (high[2] - low[2])
                for x in range(low[2], high[2]):
                    if bits[bit // 8] >> bit % 8 & 1:
                        labels[z, y, x] = numbers[n]
                    bit += 1
