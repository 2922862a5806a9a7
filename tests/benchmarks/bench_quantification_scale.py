"""A whole scan of 64 × 64 × 32 × 512 through the default command."""

import tempfile
from pathlib import Path

import attrs
import numpy as np

from claret_mrsi import write_scan
from claret_quantification import simulate_grid
from tests.benchmarks.harness import show_command

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        slab = simulate_grid((64, 64, 4), snr=8).scan
        mirrored = np.concatenate([slab.fids, slab.fids[:, :, ::-1]] * 4, axis=2)
        write_scan(attrs.evolve(slab, fids=mirrored), path := Path(scratch) / "scan.nii")
        show_command("64 × 64 × 32 × 512", "quantify", path, "-o", Path(scratch) / "out")
