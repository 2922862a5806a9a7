from .evaluation import Evaluation, evaluate
from .features import TABLE_4_1, Feature, all_features
from .reading import open_stack
from .scribbles import Model, select_features, train
from .segmentation import Segmentation, segment, segment_series
from .selection import Round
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
