from .corrections import Corrections
from .costs.contract import Costs, Evidence, LinkingCost, Links
from .evaluation import Evaluation, evaluate
from .io.corrections_file import read_corrections, write_corrections
from .io.ctc_folder import read_ctc
from .io.exports import napari_tracks, newick, write_ctc, write_geff
from .io.label_images import ImageSequence, LabelSeries
from .io.sources import TrackSources
from .io.tables import DetectionTable
from .io.trackmate import write_trackmate
from .lineage import DOUBTFUL, Detections, Lineage
from .simulation import degrade, simulate
from .solvers.paper import PaperTracker
from .track_measures import measure_tracks
from .tracker import Tracker

__all__ = [
    "DOUBTFUL",
    "Corrections",
    "Costs",
    "DetectionTable",
    "Detections",
    "Evaluation",
    "Evidence",
    "ImageSequence",
    "LabelSeries",
    "Lineage",
    "LinkingCost",
    "Links",
    "PaperTracker",
    "TrackSources",
    "Tracker",
    "degrade",
    "evaluate",
    "measure_tracks",
    "napari_tracks",
    "newick",
    "read_corrections",
    "read_ctc",
    "simulate",
    "write_corrections",
    "write_ctc",
    "write_geff",
    "write_trackmate",
]
