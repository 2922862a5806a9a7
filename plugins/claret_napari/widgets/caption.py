"""The name of a plate's image, in a corner of the canvas."""

from functools import partial
from typing import Any

from claret_napari.lazy_frames import LazyFrames
from claret_napari.widgets.view import key_shown


def name_the_image_shown(viewer: Any) -> None:
    """Keep the caption in step with the sliders and the layers."""
    for event in (
        viewer.dims.events.point,
        viewer.layers.events.inserted,
        viewer.layers.events.removed,
    ):
        event.connect(partial(_update, viewer))


def _update(viewer: Any, _: object) -> None:
    names = [
        series.names.get(key_shown(viewer, layer, series), "")
        for layer in viewer.layers
        if layer.visible
        and isinstance(layer.data, LazyFrames)
        and "image" in (series := layer.data.series).sliders
    ]
    caption = viewer.canvas.overlays.text
    caption.text, caption.visible = names[-1] if names else "", bool(names)
