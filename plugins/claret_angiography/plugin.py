"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1


@hookimpl
def claret_components() -> list[Entry]:
    summary = "Clean OCT angiograms and measure their vessels"
    return [Entry("command", "angio", "claret_angiography.command:angio", summary)]
