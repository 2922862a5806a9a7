from .costs.contract import Costs, Evidence, LinkingCost, Links
from .evaluation import Evaluation, evaluate
from .io.exports import napari_tracks, newick, write_ctc, write_geff
from .io.label_images import LabelSeries
from .io.tables import DetectionTable
from .lineage import Detections, Lineage
from .simulation import degrade, simulate
from .solvers.paper import PaperTracker
from .tracker import Tracker

__all__ = [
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
    "napari_tracks",
    "newick",
    "simulate",
    "write_ctc",
    "write_geff",
]
