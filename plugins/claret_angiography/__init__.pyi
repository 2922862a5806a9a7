from .angiogram import Angiogram, clean
from .binarization import binarize
from .en_face import EnFace, analyze_en_face
from .flow import Frame, depth_profiles
from .masker import Masker
from .measures import Measures, length_fraction_map, measure
from .paper import PaperMasker
from .reading import open_volume, read_en_face
from .simulation import Optics, Scene
from .stripes import frequency_rejection, remove_stripes
from .training import Training, score, train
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
    "frequency_rejection",
    "length_fraction_map",
    "measure",
    "open_volume",
    "read_en_face",
    "remove_stripes",
    "score",
    "train",
]
