"""The image to segment, with its axes, its voxel size and the radius of its nuclei."""

import shlex
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from claret import InputError
from claret_napari.layer_frames import array_series, axes_of, file_series
from claret_napari.series import ImageSeries
from claret_napari.widgets.controls import LayerChoice, row

OVERLAY = "claret overlay"
"""The key in the metadata of layers that only show a result."""
_THREE_AXES = ("z, y, x", "t, y, x")


class ImageForm(QWidget):
    """The layer's scale is the voxel size, so that what is shown is what is segmented."""

    changed = Signal()

    def __init__(self, viewer: Any) -> None:
        super().__init__()
        self._viewer = viewer
        self.choice = LayerChoice(viewer, _is_picture)
        self.axes, self.radius_box = QComboBox(), _length_box()
        self.sizes = [_length_box() for _ in "zyx"]
        self.radius_box.setMinimum(0)
        self.radius_box.setValue(0)
        self.radius_box.setSpecialValueText("found")
        self._series: ImageSeries | None = None
        self._problem = ""
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow("Image", self.choice)
        layout.addRow("Axes", self.axes)
        layout.addRow("Voxel size", row(*self.sizes))
        layout.addRow("Radius", self.radius_box)
        self.choice.currentIndexChanged.connect(self._layer_chosen)
        self.axes.activated.connect(self._axes_chosen)
        self.radius_box.valueChanged.connect(self.changed)
        for box in self.sizes:
            box.valueChanged.connect(self._size_typed)
        self._layer: Any = ...
        self._layer_chosen()

    @property
    def layer(self) -> Any:
        return self.choice.layer

    @property
    def radius(self) -> float | None:
        return self.radius_box.value() or None

    def series(self) -> ImageSeries:
        """The chosen layer's frames."""
        if self._series is None:
            raise InputError(self._problem)
        scale = np.abs(self.layer.scale[len(self._series.sliders) :])
        self._series = self._series.with_spacing(scale.tolist())
        return self._series

    def command(self, *options: str) -> str:
        """What reads the image as it is read here."""
        stack = self.series().stack
        words = ["claret", "segment", Path(stack.name).name if stack.opened_with else "IMAGE"]
        if stack.image.spacing:
            words += ["--spacing", *(f"{size:.10g}" for size in stack.spacing)]
        given = {
            **(stack.opened_with or {}),
            "channel": stack.channel if stack.channels else None,
            "radius": self.radius,
        }
        for name, value in given.items():
            words += [] if value is None else [f"--{name}", str(value)]
        return shlex.join([*words, *options, "-o", "nuclei"])

    def _layer_chosen(self) -> None:
        if (layer := self.layer) == self._layer:
            return
        self._layer, self._series, self._problem = layer, None, "Open an image first"
        self.axes.clear()
        if layer is not None:
            try:
                self._series = series = file_series(layer) or array_series(layer, movie=False)
            except InputError as error:
                self._problem = str(error)
            else:
                own = axes_of(series)
                self.axes.addItems(_THREE_AXES if own in _THREE_AXES else [own])
                self.axes.setCurrentText(own)
                if (np.asarray(layer.scale) == 1).all():
                    self._rescale(*map(series.placement().get, ("scale", "units")))
        self._show_sizes()

    def _axes_chosen(self) -> None:
        if self._series and self.axes.currentText() != axes_of(self._series):
            known, movie = file_series(self.layer), self.axes.currentText().startswith("t")
            as_stated = known and axes_of(known) == self.axes.currentText()
            self._series = known if as_stated else array_series(self.layer, movie)
            self._rescale((1 if movie else self.layer.scale[-1], *self.layer.scale[1:]))
            self._show_sizes()

    def _size_typed(self) -> None:
        axis = self.sizes.index(self.sender()) - len(self.sizes)
        scale = list(self.layer.scale)
        scale[axis] = self.sizes[axis].value()
        self._rescale(scale)
        self.changed.emit()

    def _rescale(self, scale: Any, units: Any = None) -> None:
        """Labels and channels on the same voxels go along."""
        before, extent = self.layer.scale, self.layer.extent.data
        for layer in self._viewer.layers:
            if np.array_equal(layer.scale, before) and np.array_equal(layer.extent.data, extent):
                layer.scale, layer.units = scale, units or layer.units

    def _show_sizes(self) -> None:
        spacing = self.series().stack.spacing if self._series else ()
        for axis, box, size in zip("zyx", self.sizes, [0, 0, 0, *spacing][-3:], strict=True):
            box.blockSignals(True)
            box.setVisible(size > 0)
            box.setPrefix(f"{axis} ")
            box.setValue(size)
            box.blockSignals(False)
        self.changed.emit()


def _is_picture(layer: Any) -> bool:
    is_result = OVERLAY in layer.metadata or layer.name.endswith(" uncertainty")
    return isinstance(layer, Image) and not is_result


def _length_box() -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(3)
    box.setRange(0.001, 99_999)
    box.setKeyboardTracking(False)
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setMinimumWidth(60)
    return box
