"""The one function that draws a slice of a scan, in the patient's orientation."""

import numpy as np
from matplotlib.axes import Axes

from claret import Array
from claret.io import Image
from claret_mrsi.maps.slice_view import SliceView

_SIDE_PLACES = ((0.035, 0.5), (0.965, 0.5), (0.5, 0.96), (0.5, 0.04))


def draw_voxels(
    axes: Axes, colors: Array, affine: Array | None, z: int, anatomy: Image | None = None
) -> SliceView:
    """Draw one slice as radiologists read it, with the letters of the patient's sides.

    Args:
        axes: Where to draw.
        colors: (x, y, z, 4), RGBA from 0 to 1.
        affine: The scan's. Without one, x runs to the right and y down, and the title says so.
        z: The slice.
        anatomy: An image to show beneath the colors.

    Returns:
        The view, whose pixels are the axes' coordinates.
    """
    grid = colors.shape[:3]
    view = SliceView.of(affine, grid, z, anatomy)
    axes.set_axis_off()
    axes.imshow(view.blend(colors[:, :, z], anatomy))
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * grid[:2] - 0.5
    axes.plot(*view.pixel_of(corners).T, color="white", linewidth=0.5, scalex=False, scaley=False)
    box = {"facecolor": "black", "edgecolor": "none", "pad": 1.5}
    font = {"weight": "bold", "size": 10, "color": "white", "ha": "center", "va": "center"}
    for letter, place in zip(view.sides, _SIDE_PLACES, strict=False):
        axes.text(*place, letter, font, bbox=box, transform=axes.transAxes)
    title = f"Slice z = {z}" if view.sides else f"Slice z = {z}, sides unknown"
    if view.sides.startswith("A"):
        middle = view.to_world @ [view.shape[1] / 2, view.shape[0] / 2, 0, 1]
        title += f", {abs(middle[0]):.0f} mm to the {'right' if middle[0] > 0 else 'left'}"
    axes.set_title(title)
    return view


def zoom_to(axes: Axes, view: SliceView, voxels: Array) -> None:
    """Show only the part of a drawn slice that holds some voxels, with a margin.

    Args:
        axes: Where the slice was drawn.
        view: What `draw_voxels` returned.
        voxels: (x, y, z), boolean.
    """
    if voxels.all() or not voxels.any():
        return
    places = np.argwhere(voxels.any(axis=2))
    low, high = places.min(axis=0), places.max(axis=0)
    margin = 0.5 + 0.1 * (high - low + 1)
    (x0, y0), (x1, y1) = low - margin, high + margin
    corners = view.pixel_of(np.array([[x0, y0], [x0, y1], [x1, y0], [x1, y1]]))
    left, top = corners.min(axis=0).clip(0)
    right, bottom = np.minimum(corners.max(axis=0), view.shape[::-1])
    axes.set(xlim=(left, right), ylim=(bottom, top))
