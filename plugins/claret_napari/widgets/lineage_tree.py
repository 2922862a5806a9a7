"""The lineage tree: time runs down, and each track is a vertical line."""

from typing import Any

import numpy as np
from qtpy.QtCore import QLineF, QPointF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPen
from qtpy.QtWidgets import QScrollArea, QWidget

from claret import Array
from claret_napari.tracked_cells import TrackedCells
from claret_tracking import Lineage

CHOSEN, DOUBTFUL, PINNED, FORBIDDEN = "#ffe14d", "#ff8c1a", "#3ddc84", "#ff4d6d"
_LINE, _BACKGROUND = "#9aa4b2", "#14171c"
_MARGIN = 12
_COLUMN, _NARROWEST, _WIDEST = 7.0, 0.5, 40.0
"""In pixels."""


def tree_columns(lineage: Lineage) -> Array:
    """For track 1, 2, …: leaves stand side by side, and a mother between her daughters."""
    mothers = lineage.mothers(lineage.track) - 1
    leaves = np.zeros(len(mothers))
    for track in reversed(range(len(mothers))):  # daughters have higher numbers than their mother
        leaves[track] = max(leaves[track], 1)
        if mothers[track] >= 0:
            leaves[mothers[track]] += leaves[track]
    left, free = np.zeros(len(mothers)), np.zeros(len(mothers) + 1)
    for track, mother in enumerate(mothers):  # founders have the mother -1, which is the last slot
        left[track] = free[track] = free[mother]
        free[mother] += leaves[track]
    return left + leaves / 2


class LineageTree(QScrollArea):
    """A click chooses a cell, and the wheel spreads the tracks."""

    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.drawing = _Drawing(self)
        self.setWidget(self.drawing)
        self.setWidgetResizable(True)
        self.setMinimumHeight(160)

    def show_cells(self, cells: TrackedCells | None) -> None:
        drawing = self.drawing
        if cells and (not drawing.cells or drawing.cells.lineage is not cells.lineage):
            drawing.columns = tree_columns(cells.lineage)[cells.lineage.track - 1]
            drawing.first, drawing.last = cells.lineage.spans(cells.lineage.track)
        drawing.cells = cells
        drawing.spread(1)

    def mark(self, cell: int | None) -> None:
        self.drawing.chosen = cell
        if cell is not None:
            x, y = self.drawing.places()[cell]
            self.ensureVisible(int(x), int(y), self.width() // 3, 0)
        self.drawing.update()

    def show_frame(self, frame: int) -> None:
        self.drawing.frame = frame
        self.drawing.update()


class _Drawing(QWidget):
    def __init__(self, tree: LineageTree) -> None:
        super().__init__()
        self._tree, self._column = tree, _COLUMN
        self.cells: TrackedCells | None = None
        self.columns = self.first = self.last = np.empty(0, int)
        self.chosen: int | None = None
        self.frame = 0

    def spread(self, factor: float) -> None:
        self._column = float(np.clip(self._column * factor, _NARROWEST, _WIDEST))
        count = self.columns.max(initial=0) + 0.5 if self.cells else 0
        self.setMinimumWidth(width := int(count * self._column) + 2 * _MARGIN)
        self.resize(max(width, self._tree.viewport().width()), self.height())
        self.update()

    def places(self) -> Array:
        """Each cell's x and y in pixels."""
        assert self.cells
        x = _MARGIN + self.columns * (self.width() - 2 * _MARGIN) / (self.columns.max() + 0.5)
        return np.column_stack([x, self._y(self.cells.frame)])

    def _y(self, frame: Any) -> Any:
        assert self.cells
        first, last = self.cells.frame.min(), self.cells.frame.max()
        return _MARGIN + (frame - first) * (self.height() - 2 * _MARGIN) / max(last - first, 1)

    def paintEvent(self, event: Any) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(_BACKGROUND))
            if self.cells:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._draw(painter, self.cells, event.rect().left() - 9, event.rect().right() + 9)

    def _draw(self, painter: QPainter, cells: TrackedCells, left: int, right: int) -> None:
        places, parent = self.places(), cells.lineage.parent

        def lines(starts: Array, ends: Array, color: str, width: float) -> None:
            pairs = np.hstack([places[starts], places[ends]])
            seen = (pairs[:, ::2].max(axis=1) >= left) & (pairs[:, ::2].min(axis=1) <= right)
            painter.setPen(QPen(QColor(color), width))
            painter.drawLines([QLineF(*pair) for pair in pairs[seen].tolist()])

        def dots(rows: Array, color: str, radius: float) -> None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(color))
            for x, y in places[rows][(places[rows, 0] >= left) & (places[rows, 0] <= right)]:
                painter.drawEllipse(QPointF(x, y), radius, radius)

        now = float(self._y(self.frame))
        painter.setPen(QPen(QColor(_LINE), 1, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(left, now, right, now))
        daughters = self.first[parent[self.first] >= 0]
        lines(self.first, self.last, _LINE, 1.2)
        lines(parent[daughters], daughters, _LINE, 0.7)
        dots(np.flatnonzero(cells.lineage.isolated), _LINE, 1.2)
        if self.chosen is not None:
            ancestors = [self.chosen]
            while parent[ancestors[-1]] >= 0:
                ancestors.append(parent[ancestors[-1]])
            lines(np.array(ancestors[1:], int), np.array(ancestors[:-1], int), CHOSEN, 2)
            dots(np.array([self.chosen]), CHOSEN, 6)
        dots(cells.doubtful(), DOUBTFUL, 2.5)
        dots(cells.corrections.forbidden[:, 1], FORBIDDEN, 3.5)
        dots(cells.corrections.pinned[:, 1], PINNED, 3.5)

    def mousePressEvent(self, event: Any) -> None:
        if self.cells:
            offsets = self.places() - (event.position().x(), event.position().y())
            self._tree.clicked.emit(int(np.linalg.norm(offsets, axis=1).argmin()))

    def wheelEvent(self, event: Any) -> None:
        if not event.angleDelta().y():
            event.ignore()
            return
        bar, x, width = self._tree.horizontalScrollBar(), event.position().x(), self.width()
        under_mouse = x - bar.value()
        self.spread(1.25 ** (event.angleDelta().y() / 120))
        bar.setValue(int(x * self.width() / width - under_mouse))
