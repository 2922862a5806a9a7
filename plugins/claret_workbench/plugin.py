"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1


@hookimpl
def claret_components() -> list[Entry]:
    summary = "Label scans, train and read tumor maps in a browser"
    return [Entry("command", "workbench", "claret_workbench.command:workbench", summary)]
