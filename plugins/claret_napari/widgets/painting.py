"""Scribbles on an image, and the prediction that follows them on the part that is shown."""

import math
from functools import cache, partial
from typing import Any

import numpy as np
from napari.utils import Colormap, DirectLabelColormap
from qtpy.QtCore import QObject, QTimer, Signal

from claret import Array
from claret_napari.lazy_frames import Box, LazyFrames
from claret_napari.series import ImageSeries, Key
from claret_napari.widgets.image_form import OVERLAY, ImageForm
from claret_napari.widgets.runner import Runner
from claret_napari.widgets.view import box_shown, key_shown, placed_like
from claret_nuclei import LiveScribbles, Preview

BACKGROUND, OBJECT = 1, 2
_SETTLE_MS = 40
"""Strokes and moves of the camera within this time give one prediction."""
_MOST_VOXELS = 2**24
_OVERLAYS = {
    "prediction": ((0, 1, 0.4), (0.3, 0.7), 0.4),
    "uncertainty": ((1, 0.85, 0), (128, 255), 0.7),
}
"""The color, the values between which it fades in, and the opacity."""


class Painting(QObject):
    """It lasts as long as its layer of scribbles."""

    predicted = Signal()

    def __init__(self, viewer: Any, form: ImageForm, runner: Runner) -> None:
        super().__init__(runner)
        self._viewer, self._form, self._runner = viewer, form, runner
        self.image, series = form.layer, form.series()
        self.overlays = {
            name: viewer.add_image(
                np.zeros((1,) * self.image.ndim, np.float32),
                name=name,
                colormap=Colormap([(*color, 0), (*color, 1)], name=f"claret {name}"),
                contrast_limits=limits,
                opacity=opacity,
                blending="translucent_no_depth",
                rgb=False,
                metadata={OVERLAY: True},
                **placed_like(self.image),
            )
            for name, (color, limits, opacity) in _OVERLAYS.items()
        }
        colors = {None: "transparent", BACKGROUND: "magenta", OBJECT: "cyan"}
        self.scribbles = viewer.add_labels(
            LazyFrames(series, None, np.uint8),
            name="scribbles",
            colormap=DirectLabelColormap(color_dict=colors),
            opacity=1,
            metadata={OVERLAY: True},
            **placed_like(self.image),
        )
        self.scribbles.brush_size = 3
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self._predict)
        self._outdated = False
        self._shown: object = None
        self._reset()
        form.changed.connect(self._reset)
        runner.busy_changed.connect(self._catch_up)
        self.scribbles.events.paint.connect(self._painted)
        self.scribbles.events.set_data.connect(self._painted)  # undo, redo and the sliders
        viewer.scene.camera.events.connect(self._moved)

    @property
    def is_open(self) -> bool:
        """Whether the user still has its layers."""
        return all(layer in self._viewer.layers for layer in (self.image, self.scribbles))

    @property
    def is_idle(self) -> bool:
        return not (self._timer.isActive() or self._runner.busy)

    def take_brush(self, label: int) -> None:
        for layer in (self.scribbles, *self.overlays.values()):
            layer.visible = True
        self._viewer.layers.selection.active = self.scribbles
        self.scribbles.selected_label, self.scribbles.mode = label, "paint"
        self._painted()

    def hide(self) -> None:
        for layer in (self.scribbles, *self.overlays.values()):
            layer.visible = False

    def marked(self, series: ImageSeries) -> dict[Key, Array]:
        """The scribbles of each frame that has been painted on."""
        data = self.scribbles.data
        if len(series.sliders) == len(data.series.sliders):
            frames = dict(data.painted)
        else:  # the user has since said that the first axis is time, or is not
            frames = {key: data[key] for key in series.scenes}
        return {
            key: values[*map(slice, series.scenes[key].shape)]
            for key, values in frames.items()
            if key in series.scenes
        }

    def _reset(self) -> None:
        self._live = cache(LiveScribbles)
        self._painted()

    def _painted(self) -> None:
        self._shown = None
        self._timer.start()

    def _moved(self) -> None:
        self._timer.start()

    def _catch_up(self, busy: bool) -> None:
        if self._outdated and not busy:
            self._timer.start()

    def _predict(self) -> None:
        self._outdated = self._runner.busy
        wanted = self.is_open and any(layer.visible for layer in self.overlays.values())
        if self._outdated or not wanted or self._form.layer != self.image:
            return
        series = self._form.series()
        key = key_shown(self._viewer, self.image, series)
        box, marked = box_shown(self._viewer, self.image, series), self.marked(series)
        if not box or self._shown == (key, box):
            return
        if math.prod(part.stop - part.start for part in box) > _MOST_VOXELS:
            self._runner.say("Zoom in, or show a slice, to see the prediction")
            return
        self._shown, scene, radius = (key, box), series.scenes[key], self._form.radius
        live = partial(self._live, next(iter(series.scenes.values())), None, radius)
        scribbles = {series.scenes[each]: values for each, values in marked.items()}

        def predict() -> Preview | None:
            """The features are computed while the user makes the first strokes."""
            live().prepare(box, scene)
            if not all(
                any((v == kind).any() for v in marked.values()) for kind in (BACKGROUND, OBJECT)
            ):
                return None
            return live().update(scribbles.pop(scene, None), box, scene, scribbles)

        self._runner.start("Predicting", predict, partial(self._show, key, box))

    def _show(self, key: Key, box: Box, preview: Preview | None) -> None:
        if preview is None:
            for layer in self.overlays.values():
                layer.data = np.zeros_like(layer.data)
            self._runner.say("Paint a few nuclei, and some background near them")
            return
        corner = np.array([*key, *(part.start for part in box)])
        origin = self.image.data_to_world(corner)
        arrays = preview.probability, preview.uncertainty
        for layer, values in zip(self.overlays.values(), arrays, strict=True):
            layer.data = values.astype(np.float32).reshape((1,) * len(key) + values.shape)
            layer.scale, layer.translate = self.image.scale, origin
        self._runner.say("Green is predicted as nucleus. Yellow is uncertain: paint there next")
        self.predicted.emit()
