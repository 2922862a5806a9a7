from .costs import Costs, Evidence, LinkingCost, Links
from .evaluation import Evaluation, evaluate
from .exports import napari_tracks, newick, write_ctc, write_geff
from .label_images import LabelSeries
from .lineage import Detections, Lineage
from .paper import PaperTracker
from .simulation import degrade, simulate
from .tables import DetectionTable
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
