from .basis.basis_set import Basis, read_basis
from .basis.fit import fit_basis
from .components import MetaboliteAmplitudes, MetaboliteRatio
from .io import write_results
from .peaks.fit import METHODS, fit_peaks
from .peaks.ggmrf import Ggmrf
from .peaks.ishikawa import convex_labeling, neighbor_pairs
from .peaks.model import Peak, PeakModel, read_model
from .report import quantification_page
from .result import Curves, Flag, Quantification
from .simulation import SimulatedGrid, simulate_grid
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
    "convex_labeling",
    "fit_basis",
    "fit_peaks",
    "neighbor_pairs",
    "quantification_page",
    "read_basis",
    "read_model",
    "scale_to_water",
    "simulate_grid",
    "write_results",
]
