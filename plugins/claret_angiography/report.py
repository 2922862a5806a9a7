"""The report: before and after, the stripe spectrum and the maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from claret import Array
from claret.errors import DISCLAIMER
from claret.report import COLORS, Page, draw_image, draw_outlines
from claret_angiography.angiogram import Angiogram
from claret_angiography.en_face.analysis import EnFace
from claret_angiography.en_face.measures import length_fraction_map
from claret_angiography.en_face.stripes import stripe_spectrum
from claret_angiography.masking.training import Training
from claret_angiography.volume import Volume

Rows = list[dict[str, Any]]

_TILES = {
    "area_density": ("Area density", "{:.1%}"),
    "capillary_density": ("Capillary density", "{:.1%}"),
    "faz_area_mm2": ("Foveal avascular zone", "{:.3f} mm²"),
    "faz_area_px": ("Foveal avascular zone", "{:,.0f} px"),
    "length_fraction": ("Length fraction", "{:.2%}"),
    "fractal_dimension": ("Fractal dimension", "{:.2f}"),
    "diameter_px": ("Diameter", "{:.1f} px"),
    "diameter_um": ("Diameter", "{:.1f} µm"),
    "branch_points": ("Branch points", "{:,}"),
    "tortuosity": ("Tortuosity", "{:.3f}"),
}


def en_face_page(
    rows: Rows, regions: Rows, views: Mapping[str, EnFace], stripes: str, notes: Sequence[str] = ()
) -> Page:
    """The measures of all images, and pictures of the `views`."""
    page = Page("Angiography", DISCLAIMER)
    for note in notes:
        page.notice(note)
    if len(rows) > 1:
        page.table(rows, "Measures of all images")
    if len(rows) > len(views):
        page.paragraph(f"The first {len(views)} of {len(rows)} images are pictured.")
    for name, view in views.items():
        _add_view(page, name, view, stripes)
        if own := [
            {k: v for k, v in r.items() if k != "image"} for r in regions if r["image"] == name
        ]:
            page.table(own, "By region")
    return page


def volume_page(
    views: Mapping[str, EnFace],
    regions: Rows,
    volume: Volume,
    result: Angiogram,
    training: Training,
) -> Page:
    """The projection and the slabs, the quietest and the noisiest frame, and table 1."""
    page = en_face_page([], regions, views, "rows")
    page.heading("Frames")
    peaks = np.nan_to_num(result.peaks)
    with page.figure("Each frame's noise: the peak of its flow histogram", height=2) as figure:
        axes = figure.subplots()
        axes.plot(result.peaks)
        axes.set(xlabel="Position", ylabel="Flow")
    with page.figure("Flow in two frames, with the mask outlined", height=4) as figure:
        chosen = {"Quietest": int(peaks.argmin()), "Noisiest": int(peaks.argmax())}
        for axes, (title, position) in zip(figure.subplots(1, 2), chosen.items(), strict=True):
            flow = volume.frame(position, training.masker.corrects_phase).flow
            _show(axes, flow, f"{title}: position {position}", aspect="auto")
            if result.mask[position].any():
                axes.contour(result.mask[position], [0.5], colors="#e69f00", linewidths=0.7)
    if training.table:
        page.table(training.table, "Agreement with labeled frames that were held out of training")
    return page


def _add_view(page: Page, name: str, view: EnFace, stripes: str) -> None:
    measures, record = view.measures, view.record()
    down, across = measures.spacing_um or (1, 1)
    page.heading(name)
    page.tiles(
        {
            title: style.format(record[key]) if np.isfinite(record[key]) else "–"
            for key, (title, style) in _TILES.items()
            if key in record and (view.avascular_zone or "faz" not in key)
        }
    )
    if not measures.vessels.any():
        page.notice("No vessels were found.")
    tall = min(view.after.shape[0] * down / (view.after.shape[1] * across), 1)
    with page.figure("En face, before and after cleaning", height=0.5 + 4.4 * tall) as figure:
        left, right = figure.subplots(1, 2)
        _show(left, view.before, "Before", aspect=down / across)
        _show(right, view.after, "After", aspect=down / across)
    with page.figure(
        "The vessels and their local length fraction", height=max(0.5 + 3.8 * tall, 1.6)
    ) as figure:
        left, right = figure.subplots(1, 2)
        colors = ListedColormap(["black", "#bbbbbb", "white", COLORS[1]])
        drawing = np.where(view.large, 3, measures.vessels.astype(int) + measures.skeleton.image)
        draw_image(
            left, drawing, (down, across), cmap=colors, vmin=0, vmax=3, interpolation_stage="rgba"
        )
        left.set_title("Capillaries, and large vessels in orange")
        if view.avascular_zone:
            draw_outlines(left, view.avascular_zone.mask, COLORS[5])
        local = length_fraction_map(measures.skeleton.image)
        figure.colorbar(
            _show(right, local, "Length fraction", down / across, "viridis"), shrink=0.8
        )
    with page.figure("The stripe spectrum. A heartbeat makes sharp peaks", height=2.4) as figure:
        axes = figure.subplots()
        for label, image in (("Before", view.before), ("After", view.after)):
            axes.plot(*stripe_spectrum(image.T if stripes == "columns" else image), label=label)
        axes.set(xlabel="Cycles per B-frame position", ylabel="Amplitude over the mean")
        axes.legend()


def _show(axes: Any, image: Array, title: str, aspect: Any, colors: str = "gray") -> Any:
    axes.set_title(title)
    return draw_image(axes, image, cmap=colors, aspect=aspect)
