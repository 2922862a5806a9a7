"""Images with outlines over them. Arrays are (rows, columns), with row 0 at the top."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage

from claret.base.data import Array


def draw_image(
    axes: Axes, image: Array, spacing: tuple[float, ...] = (1, 1), **style: Any
) -> AxesImage:
    """Show an image in gray, windowed to its 0.5 and 99.5 percentiles.

    Args:
        axes: Where to draw.
        image: (rows, columns), with row 0 at the top.
        spacing: Between rows and between columns, in any one unit.
        style: Passed on to ``imshow``.

    Returns:
        What ``imshow`` drew, for a color bar.
    """
    finite = image[np.isfinite(image)].astype(float)
    low, high = np.percentile(finite, [0.5, 99.5]) if finite.size else (0, 1)
    if high <= low:
        high = max(finite.max(initial=low), low + 1e-12)
    axes.set_axis_off()
    defaults: Any = {"cmap": "gray", "vmin": low, "vmax": high, "aspect": spacing[0] / spacing[1]}
    return axes.imshow(image, **defaults | style)


def draw_outlines(axes: Axes, labels: Array, color: str, **style: Any) -> None:
    """Draw the pixel edges between different labels.

    Args:
        axes: Where an image of the same shape was drawn.
        labels: (rows, columns).
        color: Of the lines.
        style: Passed on to the line collection.
    """
    padded = np.pad(labels, 1)
    y, x = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    upright = np.column_stack([x, y, x, y + 1])
    y, x = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    edges = np.vstack([upright, np.column_stack([x, y, x + 1, y])]).reshape(-1, 2, 2) - 0.5
    defaults: Any = {"colors": color, "linewidths": 1.0, "capstyle": "round", "rasterized": True}
    axes.add_collection(LineCollection(list(edges), **defaults | style), autolim=False)
