"""One look for all figures."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")
"""After Okabe and Ito: distinct with every common kind of color blindness."""

_STYLE: Any = {
    "axes.edgecolor": "#777777",
    "axes.prop_cycle": f"cycler(color={COLORS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "savefig.dpi": 130,
    "svg.fonttype": "none",
    "svg.hashsalt": "claret",
    "text.parse_math": False,  # a $ in a user's text is a dollar sign
}
_drawing = threading.RLock()  # matplotlib's settings are global


def color(number: int) -> str:
    """The color for the thing of this `number` in a figure, counted from 0."""
    return COLORS[number % len(COLORS)]


@contextmanager
def new_figure(width: float = 9, height: float = 3.5) -> Iterator[Figure]:
    """A figure of this `width` and `height` in inches. Draw and save it inside the block."""
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield Figure((width, height), layout="constrained")
