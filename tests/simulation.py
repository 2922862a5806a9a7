"""Simulated feature tables in which patients differ, and a basis set."""

import numpy as np
import pandas as pd

import claret


def spectra(rows=360, channels=12, patients=12, classes=2, effect=1.5, seed=0):
    """Features, labels and patients: six overlapping peaks with class and patient effects."""
    rng = np.random.default_rng(seed)
    group = np.sort(np.arange(rows) % patients)
    shares = rng.dirichlet([6] + [2.5] * (classes - 1), patients)[group]
    labels = (rng.random((rows, 1)) > shares.cumsum(axis=1)).sum(axis=1)
    patterns = np.random.default_rng(1).normal(size=(classes, 6))
    heights = rng.normal(size=(rows, 6)) + 0.6 * rng.normal(size=(patients, 6))[group]
    centers = np.linspace(0.1, 0.9, 6)[:, None]
    peaks = np.exp(-(((np.linspace(0, 1, channels) - centers) / 0.06) ** 2))
    signal = (heights + effect * patterns[labels] / 1.5) @ peaks
    return signal + 0.6 * rng.normal(size=signal.shape), labels, group


def frame(**how):
    """`spectra` as a table with the columns that the commands expect."""
    features, labels, patients = spectra(**how)
    names = np.array(["healthy", "tumor", "necrosis", "edema", "cyst"])[labels]
    known = pd.DataFrame({"patient": [f"p{number:02}" for number in patients], "label": names})
    return known.join(pd.DataFrame(features.round(4)).add_prefix("ch"))


def study(classifiers=("ridge", "pcr"), data=None, **suite):
    """A quick study."""
    return claret.TrainTestSuite(classifiers, **{"folds": 4, "repeats": 1} | suite).run(
        frame() if data is None else data
    )


LINES = {"Cr": {3.027: 3, 3.91: 2}, "NAA": {2.01: 3, 2.6: 1}, "PCh": {3.21: 9}, "GPC": {3.6: 4}}


def metabolite(name, time, offset_ppm=0.0):
    rates = {2j * np.pi * (4.65 - ppm - offset_ppm) * 123.2: n for ppm, n in LINES[name].items()}
    return sum(protons * np.exp((rate - 6) * time) for rate, protons in rates.items())


def basis_text(points=2048):
    """An LCModel basis set, 0.03 ppm off and with a halved first point."""
    text = " $SEQPAR HZPPPM = 123.2, ECHOT = 30 $END\n"
    text += f" $BASIS1 BADELT = 4e-4, NDATAB = {points} $END\n"
    for name in LINES:
        fid = 0.01 * metabolite(name, np.arange(points) * 4e-4, -0.03)
        fid[0] /= 2
        text += f" $BASIS\n METABO = '{name}',\n ISHIFT = 0\n $END\n"
        text += "".join(f"{value.real:14.5E}{value.imag:14.5E}\n" for value in np.fft.fft(fid))
    return text
