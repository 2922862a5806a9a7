"""The parts of a report that both kinds of tumor map share, and the summary page for PACS."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from claret.errors import DISCLAIMER
from claret.report import Page
from claret_mrsi.maps.drawing import draw_voxels, zoom_to
from claret_mrsi.maps.overlay import NECROSIS_COLOR, Overlay
from claret_mrsi.maps.spectra_figure import SliceSpectra

_MOST_SLICES, _MOST_REGIONS = 16, 10
_BRIGHTER = 1.5
SIDES = (
    "The letters mark the patient's right (R), left (L), front (A), back (P), head (S) and "
    "feet (I)."
)


def add_map(page: Page, overlay: Overlay, caption: str) -> None:
    """Add the map over the anatomy to a page, for up to 16 slices around the lesion.

    Args:
        page: The report.
        overlay: The map.
        caption: What the colors mean.
    """
    focus, filled = overlay.focus()[2], np.flatnonzero(overlay.shown.any(axis=(0, 1))).tolist()
    slices = sorted(sorted(filled, key=lambda z: abs(z - focus))[:_MOST_SLICES]) or [focus]
    columns = len(slices) if len(slices) <= 3 else 2 if len(slices) == 4 else 4
    rows, side = math.ceil(len(slices) / columns), min(8.8 / columns, 5.5)
    sides = SIDES if overlay.scan.affine is not None else "The scan states no position."
    with page.figure(f"{caption} {sides}", side * columns + 1.1, (side + 0.3) * rows) as figure:
        panels = [figure.add_subplot(rows, columns, n + 1) for n in range(len(slices))]
        _draw_slices(figure, panels, overlay, slices)


def add_lesions(page: Page, overlay: Overlay) -> None:
    """Add the grid of spectra, the peak's spectrum, and the lesions' volumes and peaks to a page.

    Args:
        page: The report.
        overlay: The map.
    """
    if not overlay.shown.any():
        return
    part = SliceSpectra.of(overlay)
    if len(part.spectra.ppm) and (across := max(part.spectra.values.shape[:2])) > 1:
        ppm = f"{part.spectra.ppm[0]:.1f} ppm at the left to {part.spectra.ppm[-1]:.1f} ppm"
        caption = (
            f"The spectra, aligned and phased, in the map's orientation and colors. Each runs from "
            f"{ppm}. All have one scale, and are cut off at their cell. Gray ones are not judged."
        )
        side = min(10, 2 + across)
        with page.figure(caption, side, 0.8 * side) as figure:
            part.draw_grid(figure.subplots())
    with page.figure("The spectrum at the map's peak.", 10, 2.8) as figure:
        part.draw_focus(figure.subplots())
    if lesions := overlay.lesions()[:_MOST_REGIONS]:
        rows = [
            {
                "Voxels": each.voxels,
                "Volume (ml)": each.volume_ml and f"{each.volume_ml:.1f}",
                **({"Necrotic voxels": each.necrotic_voxels} if overlay.necrosis.any() else {}),
                "Peak": f"{each.peak:.2f}" if np.isfinite(each.peak) else None,
                "Place of the peak": each.place,
            }
            for each in lesions
        ]
        page.table(rows, f"Regions with {overlay.criterion}, the largest first")


def draw_summary(figure: Figure, overlay: Overlay) -> None:
    """One page: the slice of the peak, its spectra, and the finding.

    Args:
        figure: An empty one, of about 11 × 8 inches.
        overlay: The map.
    """
    areas = figure.subplot_mosaic(
        [["map", "grid"], ["focus", "words"]], height_ratios=[2, 1], width_ratios=[1, 1.15]
    )
    _draw_slices(figure, [areas["map"]], overlay, [overlay.focus()[2]])
    part = SliceSpectra.of(overlay)
    if len(part.spectra.ppm):
        part.draw_grid(areas["grid"])
        part.draw_focus(areas["focus"])
    facts = [f"{key}: {text}" for key, text in overlay.scan.description().items()]
    paragraphs = [overlay.finding(), *overlay.notes, *facts]
    lines = [line for each in paragraphs for line in textwrap.wrap(each, 72)]
    areas["words"].set_axis_off()
    size = min(8.5, 150 / max(len(lines), 1))
    areas["words"].text(0, 1, "\n".join(lines), va="top", size=size, in_layout=False)
    figure.suptitle(f"{overlay.title}. {DISCLAIMER}", weight="bold")


def _draw_slices(
    figure: Figure, panels: list[Any], overlay: Overlay, slices: Sequence[int]
) -> None:
    painted = overlay.colors.copy()
    if overlay.anatomy is None:  # nothing need show through, so the colors can be the bar's
        painted[..., 3] = (_BRIGHTER * painted[..., 3]).clip(max=1)
    for axes, z in zip(panels, slices, strict=True):
        view = draw_voxels(axes, painted, overlay.scan.affine, z, overlay.anatomy)
        if overlay.anatomy is None:
            zoom_to(axes, view, overlay.shown)
    colors = ListedColormap(overlay.scale(np.linspace(*overlay.limits, 128))[:, :3])
    bar = ScalarMappable(Normalize(*overlay.limits), colors)
    figure.colorbar(bar, ax=panels, shrink=0.7, label=overlay.title)
    if overlay.necrosis.any():
        key = Patch(color=NECROSIS_COLOR[:3], label="Necrosis: lipid and little else")
        panels[0].legend(handles=[key], loc="upper center", bbox_to_anchor=(0.5, 0))
