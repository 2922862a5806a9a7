from .overlay import draw_image, draw_outlines
from .page import Page
from .style import COLORS, color, new_figure

__all__ = ["COLORS", "Page", "color", "draw_image", "draw_outlines", "new_figure"]
