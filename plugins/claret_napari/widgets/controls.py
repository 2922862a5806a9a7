"""Small controls that both widgets use."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QPushButton, QWidget


class LayerChoice(QComboBox):
    """The viewer's layers of one kind. It goes to each that is added."""

    def __init__(self, viewer: Any, suits: Callable[[Any], bool]) -> None:
        super().__init__()
        self._viewer, self._suits = viewer, suits
        self._layers: list[Any] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        viewer.layers.events.inserted.connect(self._added)
        viewer.layers.events.removed.connect(self._removed)
        for layer in viewer.layers:
            self._add(layer)

    @property
    def layer(self) -> Any:
        """None if there is none to choose."""
        return self._layers[self.currentIndex()] if self.currentIndex() >= 0 else None

    def _added(self, event: Any) -> None:
        self._add(event.value)

    def _add(self, layer: Any) -> None:
        if self._suits(layer):
            self._layers.append(layer)
            self.addItem(layer.name)
            layer.events.name.connect(self._renamed)
            if layer.visible:
                self.setCurrentIndex(self.count() - 1)

    def _removed(self, event: Any) -> None:
        if event.value in self._layers:
            index = self._layers.index(event.value)
            del self._layers[index]
            self.removeItem(index)

    def _renamed(self) -> None:
        for index, layer in enumerate(self._layers):
            self.setItemText(index, layer.name)


def button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    made.clicked.connect(lambda: action())
    return made


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def ask_where_to_save(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """A name without an ending gets that of the suggestion."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion))
    if name and not Path(name).suffix and suggestion.suffix:
        path = Path(name + suggestion.suffix)
        return ask_where_to_save(parent, title, path) if path.exists() else path
    return Path(name) if name else None
