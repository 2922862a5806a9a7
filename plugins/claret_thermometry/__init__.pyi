from .analysis import Analysis, analyze, paper_scores
from .bioheat import TISSUES, Tissue
from .detection.paper import PaperMethod, choose_thresholds, inlier_detection_score
from .dose import cem43
from .io import read_series
from .live import Sonication
from .phase import temperature_rise
from .series import Heating, Series, Verdict
from .simulation import simulate_scene

__all__ = [
    "TISSUES",
    "Analysis",
    "Heating",
    "PaperMethod",
    "Series",
    "Sonication",
    "Tissue",
    "Verdict",
    "analyze",
    "cem43",
    "choose_thresholds",
    "inlier_detection_score",
    "paper_scores",
    "read_series",
    "simulate_scene",
    "temperature_rise",
]
