from .basis import Basis, read_basis
from .basis_fit import fit_basis
from .components import MetaboliteAmplitudes, MetaboliteRatio
from .ggmrf import Ggmrf
from .ishikawa import convex_labeling, neighbor_pairs
from .output import write_results
from .peak_model import Peak, PeakModel, read_model
from .peaks import METHODS, fit_peaks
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
