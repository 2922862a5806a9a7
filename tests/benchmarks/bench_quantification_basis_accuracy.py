"""Basis fits of public spectra beside LCModel's results, and water scaling of a phantom."""

import attrs
import numpy as np
import pandas as pd

import claret_quantification as quantification
from claret_mrsi import read_scan
from tests.benchmarks.harness import real_data

IN_VIVO = {"NAA+NAAG": 1.28, "GPC+PCh": 0.164, "Ins": 0.86, "Glu+Gln": 1.30}


def differences(scan, basis, expected):
    found = quantification.fit_basis(scan, basis)
    return {name: found.ratio(name, "Cr+PCr")[0].item() / expected[name] - 1 for name in expected}


def simulated(read, peer):
    """The same with simulated basis sets, and on two brains by STEAM."""
    names = ["NAA+NAAG", "GPC+PCh", "Ins+Gly", "Glu+Gln"]
    scans = {n: attrs.evolve(read(f"dataset{n}.RAW"), echo_time_ms=30) for n in peer}
    basis = quantification.simulate_basis(scans[1], "press")
    expected = {n: dict(zip(names, peer[n].values(), strict=True)) for n in peer}
    table = 100 * pd.DataFrame({n: differences(scans[n], basis, expected[n]) for n in peer}).abs()
    print(
        "Simulated, %:", table.median(axis=1).round().tolist(), table.max(axis=1).round().tolist()
    )
    for file, sequence, theirs in (
        ("mrs/in_vivo/te35.sdat", "press", IN_VIVO),
        ("mrs_more/steam/brain_4t.nii.gz", "steam", (1.439, 0.161, 0.897, 1.706)),
        ("mrs_more/steam/brain_7t.nii.gz", "steam", (1.513, 0.133, 0.808, 1.655)),
    ):
        scan = read_scan(real_data() / file)
        theirs = theirs if sequence == "press" else dict(zip(names, theirs, strict=True))
        found = differences(scan, quantification.simulate_basis(scan, sequence), theirs)
        print(f"Simulated, {file}, %:", [round(100 * each) for each in found.values()])


def main():
    folder = real_data() / "mrs" / "challenge2016"
    basis = quantification.read_basis(folder / "press3T_30ms.BASIS")
    peer = pd.read_csv(folder / "lcmodel_ratios.csv", index_col=0).to_dict("index")

    def read(name):
        return read_scan(folder / name, 250e-6, 123.2)

    table = pd.DataFrame({n: differences(read(f"dataset{n}.RAW"), basis, peer[n]) for n in peer})
    print((100 * table.assign(median=table.abs().median(axis=1))).round(1).to_string())
    simulated(read, peer)
    phantom = quantification.fit_basis(read("Cr_10mM_test_water_scaling.RAW"), basis)
    scaled = quantification.scale_to_water(phantom, read("Cr_10mM_test_water_scaling.H2O"))
    print(f"Phantom: {scaled.amplitude('Cr+PCr').item():.2f} mM")
    folder = folder.parent / "in_vivo"
    basis = quantification.read_basis(folder / "te35.BASIS")
    found = differences(read_scan(folder / "te35.sdat"), basis, IN_VIVO)
    print("In vivo, %:", {name: float(np.round(100 * each, 1)) for name, each in found.items()})


if __name__ == "__main__":
    main()
