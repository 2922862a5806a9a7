"""Draws nosologic maps."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from claret.report import color
from claret_mrsi.maps.drawing import draw_voxels, zoom_to
from claret_mrsi.maps.nosologic import Palette, nosologic_colors
from claret_mrsi.maps.scan_maps import ScanMaps
from claret_mrsi.maps.slice_view import SliceView

MOST_SLICES = 36
_MARK = "#ff66ff"


def draw_slice(axes: Axes, maps: ScanMaps, z: int, palette: Palette = "traffic") -> SliceView:
    """Draw one slice of a tumor map over its anatomy, with a cross on unfamiliar voxels.

    Args:
        axes: Where to draw.
        maps: The scan's maps.
        z: The slice.
        palette: The colors of the tumor probability.

    Returns:
        The view, whose pixels are the axes' coordinates.
    """
    view = draw_voxels(axes, maps.colors(palette), maps.affine, z, maps.anatomy)
    if maps.anatomy is None:
        zoom_to(axes, view, maps.decisions != "empty")
    crosses = np.array([[-1, -1], [1, 1], [np.nan] * 2, [-1, 1], [1, -1], [np.nan] * 2]) * 0.25
    strokes = (np.argwhere(maps.unfamiliar[:, :, z])[:, None] + crosses).reshape(-1, 2)
    axes.plot(*view.pixel_of(strokes).T, color=_MARK, linewidth=0.8, scalex=False, scaley=False)
    return view


def _layout(maps: ScanMaps) -> tuple[range, int, int]:
    count = maps.empty.shape[2]
    slices = range(0, count, math.ceil(count / MOST_SLICES))
    columns = len(slices) if len(slices) <= 3 else math.ceil(math.sqrt(len(slices) * 1.5))
    return slices, math.ceil(len(slices) / columns), columns


def figure_size(maps: ScanMaps) -> tuple[float, float]:
    """Width and height in inches for `draw_map`."""
    _, rows, columns = _layout(maps)
    side = max(min(9.5 / columns, 5.5), 2.4)
    return side * columns + 1.1, (side + 0.25) * rows + 0.8


def draw_map(figure: Figure, maps: ScanMaps, palette: Palette, footer: str) -> None:
    """All slices, with the key to the colors."""
    slices, rows, columns = _layout(maps)
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(len(slices))]
    for axes, z in zip(panels, slices, strict=True):
        draw_slice(axes, maps, z, palette)
    keys: list[Line2D | Patch] = [
        Line2D([], [], color=_MARK, marker="x", linestyle="", label="Unlike the training data"),
        *([] if maps.quality is None else [Patch(color="#dddddd", label="Faded: poor quality")]),
    ]
    if maps.tumor is None:
        keys += [Patch(color=color(n), label=name) for n, name in enumerate(maps.classes)]
    else:
        scale = ListedColormap(nosologic_colors(np.linspace(0, 1, 128), 1, palette)[:, :3])
        figure.colorbar(
            ScalarMappable(cmap=scale), ax=panels, shrink=0.6, label="Tumor probability"
        )
    figure.legend(handles=keys, loc="outside lower center", ncols=4, title=footer, title_fontsize=8)
