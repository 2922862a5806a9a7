"""Basis fits of public spectra beside LCModel's results, and water scaling of a phantom."""

import numpy as np
import pandas as pd

import claret_quantification as quantification
from claret_mrsi import read_scan
from tests.benchmarks.harness import real_data

IN_VIVO = {"NAA+NAAG": 1.28, "GPC+PCh": 0.164, "Ins": 0.86, "Glu+Gln": 1.30}


def differences(scan, basis, expected):
    found = quantification.fit_basis(scan, basis)
    return {name: found.ratio(name, "Cr+PCr")[0].item() / expected[name] - 1 for name in expected}


def main():
    folder = real_data() / "mrs" / "challenge2016"
    basis = quantification.read_basis(folder / "press3T_30ms.BASIS")
    peer = pd.read_csv(folder / "lcmodel_ratios.csv", index_col=0).to_dict("index")

    def read(name):
        return read_scan(folder / name, 250e-6, 123.2)

    table = pd.DataFrame({n: differences(read(f"dataset{n}.RAW"), basis, peer[n]) for n in peer})
    print((100 * table.assign(median=table.abs().median(axis=1))).round(1).to_string())
    phantom = quantification.fit_basis(read("Cr_10mM_test_water_scaling.RAW"), basis)
    scaled = quantification.scale_to_water(phantom, read("Cr_10mM_test_water_scaling.H2O"))
    print(f"Phantom: {scaled.amplitude('Cr+PCr').item():.2f} mM")
    folder = folder.parent / "in_vivo"
    basis = quantification.read_basis(folder / "te35.BASIS")
    found = differences(read_scan(folder / "te35.sdat"), basis, IN_VIVO)
    print("In vivo, %:", {name: float(np.round(100 * each, 1)) for name, each in found.items()})


if __name__ == "__main__":
    main()
