"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, Kind, hookimpl

CLARET_API = 1

_FUSERS = [
    ("auto", "auto:Auto", "A weighted vote, smoothed as far as the raters bear out"),
    ("vote", "majority:Majority", "Majority vote"),
    ("staple", "staple:Staple", "STAPLE with Beta priors"),
    ("dawid-skene", "staple:DawidSkene", "A confusion matrix per rater, by maximum likelihood"),
    ("staple-mrf", "mrf:StapleMrf", "STAPLE with a Markov random field prior"),
    ("glad", "glad:Glad", "Raters' abilities and items' difficulties"),
    ("continuous-staple", "latent_score:ContinuousStaple", "STAPLE on signed distances"),
    ("alr", "logistic:Averaged", "The average of one logistic regression per rater"),
    ("lrs", "logistic:SoftLabels", "Logistic regression on the share of votes"),
    ("raykar", "raykar:Raykar", "STAPLE with a logistic regression as its prior"),
    ("hybrid-1", "latent_score:Hybrid1", "A score from the images, seen as distances"),
    ("hybrid-2", "latent_score:Hybrid2", "A score from the images, seen as votes"),
    ("hybrid-3", "rater_weights:Hybrid3", "Feature weights per rater, seen as distances"),
    ("hybrid-4", "rater_weights:Hybrid4", "Feature weights per rater, seen as votes"),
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
