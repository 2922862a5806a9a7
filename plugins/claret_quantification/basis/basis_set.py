"""LCModel basis sets: Fortran namelists, each metabolite's followed by its spectrum."""

import re
from pathlib import Path

import attrs
import numpy as np
from scipy import ndimage

from claret import Array, InputError
from claret.errors import reading
from claret_mrsi import WATER_PPM, Protocol, ppm_axis
from claret_quantification.water_scaling import first_amplitude

_CREATINE_PPM = 3.027
_MIDDLE_PPM = 2.4
_SYNONYMS = {
    "pch": "pcho",
    "pc": "pcho",
    "mi": "ins",
    "cre": "cr",
    "sins": "scyllo",
    "si": "scyllo",
}


def standard(name: str) -> str:
    """One spelling for a metabolite's several."""
    return _SYNONYMS.get(name.lower(), name.lower())


@attrs.frozen(eq=False)
class Basis:
    """The signals of one unit of each metabolite."""

    names: tuple[str, ...]
    """The metabolites."""
    fids: Array
    """(name, time), with the sign of NIfTI-MRS."""
    dwell_s: float
    """The time between two points."""
    frequency_mhz: float
    """The spectrometer frequency that it was made for."""
    echo_time_ms: float | None = None
    """None if it is not stated."""
    proton: float | None = None
    """The signal of one proton, if creatine's singlet shows it."""

    def calibrated(self) -> "Basis":
        """Moved so that creatine's singlet is in its place, and with `proton` taken from it."""
        keys = [standard(name) for name in self.names]
        if not (found := [keys.index(key) for key in ("cr", "pcr") if key in keys]):
            return self
        fid, mhz, time = self.fids[found[0]], self.frequency_mhz, self._time()
        ppm = ppm_axis(8 * len(fid), self.dwell_s, mhz)
        place = ppm[(np.abs(np.fft.fft(fid, len(ppm))) * (np.abs(ppm - 3) < 0.3)).argmax()]
        alone = fid * np.exp(-2j * np.pi * (WATER_PPM - place) * mhz * time)
        proton = float(first_amplitude(alone, self.dwell_s, 0.6 / (0.89 * mhz))) / 3
        moved = self.fids * np.exp(2j * np.pi * (place - _CREATINE_PPM) * mhz * time)
        return attrs.evolve(self, fids=moved, proton=proton)

    def sampled(self, protocol: Protocol, dwell_s: float, points: int) -> Array:
        """The signals at a scan's dwell time and field, as far as both last."""
        mine, theirs = self.echo_time_ms, protocol.echo_time_ms
        near = not mine or not theirs or abs(mine - theirs) <= max(6, 0.1 * theirs)
        own = Protocol("1H", self.frequency_mhz, None if near else mine)
        if differences := protocol.differences(own):
            what, of_scan, of_basis = differences[0]
            raise InputError(f"the scan's {what} is {of_scan}, but the basis set's is {of_basis}")
        time = np.arange(points) * dwell_s * protocol.frequency_mhz / self.frequency_mhz
        time = time[time <= self._time()[-1]]
        # Seen from the middle of their range, the signals turn slowly enough to interpolate.
        rate = 2j * np.pi * (WATER_PPM - _MIDDLE_PPM) * self.frequency_mhz
        needed = int(time[-1] / self.dwell_s) + 8
        slow = self.fids[:, :needed] * np.exp(-rate * self._time()[:needed])
        places = [time / self.dwell_s]
        rows = [ndimage.map_coordinates(fid, places, mode="nearest") for fid in slow]
        return np.asarray(np.array(rows) * np.exp(rate * time))

    def _time(self) -> Array:
        return np.arange(self.fids.shape[1]) * self.dwell_s


def read_basis(path: Path | str) -> Basis:
    """Read a ``.BASIS`` file and calibrate it on creatine.

    Args:
        path: An LCModel basis set that is not encrypted.

    Returns:
        The signals, each multiplied by its TRAMP / (VOLUME × CONC), as in LCModel.
    """
    path = Path(path)
    with reading(path, "an LCModel basis set"):
        head, *parts = re.split(r"(?i)[$&]BASIS\s", path.read_text("latin-1"))
        if not (parts and _field(head, "BADELT") and _field(head, "HZPPPM")):
            raise InputError(f"{path}: this is no basis set, which has HZPPPM, BADELT and $BASIS")
        dwell_s, mhz, echo, points = (
            float(_field(head, key).upper().replace("D", "E") or 0)
            for key in ("BADELT", "HZPPPM", "ECHOT", "NDATAB")
        )
        names = tuple(_field(part, "METABO") for part in parts)
        if len({name.lower() for name in names} - {""}) < len(names):
            raise InputError(f"{path}: each metabolite needs a METABO name of its own")
        fids = [
            _signal(part, int(points), f"{path}: {n}") for n, part in zip(names, parts, strict=True)
        ]
        return Basis(names, np.array(fids), dwell_s, mhz, echo if echo > 0 else None).calibrated()


def _field(text: str, key: str) -> str:
    found = re.search(rf"""(?i)\b{key}\s*=\s*(?:['"]([^'"\n]*)|([^\s,$&/]+))""", text)
    return (found[1] or found[2] or "").strip() if found else ""


def _signal(part: str, points: int, place: str) -> Array:
    header, body = re.split(r"(?im)[$&]END|/[ \t]*$", part, maxsplit=1)
    body = re.split(r"[$&]", body)[0].upper().replace("D", "E")
    numbers = np.array(re.sub(r"(?<=\d)-", " -", body).split(), float)
    if len(numbers) != 2 * points or not np.isfinite(numbers).all() or not numbers.any():
        raise InputError(f"{place} needs {2 * points:,} finite numbers. It has {len(numbers):,}")
    fid = np.fft.ifft(np.roll(numbers.view(complex), -int(_field(header, "ISHIFT") or 0)))
    if abs(fid[0]) < 0.7 * abs(fid[1]):  # some programs halve the first point
        fid[0] *= 2
    tramp, volume, conc = (
        float(_field(header, key).upper().replace("D", "E") or 1)
        for key in ("TRAMP", "VOLUME", "CONC")
    )
    if not min(tramp, volume, conc) > 0:
        raise InputError(f"{place} needs TRAMP, VOLUME and CONC above 0")
    return np.asarray(fid * tramp / (volume * conc))
