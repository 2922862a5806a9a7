from .batch.listing import Listing
from .io import open_stack
from .measure.evaluation import Evaluation, evaluate
from .scribbles.features import TABLE_4_1, Feature, all_features
from .scribbles.live import LiveScribbles, Preview
from .scribbles.model import Model, select_features, train
from .scribbles.selection import Round
from .segmentation.given_labels import measure_labels
from .segmentation.pipeline import segment, segment_series
from .segmentation.result import Segmentation
from .simulation import SimulatedFrame, simulate
from .stack import ImageScene, SeveralChannels, Stack
from .writing import object_table, write_folder, write_labels

__all__ = [
    "TABLE_4_1",
    "Evaluation",
    "Feature",
    "ImageScene",
    "Listing",
    "LiveScribbles",
    "Model",
    "Preview",
    "Round",
    "Segmentation",
    "SeveralChannels",
    "SimulatedFrame",
    "Stack",
    "all_features",
    "evaluate",
    "measure_labels",
    "object_table",
    "open_stack",
    "segment",
    "segment_series",
    "select_features",
    "simulate",
    "train",
    "write_folder",
    "write_labels",
]
