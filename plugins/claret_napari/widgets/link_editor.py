"""The chosen cell and its possible parents, of which one is pinned or forbidden."""

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QListWidget, QVBoxLayout, QWidget

from claret_napari.tracked_cells import TrackedCells
from claret_napari.widgets.runner import plain_label


class LinkEditor(QWidget):
    """It lists the parents. `parent_chosen` gives the row of one, or -1 for none."""

    parent_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.title, self.parents = plain_label(), QListWidget()
        self.rows: list[int] = []
        self.parents.setFixedHeight(140)
        self.parents.setWordWrap(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.title)
        layout.addWidget(self.parents)
        self.parents.currentRowChanged.connect(self._row_chosen)

    def clear(self) -> None:
        self.title.setText("Click a cell in the image or in the tree")
        self.parents.clear()

    def show_link(self, cells: TrackedCells, child: int, parent: int) -> None:
        self.rows = list(dict.fromkeys([*cells.candidates(child), parent]))
        self.title.setText(
            f"Cell {cells.table.ids[child]} (yellow) in frame {cells.frame[child]}, "
            f"track {cells.lineage.track[child]}. Its parent (blue):"
        )
        self.parents.clear()
        self.parents.addItems([_describe(cells, row, child) for row in self.rows])
        self.parents.setCurrentRow(self.rows.index(parent))

    def _row_chosen(self, index: int) -> None:
        if index >= 0:
            self.parent_chosen.emit(self.rows[index])


def _describe(cells: TrackedCells, parent: int, child: int) -> str:
    lineage, text, notes = cells.lineage, "No parent", []
    if parent >= 0:
        distance = f"{cells.distances(parent, child):.3g} {cells.unit}".strip()
        text = f"Cell {cells.table.ids[parent]}, frame {cells.frame[parent]}, {distance} away"
    if [parent, child] in cells.corrections.pinned.tolist():
        notes.append("pinned")
    elif [parent, child] in cells.corrections.forbidden.tolist():
        notes.append("forbidden")
    elif parent == lineage.parent[child]:
        sure = "" if lineage.confidence is None else f", {lineage.confidence[child]:.0%} sure"
        notes.append(f"solved{sure}")
    if parent >= 0 and not lineage.children[parent]:
        notes.append("track ends")
    return f"{text}: {', '.join(notes)}" if notes else text
