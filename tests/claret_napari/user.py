"""What a user does with the mouse in a real viewer."""

import time
from unittest import mock

import napari
import numpy as np
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog, QPushButton

from claret_napari.widgets.runner import Runner

PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


class User:
    def __init__(self, size=(1100, 700)):
        self.viewer = napari.Viewer()
        self.viewer.window.resize(*size)
        self.widget = None

    def drop(self, path, plugin="claret"):
        layers = self.viewer.open(path, plugin=plugin)
        self.wait()
        return layers

    def open_widget(self, name):
        self.widget = self.viewer.window.add_plugin_dock_widget("claret", name)[1]
        self.wait()
        return self.widget

    def clear(self):
        self.wait()
        if self.widget:
            self.viewer.window.remove_dock_widget(self.widget)
        self.widget, self.viewer.dims.ndisplay = None, 2
        self.remove_layers()

    def remove_layers(self):
        self._canvas.makeCurrent()  # napari frees a layer in whichever OpenGL context is current
        self.viewer.layers.clear()

    def press(self, text, answer="", wait=True):
        """`answer` is typed into the file dialog."""
        buttons = self.widget.findChildren(QPushButton)
        [button] = [each for each in buttons if each.text() == text and each.isVisible()]
        named = mock.Mock(return_value=(str(answer), ""))
        with mock.patch.multiple(QFileDialog, getSaveFileName=named, getOpenFileName=named):
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        if wait:
            self.wait()
        return self.widget.runner.status.text()

    def wait(self):
        deadline = time.monotonic() + 120
        while True:
            QApplication.processEvents()
            painting = getattr(self.widget, "painting", None)
            busy = self.widget and any(each.busy for each in self.widget.findChildren(Runner))
            if not busy and (not painting or painting.is_idle):
                return
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def click(self, world, modifier=PLAIN):
        """On the canvas of a slice, at these y and x."""
        QTest.mouseClick(self._canvas, Qt.MouseButton.LeftButton, modifier, self._pixel(world))
        self.wait()

    def stroke(self, *path, wait=True):
        QTest.mousePress(self._canvas, Qt.MouseButton.LeftButton, PLAIN, self._pixel(path[0]))
        for point in path[1:]:
            QTest.mouseMove(self._canvas, self._pixel(point))
        QTest.mouseRelease(self._canvas, Qt.MouseButton.LeftButton, PLAIN, self._pixel(path[-1]))
        if wait:
            self.wait()

    def click_tree(self, cell):
        drawing = self.widget.tree.drawing
        point = QPoint(*np.rint(drawing.places()[cell]).astype(int).tolist())
        QTest.mouseClick(drawing, Qt.MouseButton.LeftButton, PLAIN, point)
        self.wait()

    @property
    def _canvas(self):
        return self.viewer.window._qt_viewer.canvas.native

    def _pixel(self, world):
        camera, middle = self.viewer.scene.camera, self._canvas.rect().center()
        y, x = (np.array(world[-2:]) - camera.center[-2:]) * camera.zoom
        return middle + QPoint(round(x), round(y))
