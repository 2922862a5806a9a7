"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, Kind, hookimpl

CLARET_API = 1

_PREPROCESSORS = [
    ("water-removal", "WaterRemoval", "Removes the water signal by HSVD"),
    ("alignment", "Alignment", "Moves each spectrum's peaks into place"),
    ("fade-in", "FadeIn", "Takes out the first points, which ring, and broad signals"),
    ("apodization", "Apodization", "Broadens the lines to lessen the noise"),
    ("magnitude-spectrum", "MagnitudeSpectrum", "From time signals to magnitude spectra"),
    ("rebinning", "Rebinning", "B-spline bins over a ppm range"),
    ("l1-normalization", "L1Normalization", "Scales each row to a sum of 1"),
]
_FORMATS = [  # of one scan in several formats, a cohort takes the first
    ("nifti-mrs", "nifti_mrs:NiftiMrs", "NIfTI-MRS"),
    ("dicom", "dicom:Dicom", "DICOM spectroscopy, as a file or as the folder of a series"),
    ("siemens-rda", "siemens:SiemensRda", "Siemens RDA"),
    ("philips-sdat", "philips:PhilipsSdat", "Philips SDAT with its SPAR header"),
    ("lcmodel-raw", "lcmodel:LcmodelRaw", "LCModel RAW and H2O"),
    ("jmrui-text", "jmrui:JmruiText", "jMRUI text"),
]
_COMMANDS = [
    ("info", "command:info", "Describe a spectroscopy scan or a PACS export"),
    ("import", "command:import_", "Turn PACS exports into a cohort under pseudonyms"),
    ("convert", "command:convert", "Write a scan as NIfTI-MRS, without names or IDs"),
]


@hookimpl
def claret_kinds() -> list[Kind]:
    return [Kind("scan-format", "claret_mrsi.formats.contract:ScanFormat", "Reads MR spectra")]


@hookimpl
def claret_components() -> list[Entry]:
    package = "claret_mrsi"
    return [
        Entry(
            "source", "cohort", f"{package}.cohort.source:CohortSource", "A folder of labeled scans"
        ),
        *(Entry("command", name, f"{package}.{at}", about) for name, at, about in _COMMANDS),
        *(
            Entry("scan-format", name, f"{package}.formats.{at}", about)
            for name, at, about in _FORMATS
        ),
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
