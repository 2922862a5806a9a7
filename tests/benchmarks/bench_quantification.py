"""Peak fitting beside pyAMARES (the package pyamares-xmris), and the time of a basis fit."""

import contextlib
import io
import logging
import tempfile
import warnings
from pathlib import Path

import attrs
import numpy as np
import pyAMARES

import claret_quantification as quantification
from claret_mrsi import WATER_PPM, read_scan
from tests.benchmarks.harness import one_thread, real_data, show_command, show_ratio

PPM = {"Cho": 3.21, "Cr": 3.03, "NAA": 2.01}
PEER_VOXELS = 40


def prior_knowledge(shift_ppm):
    """Three Lorentzian lines with one phase. The peer starts at the scan's true mean shift."""
    places = [WATER_PPM - ppm + shift_ppm for ppm in PPM.values()]
    return "\n".join(
        [
            "Index,Cho,Cr,NAA",
            "Initial Values,,,",
            "amplitude,0.6,0.6,1",
            "chemicalshift," + ",".join(map(str, places)),
            "linewidth,7,7,7",
            "phase,0,Cho,Cho",
            "g,0,0,0",
            "Bounds,,,",
            "amplitude" + ',"(0, "' * 3,
            "chemicalshift" + "".join(f',"({p - 0.12},{p + 0.12})"' for p in places),
            "linewidth" + ',"(1,30)"' * 3,
            "phase" + ',"(-180,180)"' * 3,
            "g" + ',"(0,1)"' * 3,
        ]
    )


def peaks(folder):
    grid = quantification.simulate_grid((32, 32, 1), 20, seed=7, points=1024, artifacts=False)
    turn = np.exp(-1j * np.angle(grid.scan.fids[..., 0].sum()))
    scan = attrs.evolve(grid.scan, fids=grid.scan.fids * np.complex64(turn))
    loose = {"phase_sd_deg": 0, "shift_sd_ppm": 0.1, "width_sd_hz": 20}
    lines = {name: quantification.Peak(ppm, **loose) for name, ppm in PPM.items()}
    model = quantification.PeakModel(lines, line_shape="lorentzian", skip_ms=0)
    rows = np.linspace(0, 1023, PEER_VOXELS).astype(int)
    fids, theirs = scan.fids.reshape(1024, -1)[rows].astype(complex), []
    (folder / "prior.csv").write_text(prior_knowledge(grid.shift_hz.mean() / scan.frequency_mhz))

    def peer():
        for fid in fids:
            start.fid = fid
            fit = pyAMARES.fitAMARES(start, start.initialParams, method="leastsq", ifplot=False)
            theirs.append([fit.out_obj.params[f"ak_{name}"].value for name in PPM])

    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        start = pyAMARES.initialize_FID(
            fids[0], str(folder / "prior.csv"), scan.frequency_mhz, 1 / scan.dwell_s, deadtime=0
        )
        peer_s = one_thread(peer, 1) / PEER_VOXELS

    def same():
        return quantification.fit_peaks(scan, model, "single-voxel", remove_water=False)

    for what, work in {
        "The same model, with its initialization and bounds": same,
        "The same model, pooled": lambda: quantification.fit_peaks(scan, model, remove_water=False),
        "The default: 8 Voigt peaks, pooled, water removal": lambda: quantification.fit_peaks(scan),
    }.items():
        show_ratio(f"{what}, per voxel", one_thread(work) / 1024, peer_s, "pyAMARES")
    gaps = np.abs(same().amplitudes.reshape(1024, 3)[rows] / theirs - 1)
    print(f"Amplitudes differ by a median of {np.median(gaps):.3%}, at most {gaps.max():.2%}")


def basis(folder):
    data = real_data() / "mrs" / "challenge2016"
    signals = quantification.read_basis(data / "press3T_30ms.BASIS")
    scans = [read_scan(data / f"dataset{n}.RAW", 250e-6, 123.2) for n in range(1, 29)]
    times = [one_thread(lambda s=scan: quantification.fit_basis(s, signals)) for scan in scans]
    print(f"Basis fit: median {1e3 * np.median(times):.1f} ms, at most {1e3 * max(times):.1f} ms")
    words = [data / "dataset1.RAW", "--dwell", 250e-6, "--frequency", 123.2, "--force"]
    show_command("One spectrum by peaks", "quantify", *words, "-o", folder / "out")
    words += ["--basis", data / "press3T_30ms.BASIS"]
    show_command("One spectrum by a basis", "quantify", *words, "-o", folder / "out")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        peaks(Path(scratch))
        basis(Path(scratch))
