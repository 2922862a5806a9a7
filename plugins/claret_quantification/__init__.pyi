from .basis.basis_set import Basis, read_basis
from .basis.density_matrix import SpinSystem
from .basis.fit import fit_basis
from .basis.simulated import simulate_basis
from .components import MetaboliteAmplitudes, MetaboliteRatio
from .default_fit import fit_scan
from .index import TumorIndex, tumor_index
from .io import write_results
from .overlays import index_overlay, leading_overlay, ratio_overlay
from .peaks.fit import METHODS, fit_peaks
from .peaks.ggmrf import Ggmrf
from .peaks.ishikawa import convex_labeling, neighbor_pairs
from .peaks.model import Peak, PeakModel, read_model
from .report import quantification_page
from .result import Curves, Flag, Quantification
from .simulation import SimulatedGrid, simulate_grid
from .tissue import correct_for_tissue, tissue_fractions
from .water_scaling import scale_to_water

__all__ = [
    "METHODS",
    "Basis",
    "Curves",
    "Flag",
    "Ggmrf",
    "MetaboliteAmplitudes",
    "MetaboliteRatio",
    "Peak",
    "PeakModel",
    "Quantification",
    "SimulatedGrid",
    "SpinSystem",
    "TumorIndex",
    "convex_labeling",
    "correct_for_tissue",
    "fit_basis",
    "fit_peaks",
    "fit_scan",
    "index_overlay",
    "leading_overlay",
    "neighbor_pairs",
    "quantification_page",
    "ratio_overlay",
    "read_basis",
    "read_model",
    "scale_to_water",
    "simulate_basis",
    "simulate_grid",
    "tissue_fractions",
    "tumor_index",
    "write_results",
]
