"""A volume of the thesis's size, with nuclei of its size, through the command."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from claret_nuclei import evaluate, simulate
from tests.benchmarks.harness import show_command

SHAPE = (486, 1111, 1161)
PART = (162, 278, 291)
NUCLEI_PER_PART = 250


def mirrored(part, z):
    """Slice z of the volume that the part and its mirror images fill."""
    depth = np.pad(np.arange(PART[0]), (0, SHAPE[0] - PART[0]), "symmetric")[z]
    return np.pad(part[depth], [(0, SHAPE[i] - PART[i]) for i in (1, 2)], "symmetric")


def main():
    part = next(simulate(PART, NUCLEI_PER_PART, radius=11.7))
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch) / "embryo.ome.tif", Path(scratch) / "out"
        planes = (mirrored(part.image, z) for z in range(SHAPE[0]))
        tifffile.imwrite(path, planes, shape=SHAPE, dtype="u2", metadata={"axes": "ZYX"})
        show_command(f"{SHAPE} with a report", "segment", path, "-o", out)
        found = len((out / "objects.csv").read_text().splitlines()) - 1
        method = pd.read_csv(out / "images.csv").method[0]
        print(f"{found:,} nuclei found of {48 * NUCLEI_PER_PART:,}, by the {method}")
        labels = tifffile.imread(out / "embryo_labels.tif", key=range(PART[0]))
        inner = labels[:, PART[1] : 2 * PART[1], PART[2] : 2 * PART[2]][:, ::-1, ::-1]
        print(f"F1 at IoU 0.5 in a part that spans blocks: {evaluate(inner, part.labels).f1_iou50}")


if __name__ == "__main__":
    main()
