"""jMRUI text: a header, then a line for each point, which starts with the signal's two parts."""

import re
from pathlib import Path

import attrs
import numpy as np

from claret import InputError
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.scan import MHZ_PER_TESLA, Scan

_NUCLEUS_CODES = {1: "1H", 2: "31P", 3: "13C", 4: "19F", 5: "23NA"}
_FIELD_TOLERANCE = 0.05
"""A magnet of 2.89 T is commonly stated as 3 T."""


@attrs.frozen
class JmruiText(ScanFormat):
    """The format has no grid, so several signals become a row of voxels."""

    title = "jMRUI text"
    suffixes = (".txt",)

    def recognizes(self, path: Path) -> bool:
        if not super().recognizes(path):
            return False
        with path.open("rb") as file:
            return b"jMRUI" in file.read(132)

    def read(self, path: Path) -> Scan:
        head, *body = re.split(r"(?m)^sig\(real\).*$", path.read_text("latin-1"))
        header = dict(re.findall(r"(?m)^(\w+):[ \t]*(.*?)[ \t]*$", head))
        lines = re.findall(r"(?m)^[ \t]*([-+.\d]\S*)[ \t]+(\S+)", "".join(body))
        shape = int(header.get("DatasetsInFile") or 1), int(header["PointsInDataset"])
        if len(lines) != shape[0] * shape[1]:
            raise InputError(f"{path}: it has {len(lines)} points, but its header claims {shape}")
        frequency = float(header.get("TransmitterFrequency") or np.nan)
        mhz = frequency / 1e6 if frequency > 1e5 else frequency
        return Scan(
            np.array(lines, float).view(complex).conj().reshape(shape[0], 1, 1, -1),
            dwell_s=float(header.get("SamplingInterval") or np.nan) / 1000,
            frequency_mhz=mhz,
            nucleus=_nucleus(header, mhz),
        )


def _nucleus(header: dict[str, str], mhz: float) -> str:
    """By its name, by jMRUI's code, or else by the frequency at the stated field."""
    stated = header.get("TypeOfNucleus") or "0"
    try:
        code = int(float(stated))
    except ValueError:
        return stated
    if code in _NUCLEUS_CODES:
        return _NUCLEUS_CODES[code]
    tesla = float(header.get("MagneticField") or 0)
    fitting = (
        n for n, ratio in MHZ_PER_TESLA.items() if abs(ratio * tesla - mhz) < _FIELD_TOLERANCE * mhz
    )
    return next(fitting, "1H")
