"""Draws nosologic maps."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from claret import Array
from claret.report import color
from claret.runtime import parallel_each
from claret_mrsi.maps.nosologic import Palette, nosologic_colors
from claret_mrsi.maps.scan_maps import ScanMaps
from claret_mrsi.maps.slice_view import SliceView

MOST_SLICES = 36
_SIDE_PLACES = ((0.035, 0.5), (0.965, 0.5), (0.5, 0.96), (0.5, 0.04))
_MARK = "#ff66ff"


def draw_slice(axes: Axes, maps: ScanMaps, z: int, palette: Palette = "traffic") -> SliceView:
    """One slice over its anatomy. The axes' coordinates are the returned view's pixels."""
    view, picture = _picture(maps, maps.colors(palette), z)
    _draw(axes, maps, z, view, picture)
    return view


def _picture(maps: ScanMaps, colors: Array, z: int) -> tuple[SliceView, Array]:
    """The slice's colors blended with its anatomy, as RGB bytes."""
    view = SliceView.of(maps.affine, maps.empty.shape, z, maps.anatomy)
    gray, over = view.gray(maps.anatomy), view.paint(colors[:, :, z].astype(np.float32))
    under = 0 if gray is None else gray[..., None]
    blended = under * (1 - over[..., 3:]) + over[..., :3] * over[..., 3:]
    return view, np.rint(255 * blended).astype(np.uint8)


def _draw(axes: Axes, maps: ScanMaps, z: int, view: SliceView, picture: Array) -> None:
    grid = maps.empty.shape
    axes.set_axis_off()
    axes.imshow(picture)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * grid[:2] - 0.5
    axes.plot(*view.pixel_of(corners).T, color="white", linewidth=0.5, scalex=False, scaley=False)
    crosses = np.array([[-1, -1], [1, 1], [np.nan] * 2, [-1, 1], [1, -1], [np.nan] * 2]) * 0.25
    strokes = (np.argwhere(maps.unfamiliar[:, :, z])[:, None] + crosses).reshape(-1, 2)
    axes.plot(*view.pixel_of(strokes).T, color=_MARK, linewidth=0.8, scalex=False, scaley=False)
    for letter, place in zip(view.sides, _SIDE_PLACES, strict=False):
        box = {"facecolor": "black", "edgecolor": "none", "pad": 1.5}
        font = {"weight": "bold", "size": 11}
        axes.text(
            *place,
            letter,
            font,
            c="white",
            ha="center",
            va="center",
            bbox=box,
            transform=axes.transAxes,
        )
    title = f"Slice z = {z}"
    if view.sides.startswith("A"):
        middle = view.to_world @ [view.shape[1] / 2, view.shape[0] / 2, 0, 1]
        title += f", {abs(middle[0]):.0f} mm to the {'right' if middle[0] > 0 else 'left'}"
    axes.set_title(title)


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
    colors = maps.colors(palette)
    pictures = parallel_each(lambda z: _picture(maps, colors, z), slices)
    for axes, z, (view, picture) in zip(panels, slices, pictures, strict=True):
        _draw(axes, maps, z, view, picture)
    keys: list[Line2D | Patch] = [
        Line2D([], [], color=_MARK, marker="x", linestyle="", label="Unlike the training data"),
        *[Patch(color="#dddddd", label="Faded: poor quality")] * (maps.quality is not None),
    ]
    if maps.tumor is None:
        keys += [Patch(color=color(n), label=name) for n, name in enumerate(maps.classes)]
    else:
        scale = ListedColormap(nosologic_colors(np.linspace(0, 1, 128), 1, palette)[:, :3])
        figure.colorbar(
            ScalarMappable(cmap=scale), ax=panels, shrink=0.6, label="Tumor probability"
        )
    figure.legend(handles=keys, loc="outside lower center", ncols=4, title=footer, title_fontsize=8)
