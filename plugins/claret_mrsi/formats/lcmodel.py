"""LCModel RAW and H2O: Fortran namelists, then pairs of numbers."""

import re
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.formats.headers import localization
from claret_mrsi.scan import Scan

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[ED][-+]?\d+)?"
_NAMELIST = r"""(?s)[$&][A-Z]\w*((?:'[^'\n]*'|"[^"\n]*"|.)*?)(?:[$&]END|/)"""


@attrs.frozen
class LcmodelRaw(ScanFormat):
    """As in LCModel, signals are multiplied by TRAMP / VOLUME, and conjugated if BRUKER is true."""

    title = "LCModel RAW"
    suffixes = (".raw", ".h2o")

    def read(self, path: Path) -> Scan:
        text = path.read_text("latin-1").upper()
        _, *parts = re.split(_NAMELIST, text)
        header, body = " ".join(parts[::2]), " ".join(parts[1::2])
        if not re.search("[$&]NMID", text) or re.sub(rf"{_NUMBER}|[\s,]", "", body):
            raise InputError(
                f"{path}: this is no LCModel RAW file, which has $NMID and then numbers"
            )
        bare = re.sub(r"'[^'\n]*'", "", header)
        found = re.findall(rf"(\w+)\s*=\s*({_NUMBER})", bare)
        fields = {key: float(value.replace("D", "E")) for key, value in found}
        if not (fields.get("TRAMP", 1) > 0 and fields.get("VOLUME", 1) > 0):
            raise InputError(f"{path}: TRAMP and VOLUME must be above 0")
        words = re.findall(_NUMBER, body.replace("D", "E"))
        points = int(fields.get("NUNFIL", len(words) // 2))
        if points < 1 or not words or len(words) % (2 * points):
            raise InputError(f"{path}: the file is cut short after {len(words)} numbers")
        fids = np.array(words, float).view(complex).reshape(-1, points)
        fids *= fields.get("TRAMP", 1) / fields.get("VOLUME", 1)
        return Scan(
            _on_grid(fids.conj() if re.search(r"BRUKER\s*=\s*\.?T", bare) else fids, fields),
            dwell_s=fields.get("DELTAT", fields.get("DWELLTIME", np.nan)),
            frequency_mhz=fields.get("HZPPPM", np.nan),
            echo_time_ms=fields["ECHOT"] if fields.get("ECHOT", 0) > 0 else None,
            sequence=localization(*re.findall(r"SEQ\s*=\s*'([^']*)", header)),
        )


def _on_grid(fids: Array, fields: dict[str, float]) -> Array:
    """Columns run fastest. Unless the file has the grid's size, the voxels form one row."""
    shape = [int(fields.get(key, 1)) for key in ("NDSLIC", "NDROWS", "NDCOLS")]
    shape = shape if np.prod(shape) == len(fids) else [1, 1, len(fids)]
    return fids.reshape(*shape, -1).transpose(2, 1, 0, 3)
