from .filter_bank import FilterBank, correlate1d, filter_radius, symmetric_eigenvalues
from .graph_cut import min_cut
from .morphology import dilation, erosion, opening
from .overlap import dice, hausdorff

__all__ = [
    "FilterBank",
    "correlate1d",
    "dice",
    "dilation",
    "erosion",
    "filter_radius",
    "hausdorff",
    "min_cut",
    "opening",
    "symmetric_eigenvalues",
]
