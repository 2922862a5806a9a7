"""Corrections as a table: ``parent,child,action``, by the detections' ids."""

from pathlib import Path

import numpy as np

from claret.errors import naming
from claret.io import fold_case, read_table, staged, write_table
from claret_tracking.corrections import Corrections
from claret_tracking.io.tables import DetectionTable

_ACTIONS = ("pin", "forbid")


def read_corrections(path: Path | str, detections: DetectionTable) -> Corrections:
    """Read a table whose `action` is pin or forbid. To pin the parent -1 means to have none.

    Args:
        path: The table.
        detections: Whose ids it names.

    Returns:
        The corrections, by row.
    """
    table = read_table(path, allow_empty=True)
    parent, child, action = (
        table.require(*names) for names in (("parent",), ("child", "id"), ("action",))
    )
    row_of = {fold_case(str(name)): row for row, name in enumerate(detections.ids.tolist())}
    links: dict[str, list[list[int]]] = {name: [] for name in _ACTIONS}
    for row, cells in enumerate(zip(*map(table.text, (parent, child, action)), strict=True)):
        mother, daughter, verb = (fold_case(cell).removesuffix(".0") for cell in cells)
        if verb not in links:
            raise table.error(row, action, f"{cells[2]!r} is neither pin nor forbid")
        link = [row_of.get(mother, -1 if mother in ("", "-1") else -2), row_of.get(daughter, -2)]
        if -2 in link:
            at = link.index(-2)
            raise table.error(row, (parent, child)[at], f"no detection has the id {cells[at]}")
        links[verb].append(link)
    corrections = Corrections(*links.values())
    with naming(path):
        corrections.check(detections.detections, 2, detections.ids)
    return corrections


def write_corrections(
    corrections: Corrections, detections: DetectionTable, path: Path | str
) -> None:
    """Write `corrections` of these `detections` to `path`, as ``claret track`` reads them."""
    links, ids = np.concatenate([corrections.pinned, corrections.forbidden]), detections.ids
    columns = {
        "parent": np.append(ids, -1 if ids.dtype.kind == "i" else "-1")[links[:, 0]],
        "child": ids[links[:, 1]],
        "action": np.repeat(_ACTIONS, [len(corrections.pinned), len(corrections.forbidden)]),
    }
    with staged(path, force=True) as scratch:
        write_table(columns, scratch)
