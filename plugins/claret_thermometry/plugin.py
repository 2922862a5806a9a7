"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, hookimpl

CLARET_API = 1


@hookimpl
def claret_components() -> list[Entry]:
    summary = "Tell real heat from artifacts in MR temperature maps"
    return [Entry("command", "thermal", "claret_thermometry.command:thermal", summary)]
