"""The time of a simulated basis set, and from an export of 16 × 16 × 8 voxels to its report."""

import tempfile
from pathlib import Path

import numpy as np

import claret_mrsi as mrsi
from claret_quantification import simulate_basis
from tests.benchmarks.harness import one_thread, show_command

if __name__ == "__main__":
    voxel = mrsi.Scan(np.zeros((1, 1, 1, 4096)), 250e-6, 123.2, echo_time_ms=30)
    for sequence in ("press", "steam", "slaser"):
        elapsed = one_thread(lambda kind=sequence: simulate_basis(voxel, kind), 1)
        print(f"A basis for {sequence}, 4,096 points: {elapsed:.3f} s")
    with tempfile.TemporaryDirectory() as scratch:
        for echo in (135, 30):
            patient = mrsi.simulate_patient(grid=(16, 16, 8), echo_time_ms=echo)
            export = mrsi.write_export(patient, folder := Path(scratch, str(echo)) / "export")
            words = "quantify", export, "--force", "-o", folder.with_name("map")
            show_command(f"Export to report at {echo} ms", *words)
            if echo > 100:
                show_command("The same with --dicom", *words, "--dicom", folder.with_name("pacs"))
