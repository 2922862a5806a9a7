from .angiogram import Angiogram, clean
from .en_face.analysis import EnFace, analyze_en_face
from .en_face.binarization import binarize
from .en_face.measures import Measures, length_fraction_map, measure
from .en_face.simulation import simulate_macula
from .en_face.stripes import frequency_rejection, remove_stripes
from .en_face.thresholds import named_threshold
from .flow import Frame, depth_profiles
from .io import open_en_face, open_volume
from .masking.masker import Masker
from .masking.paper import PaperMasker
from .masking.training import Training, score, train
from .simulation import Optics, Scene
from .slabs import depth_slab, find_surface
from .volume import Volume

__all__ = [
    "Angiogram",
    "EnFace",
    "Frame",
    "Masker",
    "Measures",
    "Optics",
    "PaperMasker",
    "Scene",
    "Training",
    "Volume",
    "analyze_en_face",
    "binarize",
    "clean",
    "depth_profiles",
    "depth_slab",
    "find_surface",
    "frequency_rejection",
    "length_fraction_map",
    "measure",
    "named_threshold",
    "open_en_face",
    "open_volume",
    "remove_stripes",
    "score",
    "simulate_macula",
    "train",
]
