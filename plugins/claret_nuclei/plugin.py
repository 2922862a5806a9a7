"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1


@hookimpl
def claret_components() -> list[Entry]:
    summary = "Find and measure the nuclei in 2D or 3D microscopy"
    return [Entry("command", "segment", "claret_nuclei.command:segment", summary)]


@hookimpl
def claret_stored_classes() -> dict[str, str]:
    return {
        "Feature": "claret_nuclei.scribbles.features:Feature",
        "Model": "claret_nuclei.scribbles.model:Model",
    }
