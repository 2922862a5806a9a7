"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1


@hookimpl
def claret_components() -> list[Entry]:
    return [
        Entry(
            "command",
            "demo",
            "claret_quantification.demo:demo",
            "Map a simulated tumor, without training and with it",
        ),
        Entry(
            "command",
            "quantify",
            "claret_quantification.command:quantify",
            "Map the metabolites and the tumor index of a scan or a PACS export",
        ),
        Entry(
            "preprocessor",
            "metabolite-amplitudes",
            "claret_quantification.components:MetaboliteAmplitudes",
            "Fits peaks to a scan's raw signals, and gives their amplitudes",
        ),
        Entry(
            "classifier",
            "metabolite-ratio",
            "claret_quantification.components:MetaboliteRatio",
            "Classes a voxel by the ratios of its fitted metabolites",
        ),
    ]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "RatioModel": "claret_quantification.components:RatioModel",
    }
