from .cohorts.files import list_cohort
from .fuser import Fuser, fuse
from .fusion import Fusion
from .io import read_panel, read_votes
from .panel import Panel
from .rater_performance import assess_raters
from .scoring import score
from .segmenter import Segmenter
from .simulation import SCENARIOS, Case, simulate
from .votes import Votes

__all__ = [
    "SCENARIOS",
    "Case",
    "Fuser",
    "Fusion",
    "Panel",
    "Segmenter",
    "Votes",
    "assess_raters",
    "fuse",
    "list_cohort",
    "read_panel",
    "read_votes",
    "score",
    "simulate",
]
