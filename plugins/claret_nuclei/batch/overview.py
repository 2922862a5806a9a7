"""What the summary, the report and the tables say about a command's images."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import attrs

from claret_nuclei.batch.frames import Batch, FrameResult
from claret_nuclei.batch.outliers import Deviation, deviations
from claret_nuclei.segmentation.result import Segmentation

_MOST_LINES = 20


@attrs.frozen(eq=False)
class Overview:
    batch: Batch
    frames: Sequence[FrameResult]

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        return [frame.row() for frame in self.frames]

    @cached_property
    def _deviations(self) -> list[Deviation]:
        return deviations(self._rows)

    @property
    def total(self) -> int:
        return sum(len(frame.found.nuclei) for frame in self.frames)

    def remarks(self, n: int) -> tuple[str, ...]:
        """Why frame n should be looked at."""
        return (*self._deviations[n].reasons, *self.frames[n].found.warnings)

    @cached_property
    def flagged(self) -> list[int]:
        """The frames with remarks, the most unusual first."""
        return [n for n in self.most_unusual_first if self.remarks(n)]

    @cached_property
    def most_unusual_first(self) -> list[int]:
        def rank(n: int) -> tuple[bool, float]:
            return not self.remarks(n), -self._deviations[n].score

        return sorted(range(len(self.frames)), key=rank)

    def by_image(self) -> dict[str, dict[int, Segmentation]]:
        groups = groupby(self.frames, lambda frame: frame.image)
        return {name: {frame.t: frame.found for frame in group} for name, group in groups}

    def images(self) -> list[dict[str, Any]]:
        """The rows of `images.csv`."""
        return [
            row | {"outlier": bool(deviation.reasons), "warnings": ". ".join(self.remarks(n))}
            for n, (row, deviation) in enumerate(zip(self._rows, self._deviations, strict=True))
        ]

    def evaluations(self) -> list[dict[str, Any]]:
        """The rows of `evaluation.csv`; none without a truth."""
        rows = [
            {key: row[key] for key in ("image", "t", "nuclei", "radius")} | _scores(frame)
            for row, frame in zip(self._rows, self.frames, strict=True)
        ]
        return rows if any(frame.evaluation for frame in self.frames) else []

    def as_json(self) -> dict[str, Any]:
        return {
            "nuclei": self.total,
            "independent": self.batch.listing.independent,
            "frames": [
                row | {"warnings": list(self.remarks(n))} | _scores(self.frames[n])
                for n, row in enumerate(self.images())
            ],
            "skipped": [{"image": name, "reason": why} for name, why in self.batch.skipped.items()],
        }

    def notes(self) -> list[str]:
        """How the files were taken, and what was left out."""
        listing, notes = self.batch.listing, []
        if len(listing.paths) > 1 and listing.independent:
            notes.append("The images are independent. If they are a movie's frames, give --frames")
        elif len(listing.paths) > 1:
            notes.append(
                "The images are numbered as a movie's frames. If they are not, give --batch"
            )
        if listing.masks:
            count, example = len(listing.masks), listing.masks[0].name
            notes.append(f"{count} label image(s), such as {example}, were not segmented")
        if left_out := sum(frame.left_out for frame in self.frames):
            notes.append(f"{left_out:,} nuclei were left out for their size or place")
        return notes

    def lines(self) -> list[str]:
        """Of many frames, those with remarks come first."""
        count = len(self.frames)
        shown = range(count) if count <= _MOST_LINES else self.most_unusual_first[:_MOST_LINES]
        lines = []
        for n in shown:
            lines += [
                self._line(self.frames[n]),
                *(f"  Doubtful: {why}" for why in self.remarks(n)),
            ]
        if count > _MOST_LINES:
            lines.append(
                f"images.csv has all {count:,}, of which {len(self.flagged):,} are doubtful"
            )
        return [*lines, *self.notes(), *(f"Skipped {why}" for why in self.batch.skipped.values())]

    def _line(self, frame: FrameResult) -> str:
        found, scores = frame.found, frame.evaluation
        name = frame.title if self.batch.listing.independent else f"t = {frame.t}, {frame.image}"
        size = f" of radius {found.radius:.3g}" if found.nuclei else ""
        score = f", F1 at IoU 0.5: {scores.f1_iou50:.3f}" if scores else ""
        return f"{name}: {len(found.nuclei):,} nuclei{size}{score}"


def _scores(frame: FrameResult) -> dict[str, Any]:
    return attrs.asdict(frame.evaluation) if frame.evaluation else {}
