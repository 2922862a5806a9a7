"""A lineage while it is corrected: what a tracks layer stands for."""

import shlex
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret.io import TABLE_SUFFIXES, Image, staged, write_image, write_table
from claret_napari.layers import LayerData
from claret_napari.series import placement
from claret_tracking import (
    DOUBTFUL,
    Corrections,
    DetectionTable,
    LabelSeries,
    Lineage,
    Tracker,
    TrackSources,
    napari_tracks,
    write_corrections,
)

METADATA_KEY = "claret"
_CANDIDATES, _OVER_A_GAP = 4, 1
"""How many cells are offered from the frame before, and from each that a gap may reach."""


@attrs.frozen(eq=False, slots=False)
class TrackedCells:
    """Cells are named by their row in the table."""

    table: DetectionTable
    lineage: Lineage
    sources: TrackSources
    spacing: tuple[float, ...]
    """The voxel size of the images behind the cells."""
    unit: str
    corrections: Corrections = attrs.field(factory=Corrections)
    path: Path | None = None
    """The file that it was last read from or saved to."""
    labels: Image | None = None
    """Those of a layer, which are in no file yet."""
    solved: bool = True
    """Whether the lineage obeys the corrections."""

    @classmethod
    def of_labels(cls, labels: Image, image: Path | None) -> "TrackedCells":
        """Measure and link the cells of a movie. `image` is the file that they label."""
        table = LabelSeries(labels).measure()
        lineage, sources = Tracker().track(table.detections), TrackSources(image=image)
        return cls(table, lineage, sources, table.spacing, labels.unit, labels=labels)

    @cached_property
    def frame(self) -> Array:
        return self.table.detections.frame_numbers()

    @property
    def positions(self) -> Array:
        return self.table.detections.positions

    @property
    def voxel(self) -> Array:
        """The voxel size along the axes of the positions."""
        return np.array([1.0, *self.spacing][-self.positions.shape[1] :])

    @property
    def tracker(self) -> Tracker:
        return Tracker().replace(**self.sources.tracker)

    def layer(self, name: str) -> LayerData:
        """In voxels, so that the sliders keep the image's steps."""
        voxels = attrs.evolve(
            self.table.detections, t=self.frame, positions=self.positions / self.voxel
        )
        data, graph = napari_tracks(Lineage(voxels, self.lineage.parent))
        keywords: dict[str, Any] = {"name": name, "graph": graph, "tail_length": 5}
        keywords |= {"metadata": {METADATA_KEY: self}, "blending": "translucent_no_depth"}
        return data, keywords | placement(["t"], self.voxel.tolist(), self.unit), "tracks"

    def doubtful(self) -> Array:
        """The cells whose parent is doubtful, the least certain first."""
        if (confidence := self.lineage.confidence) is None:
            return np.empty(0, int)
        rows = np.flatnonzero(confidence < DOUBTFUL)
        return rows[np.argsort(confidence[rows], kind="stable")]

    def candidates(self, child: int) -> list[int]:
        """Possible parents: the present one, those of corrections, the nearest, and -1 for none."""
        links = np.concatenate([self.corrections.pinned, self.corrections.forbidden])
        rows = [int(self.lineage.parent[child]), *links[links[:, 1] == child, 0].tolist()]
        for gap in range(1, self.tracker.max_gap + 2):
            earlier = np.flatnonzero(self.frame == self.frame[child] - gap)
            if gap > 1:  # over a gap, only the end of a track is a likely parent
                earlier = earlier[self.lineage.children[earlier] == 0]
            nearest = earlier[np.argsort(self.distances(earlier, child))]
            rows += nearest[: _CANDIDATES if gap == 1 else _OVER_A_GAP].tolist()
        return list(dict.fromkeys([*rows, -1]))

    def distances(self, rows: Array | int, cell: int) -> Array:
        return np.asarray(np.linalg.norm(self.positions[rows] - self.positions[cell], axis=-1))

    def corrected(self, corrections: Corrections) -> "TrackedCells":
        """With other corrections, unless no lineage can obey them."""
        corrections.check(self.table.detections, 2 if self.tracker.divisions else 1, self.table.ids)
        return attrs.evolve(self, corrections=corrections, solved=False)

    def solve(self) -> "TrackedCells":
        lineage = self.tracker.track(self.table.detections, self.corrections)
        return attrs.evolve(self, lineage=lineage, solved=True)

    def save(self, path: Path) -> "TrackedCells":
        """Write the solved table, and beside it the corrections and any labels of a layer."""
        ending = next((each for each in TABLE_SUFFIXES if path.name.lower().endswith(each)), "")
        if not ending:
            raise InputError(f"{path}: the name must end in {', '.join(TABLE_SUFFIXES)}")
        stem, earlier = path.name[: -len(ending)], TrackSources.read(path)
        files = {"corrections": path.resolve().with_name(f"{stem}_corrections.csv")}
        if self.labels:
            files["cells"] = path.resolve().with_name(f"{stem}_labels.tif")
        for role, file in files.items():
            if file.exists() and file != getattr(earlier, role):
                raise InputError(
                    f"{file} exists, and is no part of {path.name}. Choose another name"
                )
        cells = self if self.solved else self.solve()
        if self.labels:
            with staged(files["cells"]) as scratch:
                write_image(self.labels, scratch)
        write_corrections(self.corrections, self.table, files["corrections"])
        with staged(path) as scratch:
            write_table(self.table.tracked(cells.lineage), scratch)
        (sources := attrs.evolve(self.sources, **dict[str, Any](files))).write(path)
        return attrs.evolve(cells, sources=sources, path=path)

    def command(self) -> str:
        """What solves the saved table again, in its folder."""
        assert self.path and self.sources.corrections
        words = ["claret", "track", self.path.name, "--corrections", self.sources.corrections.name]
        given = self.sources.tracker
        if self.sources.in_voxels:
            words += ["--spacing", *map(str, self.sources.spacing)]
        if "max_gap" in given:
            words += ["--max-gap", str(given["max_gap"])]
        if not self.tracker.divisions:
            words.append("--no-divisions")
        words += [word for cost in given.get("costs", ()) for word in ("--cost", cost)]
        return shlex.join([*words, "-o", "again.csv"])
