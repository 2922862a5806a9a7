"""The suite brain on a real grid with planted lesions, and its features of real single voxels."""

import tempfile
from pathlib import Path

import numpy as np

import claret
import claret_mrsi as mrsi
from claret_mrsi.cohort.echo_signature import multiplet_ratio
from tests.benchmarks.harness import real_data
from tests.claret_mrsi.real_grid import SINGLE_VOXELS, RealGrid, called_tumor, features


def main():
    grid = RealGrid.read(real_data())
    usual = np.median(features(grid.scan).values, axis=0)
    scans = {name: mrsi.read_scan(real_data() / name) for name in SINGLE_VOXELS}
    for name, scan in (scans | {"grid": grid.scan, "grid, long echo": grid.long_echo()}).items():
        block = features(scan)
        alike = np.corrcoef(np.median(block.values, axis=0), usual)[0, 1]
        print(
            f"{name}: r = {alike:.3f}, multiplets {multiplet_ratio(block.values, block.axis):.2f}"
        )
    for half in (0, 1):
        with tempfile.TemporaryDirectory() as name:
            study = claret.load_suite("brain").run(grid.cohort(Path(name) / "cohort", half))
            print(f"Trained on half {half}; best: {study.summary()['tasks']['class']['best']}")
            for ringing in (0, 30, 300):
                shares = called_tumor(study, grid, 1 - half, Path(name), ringing)
                print(
                    "  ringing {}: {:.1%} of lesion, {:.1%} of healthy, {:.1%} unfamiliar".format(
                        ringing, *shares
                    )
                )


if __name__ == "__main__":
    main()
