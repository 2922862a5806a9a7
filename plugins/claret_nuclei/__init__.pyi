from .io import open_stack
from .measure.evaluation import Evaluation, evaluate
from .scribbles.features import TABLE_4_1, Feature, all_features
from .scribbles.model import Model, select_features, train
from .scribbles.selection import Round
from .segmentation.pipeline import Segmentation, segment, segment_series
from .simulation import simulate
from .stack import Scene, Stack

__all__ = [
    "TABLE_4_1",
    "Evaluation",
    "Feature",
    "Model",
    "Round",
    "Scene",
    "Segmentation",
    "Stack",
    "all_features",
    "evaluate",
    "open_stack",
    "segment",
    "segment_series",
    "select_features",
    "simulate",
    "train",
]
