"""The widget "Segment nuclei"."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Labels
from qtpy.QtWidgets import QGroupBox, QVBoxLayout, QWidget

from claret import Array, InputError
from claret.io import save
from claret.runtime import parallel_map
from claret_napari.layers import labels_layer
from claret_napari.lazy_frames import Box
from claret_napari.series import ImageSeries, Key
from claret_napari.widgets.controls import LayerChoice, ask_where_to_save, button, row
from claret_napari.widgets.image_form import OVERLAY, ImageForm
from claret_napari.widgets.painting import BACKGROUND, OBJECT, Painting
from claret_napari.widgets.runner import Runner
from claret_napari.widgets.view import placed_like
from claret_nuclei import Model, Segmentation, measure_labels, segment_series, train, write_folder


class SegmentWidget(QWidget):
    """Find nuclei automatically or from scribbles, and measure labels that were corrected.

    Args:
        napari_viewer: The viewer whose layers it works on.
    """

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self._viewer = viewer = napari_viewer
        self.form, self.runner, self.previews = ImageForm(viewer), Runner(), Runner()
        self.labels = LayerChoice(
            viewer, lambda layer: isinstance(layer, Labels) and OVERLAY not in layer.metadata
        )
        self.painting: Painting | None = None
        self._controls = QWidget()
        controls = QVBoxLayout(self._controls)
        controls.setContentsMargins(0, 0, 0, 0)
        controls.addWidget(self.form)
        controls.addWidget(
            self._button("Find nuclei", "In every frame, without scribbles", self._find)
        )
        controls.addWidget(self._scribble_controls())
        controls.addWidget(self._label_controls())
        layout = QVBoxLayout(self)
        layout.addWidget(self._controls)
        layout.addWidget(self.runner)
        layout.addStretch()
        self.runner.busy_changed.connect(self._controls.setDisabled)

    def _scribble_controls(self) -> QGroupBox:
        layout = QVBoxLayout(group := QGroupBox("Teach by painting"))
        layout.addLayout(
            row(
                self._button("Paint object", "In cyan", partial(self._paint, OBJECT)),
                self._button("Paint background", "In magenta", partial(self._paint, BACKGROUND)),
            )
        )
        layout.addLayout(
            row(
                self._button("Segment", "Learn from the scribbles; label every frame", self._apply),
                self._button("Save model…", "For claret segment --model", self._save_model),
            )
        )
        layout.addWidget(self.previews)
        return group

    def _label_controls(self) -> QGroupBox:
        layout = QVBoxLayout(group := QGroupBox("Labels, as found or corrected"))
        layout.addWidget(self.labels)
        tip = "Write the labels and objects.csv to a new folder"
        layout.addWidget(self._button("Measure and save…", tip, self._measure))
        return group

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> QWidget:
        return button(text, tip, partial(self.runner.attempt, action))

    def _find(self) -> None:
        self._segment(lambda: None)

    def _apply(self) -> None:
        self._segment(self._training())

    def _segment(self, model: Callable[[], Model | None]) -> None:
        series, radius = self.form.series(), self.form.radius
        scenes = list(series.scenes.values())
        self.runner.start(
            "Segmenting",
            lambda: list(segment_series(scenes, model=model(), radius=radius)),
            partial(self._show, self.form.layer, series),
        )

    def _show(self, image: Any, series: ImageSeries, results: list[Segmentation]) -> None:
        """In a new layer, so that no corrections are lost."""
        found = dict(zip(series.scenes, results, strict=True))

        def read(key: Key, box: Box) -> Array:
            return found[key].labels(box[0])[:, *box[1:]]

        data, keywords, _ = labels_layer(series, read, f"{image.name} nuclei")
        if self.painting:
            self.painting.hide()
        for earlier in self._viewer.layers:
            if earlier.name.startswith(keywords["name"]):
                earlier.visible = False
        self._viewer.add_labels(data, **keywords | placed_like(image))
        count = sum(len(each.nuclei) for each in results)
        frames = f" in {len(results):,} frames" if len(results) > 1 else ""
        warnings = list(dict.fromkeys(why for each in results for why in each.warnings))
        self.runner.say(". ".join([f"{count:,} nuclei{frames}", *map(_in_our_words, warnings[:3])]))

    def _paint(self, label: int) -> None:
        if not self._is_painting():
            self.painting = Painting(self._viewer, self.form, self.previews)
        assert self.painting
        self.painting.take_brush(label)

    def _is_painting(self) -> bool:
        painting = self.painting
        return bool(painting and painting.is_open and painting.image == self.form.layer)

    def _training(self) -> Callable[[], Model]:
        series = self.form.series()
        marked = self.painting.marked(series) if self.painting and self._is_painting() else {}
        if not marked:
            raise InputError("Paint some objects and some background in this image first")
        scenes = [series.scenes[key] for key in marked]
        return partial(train, scenes, list(marked.values()), radius=self.form.radius)

    def _save_model(self) -> None:
        training = self._training()
        if path := ask_where_to_save(self, "Save the model", self._folder() / "model.h5"):
            done = f"Wrote {path.name}. To use it:\n{self.form.command('--model', path.name)}"
            self.runner.start(
                "Training", lambda: save(training(), path), lambda _: self.runner.say(done)
            )

    def _measure(self) -> None:
        series, labels = self.form.series(), self.labels.layer
        if labels is None or tuple(labels.data.shape) != series.shape:
            raise InputError("Choose labels of the image's shape")
        if not (folder := ask_where_to_save(self, "Name a new folder", self._folder() / "nuclei")):
            return
        if folder.exists():
            raise InputError(f"{folder} exists already. Choose a new name")
        self.runner.start(
            "Measuring",
            partial(_write_measured, series, labels.data, folder),
            lambda count: self.runner.say(f"Wrote {count:,} nuclei to {folder.name}"),
        )

    def _folder(self) -> Path:
        stack = self.form.series().stack
        return Path(stack.name).resolve().parent if stack.opened_with else Path.cwd()


def _write_measured(series: ImageSeries, labels: Any, folder: Path) -> int:
    keys = {key: key for key in series.scenes}
    found = parallel_map(_measured, keys, (series, labels), "Measuring").values()
    write_folder(series.by_image(found), folder)
    return sum(len(each.nuclei) for each in found)


def _measured(key: Key, shared: tuple[ImageSeries, Any], _: object) -> Segmentation:
    series, labels = shared
    scene = series.scenes[key]
    return measure_labels(scene, np.asarray(labels[*key, *map(slice, scene.shape)]))


def _in_our_words(warning: str) -> str:
    """The form's fields in place of the command's options."""
    fields = {"--radius": "the radius", "--spacing": "the voxel size", "--channel": "the channel"}
    for option, field in fields.items():
        warning = warning.replace(option, field)
    return warning
