"""What the page needs of any map."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from claret import Array
from claret_workbench.pictures import packed

Export = Literal["map.png", "map.nii.gz", "quality.nii.gz", "voxels.csv", "report.html"]

EMPTY, OUTSIDE = "No signal in this voxel", "Outside the excited box"
SCALE_STEPS = 33


class Layer(Protocol):
    def picture(self) -> dict[str, Any]:
        """For the page; see `layer_picture`."""

    def write(self, file: Export, folder: Path) -> Path:
        """Write one of the exports into a scratch folder, and say where it is."""


def css(color: Sequence[float]) -> str:
    return "#" + "".join(f"{round(255 * share):02x}" for share in color[:3])


def layer_picture(colors: Array, readings: list[str], **more: Any) -> dict[str, Any]:
    """(x, y, z, 4) colors from 0 to 1, and each voxel's value in words, both in C order."""
    return {"colors": packed(np.rint(255 * colors), "u1"), "readings": readings, **more}
