"""Water removal beside hlsvdpropy; training, prediction and the demo as whole commands."""

import os
import tempfile
from pathlib import Path

import numpy as np

import claret_mrsi as mrsi
from tests.benchmarks.harness import one_thread, real_data, show_command, show_ratio
from tests.claret_mrsi.peers import peer_water_removal


def water(what, fids, dwell_s, frequency_mhz):
    """The peer gets every fourth signal; times are per signal."""
    results = {}

    def ours():
        results["ours"] = mrsi.remove_water(fids, dwell_s, frequency_mhz)

    def peer():
        results["peer"] = [peer_water_removal(fid, dwell_s, frequency_mhz) for fid in fids[::4]]

    times = one_thread(ours, 2) / len(fids), one_thread(peer, 1) / len(fids[::4])
    show_ratio(f"Water removal, {what}", *times, "hlsvdpropy, sparse")
    errors = np.linalg.norm(results["ours"][::4] - results["peer"], axis=1)
    print(f"  largest difference: {max(errors / np.linalg.norm(results['peer'], axis=1)):.1e}")


def main():
    for points in (512, 1024):
        fids = mrsi.simulate_patient(seed=5, grid=(16, 16, 1), points=points).scan.fids
        water(f"{points} points", fids.reshape(-1, points), 1e-3, 123.2)
    if "CLARET_TEST_DATA" in os.environ:
        files = sorted((real_data() / "mrs/challenge2016").glob("dataset*.RAW"))
        fids = np.array([mrsi.read_scan(file, 250e-6, 123.22).fids.ravel() for file in files])
        water("challenge spectra of 2,048 points", fids, 250e-6, 123.22)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cohort = mrsi.simulate_cohort(folder / "cohort", patients=24, grid=(9, 9, 10))
        study = folder / "study.h5"
        show_command("Train on 24 × 810 × 512", "train", cohort, "-o", study)
        large = mrsi.simulate_patient(seed=99, grid=(32, 32, 8), points=1024)
        scan = mrsi.write_patient(large, folder, "sub-new", labeled=False)
        show_command("Predict 32 × 32 × 8 × 1,024", "predict", study, scan, "-o", folder / "map")
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "empty-cache")
        show_command("Demo, compiling included", "demo", folder / "demo")
        del os.environ["NUMBA_CACHE_DIR"]


if __name__ == "__main__":
    main()
