"""Reading a lineage in the format of the Cell Tracking Challenge."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from claret.errors import reading
from claret_tracking.io.label_images import LabelSeries
from claret_tracking.io.tables import DetectionTable
from claret_tracking.lineage import Lineage


def read_ctc(folder: Path | str, spacing: Sequence[float] = ()) -> tuple[DetectionTable, Lineage]:
    """Read a result with ``res_track.txt``, or a truth with ``man_track.txt``.

    Args:
        folder: It holds that file and a mask per frame.
        spacing: The voxel size along [z,] y, x, in place of the masks'.

    Returns:
        The cells of the masks as `LabelSeries.measure` gives them, and their lineage.
    """
    file = next(Path(folder).glob("*_track.txt"), Path(folder, "res_track.txt"))
    with reading(file, "a table of tracks"):
        mother_of = {track: mother for track, _, _, mother in np.loadtxt(file, int, ndmin=2)}
    table = LabelSeries.open(folder).measure(spacing)
    rows = table.rows.assign(row=table.ids).groupby("label")["row"]
    parent, last = rows.shift(fill_value=-1).to_numpy(copy=True), rows.last()
    for track, first in rows.first().items():
        mother = last.get(mother_of.get(track), -1)
        if mother >= 0 and table.detections.t[mother] < table.detections.t[first]:
            parent[first] = mother
    return table, Lineage(table.detections, parent)
