from .corrections import Corrections
from .costs.contract import Costs, Evidence, LinkingCost, Links
from .evaluation import Evaluation, evaluate
from .io.corrections_file import read_corrections, write_corrections
from .io.exports import napari_tracks, newick, write_ctc, write_geff
from .io.label_images import LabelSeries
from .io.tables import DetectionTable
from .io.trackmate import write_trackmate
from .lineage import Detections, Lineage
from .simulation import degrade, simulate
from .solvers.paper import PaperTracker
from .track_measures import measure_tracks
from .tracker import Tracker

__all__ = [
    "Corrections",
    "Costs",
    "DetectionTable",
    "Detections",
    "Evaluation",
    "Evidence",
    "LabelSeries",
    "Lineage",
    "LinkingCost",
    "Links",
    "PaperTracker",
    "Tracker",
    "degrade",
    "evaluate",
    "measure_tracks",
    "napari_tracks",
    "newick",
    "read_corrections",
    "simulate",
    "write_corrections",
    "write_ctc",
    "write_geff",
    "write_trackmate",
]
