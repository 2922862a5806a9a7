from .filter_bank import FilterBank, filter_radius, symmetric_eigenvalues
from .graph_cut import min_cut
from .overlap import dice, hausdorff

__all__ = ["FilterBank", "dice", "filter_radius", "hausdorff", "min_cut", "symmetric_eigenvalues"]
