"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1

_COMPONENTS = {
    "classifier": [
        ("pls-da", ".pls:PlsDa", "Partial least squares discriminant analysis"),
        ("opls-da", ".pls:OplsDa", "Orthogonal PLS-DA"),
        ("elastic-net", ".elastic_net:ElasticNet", "Logistic regression with L1 and L2 penalties"),
    ],
    "preprocessor": [
        ("log", ".steps.scaling:Log", "The logarithm of all features, or of the skewed ones"),
        ("sqrt", ".steps.scaling:SquareRoot", "The square root, which evens the noise of counts"),
        ("pareto", ".steps.scaling:Pareto", "Divides by the root of each feature's deviation"),
        ("snv", ".steps.normalization:Snv", "Standard normal variate of each spectrum"),
        ("total-area", ".steps.normalization:TotalArea", "Divides each row by its total intensity"),
        ("pqn", ".steps.normalization:Pqn", "Probabilistic quotient normalization"),
        ("baseline", ".steps.filters:Baseline", "Removes each spectrum's baseline"),
        ("savitzky-golay", ".steps.filters:SavitzkyGolay", "Smooths or differentiates spectra"),
        ("crop", ".steps.ranges:Crop", "Keeps or removes ranges of the axis"),
        ("bin", ".steps.ranges:Binning", "Averages neighboring points"),
        (
            "align-peaks",
            ".steps.alignment:PeakAlignment",
            "Moves peaks to the training rows' places",
        ),
        ("select", ".steps.selection:FeatureSelection", "Keeps the features of highest F ratio"),
    ],
    "suite": [
        ("metabolomics", ":suites/metabolomics.toml", "For tables of metabolites or proteins"),
        ("vibrational", ":suites/vibrational.toml", "For Raman and infrared spectra"),
        ("mass-spectra", ":suites/mass-spectra.toml", "For raw profile spectra, as from MALDI-TOF"),
    ],
}


@hookimpl
def claret_components() -> list[Entry]:
    return [
        Entry(kind, name, f"claret_chemometrics{target}", summary)
        for kind, entries in _COMPONENTS.items()
        for name, target, summary in entries
    ]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "PlsModel": "claret_chemometrics.pls:PlsModel",
        "SparseModel": "claret_chemometrics.elastic_net:SparseModel",
        "Logarithm": "claret_chemometrics.steps.scaling:Logarithm",
        "QuotientReference": "claret_chemometrics.steps.normalization:QuotientReference",
        "PeakReference": "claret_chemometrics.steps.alignment:PeakReference",
        "SelectedFeatures": "claret_chemometrics.steps.selection:SelectedFeatures",
    }
