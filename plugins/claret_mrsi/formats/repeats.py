"""Averages repeated acquisitions, unless they are the sub-spectra of an edited scan."""

import re

import numpy as np

from claret import Array, InputError
from claret_mrsi.scan import ppm_axis

EDITED = "this is an edited scan, whose sub-spectra cannot be averaged"
_EDITING_NAMES = r"(?<!o)mega|(?<![a-z])(gaba|gsh|edit)|hermes|hercules"
_NAA_PPM, _CREATINE_PPM = (1.85, 2.15), (2.85, 3.35)
_SATURATED = 0.4
"""An editing pulse at 1.9 ppm leaves almost no NAA. Motion and phase cycling leave far more."""
_ABOVE_NOISE = 3.5


def refuse_editing_by_name(path: object, *names: object) -> None:
    """Most formats have no field for editing, so the sequence's or protocol's name must tell."""
    if re.search(_EDITING_NAMES, " ".join(map(str, names)).lower()):
        raise InputError(f"{path}: by the name of its protocol, {EDITED}")


def average_repeats(
    path: object, repeats: Array, dwell_s: float, frequency_mhz: float, nucleus: str
) -> Array:
    """The mean over the first axis of (repeat, …, time) signals."""
    if len(repeats) == 1:
        return np.asarray(repeats[0])
    if "1H" in nucleus.upper() and _naa_alternates(repeats, dwell_s, frequency_mhz):
        raise InputError(f"{path}: NAA is saturated in half of the repeats, so {EDITED}")
    return np.asarray(repeats.mean(axis=0))


def _naa_alternates(repeats: Array, dwell_s: float, frequency_mhz: float) -> bool:
    """Whether NAA is missing from every other repeat, or pair of them, while creatine stays."""
    if not dwell_s * frequency_mhz > 0:
        return False
    time = np.arange(repeats.shape[-1]) * dwell_s
    window = np.exp(-10 * time) * -np.expm1(-((time / 0.02) ** 2))  # narrow lines only
    ppm = ppm_axis(len(time), dwell_s, frequency_mhz)
    bands = [(low < ppm) & (ppm < high) for low, high in (_NAA_PPM, _CREATINE_PPM)]
    if not all(band.any() for band in bands):
        return False
    number = np.arange(len(repeats))
    for half in (number % 2 == 0, number % 4 < 2, (number + 1) % 4 < 2):
        if half.all():
            continue
        means = np.array([repeats[each].mean(axis=0) for each in (half, ~half)])
        sizes = np.abs(np.fft.fft(means * window)).reshape(2, -1, len(time)).mean(axis=1)
        naa, creatine = (sizes[:, band].max(axis=1) for band in bands)
        weak, strong = np.argsort(naa)
        saturated = naa[weak] * creatine[strong] < _SATURATED * naa[strong] * creatine[weak]
        if saturated and min(naa[strong], creatine.min()) > _ABOVE_NOISE * np.median(sizes):
            return True
    return False
