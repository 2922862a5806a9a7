from .graph_cut import min_cut
from .overlap import dice, hausdorff

__all__ = ["dice", "hausdorff", "min_cut"]
