"""The report: outlines over slices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from claret.report import COLORS, Page, draw_image, draw_outlines
from claret_nuclei.scribbles.selection import Round
from claret_nuclei.segmentation.pipeline import Segmentation

_MOST_FRAMES = 12
_MOST_PIXELS = 1024
_OUTLINE = COLORS[1]


def nuclei_page(
    images: dict[str, list[Segmentation]],
    method: str,
    summary: Sequence[dict[str, Any]],
    rounds: Sequence[Round],
) -> Page:
    frames = [(name, frame) for name, each in images.items() for frame in each]
    volumes = np.concatenate([frame.objects()["volume"] for _, frame in frames])
    page = Page("Nuclei", f"Method: {method}")
    page.tiles({"Nuclei": f"{len(volumes):,}", "Images or frames": str(len(frames))})
    page.table(summary, "Nuclei per frame. The radius is in the unit of the spacing")
    page.heading("Outlines")
    shown = np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).round().astype(int))
    if len(shown) < len(frames):
        page.paragraph(f"{len(shown)} of the {len(frames)} frames are shown.")
    for name, frame in (frames[i] for i in shown):
        _slices(page, f"{name}, frame {frame.scene.t}" if len(images[name]) > 1 else name, frame)
    if len(volumes):
        page.heading("Sizes")
        with page.figure(
            "Sizes of the nuclei. Fragments and clumps form the tails", 6, 2.8
        ) as figure:
            axes = figure.subplots()
            axes.hist(volumes, bins=30, color=COLORS[0])
            axes.set(xlabel="Area or volume", ylabel="Nuclei")
    if rounds:
        page.heading("Feature elimination")
        errors = [{"Features": len(each.features), "Held-out error": each.error} for each in rounds]
        page.table(errors, "Rounds")
        kept = {
            "Feature": list(map(str, rounds[-1].features)),
            "Importance": rounds[-1].importances,
        }
        page.table(kept, "Features kept")
    return page


def _slices(page: Page, title: str, frame: Segmentation) -> None:
    """Of a volume, three slices through nuclei. Of a large slice, its middle."""
    scene = frame.scene
    starts = [max(size - _MOST_PIXELS, 0) // 2 for size in scene.shape[-2:]]
    window = tuple(slice(start, start + _MOST_PIXELS) for start in starts)
    cuts = {"": slice(None)}
    if len(scene.shape) == 3:
        depths = frame.objects()["z"] / scene.spacing[0] if frame.nuclei else [scene.shape[0] // 2]
        chosen = np.quantile(depths, [0.2, 0.5, 0.8], method="nearest").round().astype(int)
        cuts = {f"z = {z}": slice(z, z + 1) for z in chosen.tolist()}
    rows, columns = 1 + bool(frame.doubts), len(cuts)
    caption = f"{title}: {len(frame.nuclei):,} nuclei" + ", middle part" * any(starts)
    caption += ". Bright places in the uncertainty are where to label next" * bool(frame.doubts)
    size = (4.5 * rows, 4.5) if columns == 1 else (9, 3.2 * rows)
    with page.figure(caption, *size) as figure:
        panels = figure.subplots(*((1, rows) if columns == 1 else (rows, columns)), squeeze=False)
        for (name, cut), axes in zip(cuts.items(), panels.reshape(rows, -1).T, strict=True):
            image = scene.read((cut, *window) if name else window)
            plane: Any = (0, *window) if name else window
            draw_image(axes[0], image[0] if name else image, scene.spacing[-2:])
            draw_outlines(axes[0], frame.labels(cut)[plane], _OUTLINE, linewidths=0.9)
            axes[0].set_title(name)
            if frame.doubts:
                doubt = frame.uncertainty(cut)[plane]
                draw_image(axes[1], doubt, scene.spacing[-2:], cmap="magma", vmin=0, vmax=255)
                axes[1].set_title("Uncertainty")
