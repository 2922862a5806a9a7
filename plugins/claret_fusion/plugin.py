"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, Kind, hookimpl

CLARET_API = 1

_FUSERS = [
    ("auto", "methods.auto:Auto", "A weighted vote, smoothed as far as the raters bear out"),
    ("vote", "methods.majority:Majority", "Majority vote"),
    ("staple", "methods.staple:Staple", "STAPLE with Beta priors"),
    (
        "dawid-skene",
        "methods.staple:DawidSkene",
        "A confusion matrix per rater, by maximum likelihood",
    ),
    ("staple-mrf", "methods.mrf:StapleMrf", "STAPLE with a Markov random field prior"),
    ("subtypes", "methods.subtypes:Subtypes", "Confusion matrices for subtypes of each class"),
    ("glad", "methods.glad:Glad", "Raters' abilities and items' difficulties"),
    (
        "continuous-staple",
        "methods.continuous_staple:ContinuousStaple",
        "STAPLE on signed distances",
    ),
    ("alr", "methods.logistic:Averaged", "The average of one logistic regression per rater"),
    ("lrs", "methods.logistic:SoftLabels", "Logistic regression on the share of votes"),
    ("raykar", "methods.raykar:Raykar", "STAPLE with a logistic regression as its prior"),
    ("hybrid-1", "methods.continuous_staple:Hybrid1", "A score from the images, seen as distances"),
    ("hybrid-2", "methods.continuous_staple:Hybrid2", "A score from the images, seen as votes"),
    ("hybrid-3", "methods.hybrid:Hybrid3", "Feature weights per rater, seen as distances"),
    ("hybrid-4", "methods.hybrid:Hybrid4", "Feature weights per rater, seen as votes"),
]


@hookimpl
def claret_kinds() -> list[Kind]:
    return [Kind("fuser", "claret_fusion.fuser:Fuser", "Makes one labeling of several raters'")]


@hookimpl
def claret_components() -> list[Entry]:
    summary = "Make one segmentation or labeling from several raters'"
    return [
        Entry("command", "fuse", "claret_fusion.command:fuse", summary),
        *(Entry("fuser", name, f"claret_fusion.{at}", about) for name, at, about in _FUSERS),
    ]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "Segmenter": "claret_fusion.segmenter:Segmenter",
    }
