"""The report: the images that need a look first, then outlines over slices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from claret import Array
from claret.report import COLORS, Page, draw_image, draw_outlines
from claret_nuclei.batch.frames import FrameResult
from claret_nuclei.batch.overview import Overview
from claret_nuclei.scribbles.selection import Round
from claret_nuclei.segmentation.grid import Box
from claret_nuclei.stack import ImageScene

_MOST_FRAMES, _MOST_FLAGGED = 12, 8
_MOST_PIXELS = 1024
_OUTLINE, _OUTLINE_ON_STAIN = COLORS[1], "#ffff00"
_SCORES = {
    "image": "Image",
    "t": "t",
    "f1_iou50": "F1",
    "precision_iou50": "Precision",
    "recall_iou50": "Recall",
    "nuclei": "Found",
    "true_nuclei": "True",
}


def nuclei_page(overview: Overview, rounds: Sequence[Round]) -> Page:
    frames, skipped = overview.frames, overview.batch.skipped
    page = Page("Nuclei", "Method: " + ", ".join(sorted({frame.found.method for frame in frames})))
    counts = {"Nuclei": overview.total, "Images or frames": len(frames)}
    counts |= {"To check": len(overview.flagged)} | ({"Skipped": len(skipped)} if skipped else {})
    page.tiles({name: f"{count:,}" for name, count in counts.items()})
    for reason in skipped.values():
        page.notice(f"Skipped {reason}", "bad")
    if notes := overview.notes():
        page.bullets(notes)
    flagged = overview.flagged[:_MOST_FLAGGED]
    if flagged:
        page.heading("To check first")
    for n in flagged:
        page.notice(f"{frames[n].title}: {'. '.join(overview.remarks(n))}.")
        _slices(page, frames[n])
    page.heading("Images")
    _tables(page, overview)
    rest = [n for n in range(len(frames)) if n not in flagged]
    if rest:
        page.heading("Outlines")
        picks = np.linspace(0, len(rest) - 1, _MOST_FRAMES - len(flagged)).round().astype(int)
        if len(shown := np.unique(picks)) < len(rest):
            page.paragraph(f"{len(shown)} of these {len(rest)} images or frames are shown.")
        for i in shown:
            _slices(page, frames[rest[i]])
    if overview.total:
        _sizes(page, np.concatenate([frame.found.objects()["volume"] for frame in frames]))
    if rounds:
        _elimination(page, rounds)
    return page


def _tables(page: Page, overview: Overview) -> None:
    rows, by_deviation = overview.images(), overview.batch.listing.independent
    names = {"image": "Image", "t": "t", "nuclei": "Nuclei", "radius": "Radius"}
    names |= {"median_size": "Median size", "median_intensity": "Median intensity"}
    table = [
        {heading: rows[n][key] for key, heading in names.items()}
        | {"Check": "outlier" if rows[n]["outlier"] else "doubtful" if rows[n]["warnings"] else ""}
        for n in (overview.most_unusual_first if by_deviation else range(len(rows)))
    ]
    order = ", the most unusual first" if by_deviation else ""
    page.table(table, f"Nuclei per image{order}. Radius and size are in the unit of the spacing")
    if scores := [row for row in overview.evaluations() if "f1_iou50" in row]:
        table = [{heading: row[key] for key, heading in _SCORES.items()} for row in scores]
        page.table(table, "Agreement with the truth. A match needs an IoU above 0.5")


def _sizes(page: Page, sizes: Array) -> None:
    page.heading("Sizes")
    with page.figure("Sizes of the nuclei. Fragments and clumps form the tails", 6, 2.8) as figure:
        axes = figure.subplots()
        axes.hist(sizes, bins=30, color=COLORS[0])
        axes.set(xlabel="Area or volume", ylabel="Nuclei")


def _elimination(page: Page, rounds: Sequence[Round]) -> None:
    page.heading("Feature elimination")
    errors = [{"Features": len(each.features), "Held-out error": each.error} for each in rounds]
    page.table(errors, "Rounds")
    kept = {"Feature": list(map(str, rounds[-1].features)), "Importance": rounds[-1].importances}
    page.table(kept, "Features kept")


def _slices(page: Page, frame: FrameResult) -> None:
    """Of a volume, three slices through nuclei. Of a large slice, its middle."""
    found, scene = frame.found, frame.found.scene
    starts = [max(size - _MOST_PIXELS, 0) // 2 for size in scene.shape[-2:]]
    window = tuple(slice(start, start + _MOST_PIXELS) for start in starts)
    cuts = {"": slice(None)}
    if len(scene.shape) == 3:
        z_indices = (
            found.objects()["z"] / scene.spacing[0] if found.nuclei else [scene.shape[0] // 2]
        )
        chosen = np.quantile(z_indices, [0.2, 0.5, 0.8], method="nearest").round().astype(int)
        cuts = {f"z = {z}": slice(z, z + 1) for z in chosen.tolist()}
    rows, columns = 2 if found.uncertainties else 1, len(cuts)
    caption = f"{frame.title}: {len(found.nuclei):,} nuclei" + (
        ", middle part" if any(starts) else ""
    )
    if found.uncertainties:
        caption += ". Bright places in the uncertainty are where to label next"
    size = (4.5 * rows, 4.5) if columns == 1 else (9, 3.2 * rows)
    color = _OUTLINE_ON_STAIN if scene.stack.stained else _OUTLINE
    with page.figure(caption, *size) as figure:
        panels = figure.subplots(*((1, rows) if columns == 1 else (rows, columns)), squeeze=False)
        for (name, cut), axes in zip(cuts.items(), panels.reshape(rows, -1).T, strict=True):
            image = _picture(scene, (cut, *window) if name else window)
            plane: Any = (0, *window) if name else window
            draw_image(axes[0], image[0] if name else image, scene.spacing[-2:])
            draw_outlines(axes[0], found.labels(cut)[plane], color, linewidths=0.9)
            axes[0].set_title(name)
            if found.uncertainties:
                uncertainty = found.uncertainty(cut)[plane]
                draw_image(axes[1], uncertainty, scene.spacing[-2:], cmap="magma", vmin=0, vmax=255)
                axes[1].set_title("Uncertainty")


def _picture(scene: ImageScene, box: Box) -> Array:
    """A stained section is shown in its colors."""
    if not scene.stack.stained:
        return scene.read(box)
    colors = np.moveaxis(scene.read_channels(box), 0, -1)
    return colors if colors.dtype == np.uint8 else np.clip(colors / colors.max(), 0, 1)
