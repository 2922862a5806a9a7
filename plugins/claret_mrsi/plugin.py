"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1

_PREPROCESSORS = [
    ("water-removal", "WaterRemoval", "Removes the water signal by HSVD"),
    ("alignment", "Alignment", "Moves each spectrum's peaks into place"),
    ("apodization", "Apodization", "Broadens the lines to lessen the noise"),
    ("magnitude-spectrum", "MagnitudeSpectrum", "From time signals to magnitude spectra"),
    ("rebinning", "Rebinning", "B-spline bins over a ppm range"),
    ("l1-normalization", "L1Normalization", "Scales each row to a sum of 1"),
]
_COMMANDS = [
    ("demo", "demo:demo", "Simulate patients, train, and map a tumor"),
    ("info", "command:info", "Describe a spectroscopy scan"),
    ("convert", "command:convert", "Write a scan as NIfTI-MRS, without names or IDs"),
]


@hookimpl
def claret_components() -> list[Entry]:
    package = "claret_mrsi"
    return [
        Entry(
            "source", "cohort", f"{package}.cohort.source:CohortSource", "A folder of labeled scans"
        ),
        *(Entry("command", name, f"{package}.{at}", about) for name, at, about in _COMMANDS),
        *(
            Entry("preprocessor", name, f"{package}.processing.preprocessors:{at}", about)
            for name, at, about in _PREPROCESSORS
        ),
        *(
            Entry("suite", organ, f"{package}:suites/{organ}.toml", f"For ¹H MRSI of the {organ}")
            for organ in ("brain", "prostate")
        ),
    ]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "Familiarity": "claret_mrsi.cohort.familiarity:Familiarity",
        "Subspace": "claret_mrsi.cohort.familiarity:Subspace",
        "TrainingData": "claret_mrsi.cohort.training_data:TrainingData",
        "Protocol": "claret_mrsi.scan:Protocol",
    }
