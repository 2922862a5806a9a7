"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1


@hookimpl
def claret_components() -> list[Entry]:
    summary = "Clean OCT angiograms and measure their vessels"
    return [Entry("command", "angio", "claret_angiography.command:angio", summary)]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "Masker": "claret_angiography.masking.masker:Masker",
        "Network": "claret_angiography.masking.network:Network",
        "PaperMasker": "claret_angiography.masking.paper:PaperMasker",
    }
