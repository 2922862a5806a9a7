"""The widget "Track cells"."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Labels, Tracks
from qtpy.QtCore import QEvent, QTimer
from qtpy.QtWidgets import QFileDialog, QLabel, QSizePolicy, QVBoxLayout, QWidget

from claret import InputError
from claret_napari.layer_frames import labels_movie
from claret_napari.tracked_cells import METADATA_KEY, TrackedCells
from claret_napari.widgets.cell_markers import CellMarkers
from claret_napari.widgets.controls import LayerChoice, ask_where_to_save, button, row
from claret_napari.widgets.image_form import OVERLAY
from claret_napari.widgets.lineage_tree import LineageTree
from claret_napari.widgets.link_editor import LinkEditor
from claret_napari.widgets.runner import Runner
from claret_tracking import Corrections, read_corrections

_CLICK_PIXELS = 4
"""A mouse that moves farther while it is pressed drags the view."""


class TrackWidget(QWidget):
    """Link labels into lineages, step through the doubtful links, and correct them.

    Args:
        napari_viewer: The viewer whose layers it works on.
    """

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self._viewer = viewer = napari_viewer
        self.runner, self.tree, self.link = Runner(), LineageTree(), LinkEditor()
        self.labels = LayerChoice(
            viewer, lambda layer: isinstance(layer, Labels) and OVERLAY not in layer.metadata
        )
        self.tracks = LayerChoice(
            viewer, lambda layer: isinstance(layer, Tracks) and METADATA_KEY in layer.metadata
        )
        self.markers: CellMarkers | None = None
        self._layer: Any = None
        self._closed = False
        self._history: list[Corrections] = []
        self._step = -1
        self._lay_out()
        self._soon = QTimer(self, singleShot=True, interval=0)  # napari is still adding the layer
        self._soon.timeout.connect(self._layer_chosen)
        self.tracks.currentIndexChanged.connect(lambda: self._soon.start())
        self.tree.clicked.connect(self.choose)
        self.link.parent_chosen.connect(self._parent_chosen)
        viewer.dims.events.point.connect(self._redraw)
        viewer.dims.events.ndisplay.connect(self._redraw)
        viewer.dims.events.order.connect(self._redraw)
        viewer.mouse_drag_callbacks.append(on_click := self._on_click)
        self.destroyed.connect(partial(viewer.mouse_drag_callbacks.remove, on_click))
        self.link.clear()
        self._layer_chosen()

    def _lay_out(self) -> None:
        def act(text: str, tip: str, action: Callable[[], object]) -> QWidget:
            return button(text, tip, partial(self.runner.attempt, action))

        controls = QVBoxLayout(panel := QWidget())
        controls.setContentsMargins(0, 0, 0, 0)
        track = act("Track", "Measure these labels and link them", self._track)
        for line in (row(QLabel("Labels"), self.labels, track), row(QLabel("Tracks"), self.tracks)):
            line.setStretch(1, 1)
            controls.addLayout(line)
        controls.addWidget(self.tree, stretch=1)
        controls.addLayout(
            row(
                act("Previous", "The doubtful link before", partial(self._step_by, -1)),
                act("Next doubtful link", "The least certain first", partial(self._step_by, 1)),
            )
        )
        controls.addWidget(self.link)
        controls.addLayout(
            row(
                act("Flip", "Show the other end of the link", self._flip),
                act("Pin", "This is the parent", partial(self._correct, Corrections.pin)),
                act("Forbid", "This is not the parent", partial(self._correct, Corrections.forbid)),
                act("Undo", "Take back the last correction", self._undo),
            )
        )
        controls.addLayout(
            row(
                act("Solve", "Link all cells again, with the corrections", self._solve),
                act("Save…", "Write the tracks and the corrections", self._save),
                act("Load corrections…", "A table of parent, child and action", self._load),
            )
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        layout = QVBoxLayout(self)
        layout.addWidget(panel, stretch=1)
        layout.addWidget(self.runner)
        self.runner.busy_changed.connect(panel.setDisabled)

    def changeEvent(self, event: Any) -> None:
        """napari closes a widget by taking it from its dock. It then leaves the layers alone."""
        if event.type() == QEvent.Type.ParentChange:
            self._closed = self.parent() is None
            self._layer_chosen()
        super().changeEvent(event)

    @property
    def cells(self) -> TrackedCells:
        """Those of the chosen tracks layer."""
        if self.markers is None:
            raise InputError("Open tracks, or track labels, first")
        return self.markers.cells

    def choose(self, cell: int, center: bool = True) -> None:
        """Show a cell, by its row, in the image, in the tree and with its possible parents."""
        assert self.markers
        pinned = self.cells.corrections.pinned
        parent = [*pinned[pinned[:, 1] == cell, 0], self.cells.lineage.parent[cell]][0]
        self.markers.child, self.markers.parent = cell, int(parent)
        self.markers.go_to(cell, center)
        self.tree.mark(cell)
        self.link.show_link(self.cells, cell, int(parent))

    def _chosen(self) -> tuple[CellMarkers, int]:
        if self.markers is None or self.markers.child is None:
            raise InputError("Choose a cell first")
        return self.markers, self.markers.child

    def _layer_chosen(self) -> None:
        if (layer := None if self._closed else self.tracks.layer) == self._layer:
            return
        markers, self.markers, self._layer, self._history = self.markers, None, layer, []
        if markers:
            markers.clear()
        self.tree.mark(None)
        self.tree.show_cells(None)
        self.link.clear()
        if layer is not None:
            self.markers = CellMarkers(self._viewer, layer.metadata[METADATA_KEY])
            self._step = -1
            self._update(self._layer, self.cells)

    def _update(self, layer: Any, cells: TrackedCells, message: str = "") -> None:
        """Make `cells` what a layer stands for, and show them."""
        if cells.lineage is not layer.metadata[METADATA_KEY].lineage:
            data, keywords, _ = cells.layer(layer.name)
            layer.data = data
            layer.graph, self._step = keywords["graph"], -1
        layer.metadata[METADATA_KEY] = cells
        if self.markers and layer == self._layer:
            self.markers.cells = cells
            self.tree.show_cells(cells)
            if (child := self.markers.child) is not None:
                self.tree.mark(child)
                self.link.show_link(cells, child, self.markers.parent)
            self._redraw()
        self.runner.say(message or _summary(cells))

    def _redraw(self) -> None:
        if self.markers and self._layer in self._viewer.layers:
            self.markers.draw()
            self.tree.show_frame(self.markers.frame)

    def _parent_chosen(self, parent: int) -> None:
        assert self.markers
        self.markers.parent = parent
        self._redraw()

    def _on_click(self, viewer: Any, event: Any) -> Iterator[None]:
        """A click picks a cell. With Shift, it picks the parent in an earlier frame."""
        start, active = np.array(event.pos), viewer.layers.selection.active
        yield
        while event.type == "mouse_move":
            yield
        dragged = np.abs(event.pos - start).max() > _CLICK_PIXELS
        if (
            dragged
            or self.runner.busy
            or not self.markers
            or (active and active.mode != "pan_zoom")
        ):
            return
        if (cell := self.markers.cell_at(event.position, event.view_direction)) is None:
            return
        child = self.markers.child
        if "Shift" not in event.modifiers or child is None:
            self.choose(cell, center=False)
        elif self.cells.frame[cell] < self.cells.frame[child]:
            self.link.show_link(self.cells, child, cell)
        else:
            self.runner.say("A parent lies in an earlier frame. Go back, then Shift-click it")

    def _step_by(self, step: int) -> None:
        rows, confidence = self.cells.doubtful(), self.cells.lineage.confidence
        if not len(rows):
            unknown = "These tracks have no confidences. Solve gives them"
            raise InputError(unknown if confidence is None else "No link is doubtful")
        self._step = max(self._step + step, -1) % len(rows)
        self.choose(int(rows[self._step]))
        self.runner.say(f"Doubtful link {self._step + 1:,} of {len(rows):,}")

    def _flip(self) -> None:
        markers, child = self._chosen()
        at_child = markers.frame == self.cells.frame[child]
        if markers.parent < 0 and at_child:
            self._viewer.dims.set_point(-len(self.cells.voxel) - 1, markers.frame - 1)
        else:
            markers.go_to(markers.parent if at_child else child, center=False)

    def _correct(self, change: Callable[[Corrections, int, int], Corrections]) -> None:
        markers, child = self._chosen()
        if markers.parent < 0 and change is Corrections.forbid:
            raise InputError("To give this cell a parent, choose one and pin it")
        self._use(change(self.cells.corrections, markers.parent, child))

    def _load(self) -> None:
        table = self.cells.table
        if name := QFileDialog.getOpenFileName(self, "Load corrections")[0]:
            self._use(read_corrections(name, table))

    def _use(self, corrections: Corrections) -> None:
        cells = self.cells.corrected(corrections)
        self._history.append(self.cells.corrections)
        self._update(self._layer, cells)

    def _undo(self) -> None:
        if not self._history:
            raise InputError("There is no correction to take back")
        self._update(self._layer, self.cells.corrected(self._history.pop()))

    def _solve(self) -> None:
        self.runner.start("Linking", self.cells.solve, partial(self._solved, self._layer))

    def _solved(self, layer: Any, cells: TrackedCells) -> None:
        changed = (cells.lineage.parent != layer.metadata[METADATA_KEY].lineage.parent).sum()
        self._update(layer, cells, f"Links changed: {changed:,}. {_summary(cells)}")
        if self.markers and self.markers.child is not None:
            self.choose(self.markers.child, center=False)

    def _save(self) -> None:
        cells, layer = self.cells, self._layer
        stem = cells.path.name.partition(".")[0].removesuffix("_edited") if cells.path else ""
        folder = cells.path.parent if cells.path else Path.cwd()
        name = f"{stem}_edited.csv" if stem else "tracks.csv"

        def done(saved: TrackedCells) -> None:
            self._update(layer, saved, f"Saved. To solve it again:\n{saved.command()}")

        if path := ask_where_to_save(self, "Save the tracks", folder / name):
            self.runner.start("Saving", partial(cells.save, path), done)

    def _track(self) -> None:
        if (labels := self.labels.layer) is None:
            raise InputError("Open the labels of a movie, or find its nuclei, first")

        def done(cells: TrackedCells) -> None:
            data, keywords, _ = cells.layer(f"{labels.name} tracks")
            self._viewer.add_tracks(data, **keywords)
            self._layer_chosen()

        self.runner.start("Tracking", partial(TrackedCells.of_labels, *labels_movie(labels)), done)


def _summary(cells: TrackedCells) -> str:
    counts = cells.lineage.counts()
    parts = [
        f"{name}: {counts[name]:,}"
        for name in ("tracks", "divisions", "doubtful")
        if name in counts
    ]
    corrections = len(cells.corrections.pinned) + len(cells.corrections.forbidden)
    text = ", ".join([*parts, f"corrections: {corrections:,}"]).capitalize()
    return text if cells.solved else f"{text}. Solve to apply them"
