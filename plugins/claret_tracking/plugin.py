"""The entry point: names only, so that it imports at once."""

from claret.hookspecs import Entry, Kind, hookimpl

CLARET_API = 1

_COMPONENTS = [
    ("command", "track", "command:track", "Link detected cells into lineages"),
    (
        "linking-cost",
        "motion",
        "costs.motion:Motion",
        "Steps around the flow; the shape of divisions",
    ),
    (
        "linking-cost",
        "features",
        "costs.features:SizeAndIntensity",
        "Size and intensity, where they persist",
    ),
    ("linking-cost", "cell-cycle", "costs.cell_cycle:CellCycle", "The rate of division by age"),
]


@hookimpl
def claret_kinds() -> list[Kind]:
    return [
        Kind(
            "linking-cost",
            "claret_tracking.costs.contract:LinkingCost",
            "Judges moves and divisions",
        )
    ]


@hookimpl
def claret_components() -> list[Entry]:
    return [
        Entry(kind, name, f"claret_tracking.{target}", summary)
        for kind, name, target, summary in _COMPONENTS
    ]
