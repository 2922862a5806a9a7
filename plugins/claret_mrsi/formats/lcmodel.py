"""LCModel RAW and H2O: Fortran namelists, then pairs of numbers. spec2nii fails on many."""

import re
from pathlib import Path

import numpy as np

from claret import InputError
from claret_mrsi.scan import Scan

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[ED][-+]?\d+)?"


def read_raw(path: Path) -> Scan:
    text = path.read_text("latin-1").upper()
    *lists, body = re.split(r"(?m)[$&]END|/[ \t]*$", text)
    header = re.sub(r"'[^'\n]*'", "", " ".join(lists))
    if "NMID" not in header or re.sub(rf"{_NUMBER}|[\s,]", "", body):
        raise InputError(f"{path}: this is no LCModel RAW file, which has $NMID and then numbers")
    words = re.findall(_NUMBER, body.replace("D", "E"))
    found = re.findall(rf"(\w+)\s*=\s*({_NUMBER})", header)
    fields = {key: float(value.replace("D", "E")) for key, value in found}
    if len(words) % 2 or len(words) < 2 * fields.get("NUNFIL", 1):
        raise InputError(f"{path}: the file is cut short after {len(words)} numbers")
    return Scan(
        np.array(words, float).view(complex).reshape(1, 1, 1, -1),
        dwell_s=fields.get("DELTAT", fields.get("DWELLTIME", np.nan)),
        frequency_mhz=fields.get("HZPPPM", np.nan),
        echo_time_ms=fields.get("ECHOT"),
        format="LCModel RAW",
    )
