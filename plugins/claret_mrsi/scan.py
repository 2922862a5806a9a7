"""A scan in the one convention for frequency sign and geometry."""

import hashlib

import attrs
import numpy as np

from claret import Array, Block

WATER_PPM = 4.65
"""The chemical shift at the center of a ¹H spectrum."""

_MHZ_PER_TESLA = {"1H": 42.577, "2H": 6.536, "13C": 10.708, "19F": 40.078, "31P": 17.235}


def ppm_axis(points: int, dwell_s: float, frequency_mhz: float, nucleus: str = "1H") -> Array:
    """The chemical shift of each value of ``numpy.fft.fft(fid)``, in that order."""
    center = WATER_PPM if nucleus == "1H" else 0.0
    return center - np.fft.fftfreq(points, dwell_s) / frequency_mhz


@attrs.frozen
class Protocol:
    """What must agree between scans for their spectra to be comparable."""

    nucleus: str
    frequency_mhz: float
    echo_time_ms: float | None

    @property
    def field(self) -> str:
        """The field strength in words."""
        ratio = _MHZ_PER_TESLA.get(self.nucleus)
        tesla = f"{self.frequency_mhz / ratio:.1f} T, " if ratio else ""
        return f"{tesla}{self.frequency_mhz:.1f} MHz"

    @property
    def echo(self) -> str:
        """The echo time in words."""
        return "not stated" if self.echo_time_ms is None else f"{self.echo_time_ms:.4g} ms"

    def differences(self, known: "Protocol") -> list[tuple[str, str, str]]:
        """What differs, with this value and the known one. 2.89 T and 3 T count as one field."""
        if self.nucleus != known.nucleus:
            return [("nucleus", self.nucleus, known.nucleus)]
        found = []
        if abs(self.frequency_mhz / known.frequency_mhz - 1) > 0.05:
            found.append(("field strength", self.field, known.field))
        mine, theirs = self.echo_time_ms, known.echo_time_ms
        if theirs is not None and (mine is None or abs(mine - theirs) > max(1, 0.02 * theirs)):
            found.append(("echo time", self.echo, known.echo))
        return found

    def __str__(self) -> str:
        return f"{self.nucleus} at {self.field}, echo time {self.echo}"


@attrs.frozen(eq=False)
class Scan:
    """Spectra on a grid. It holds nothing of the file's header that could name a person."""

    fids: Array
    """(x, y, z, time), complex, with the sign of NIfTI-MRS: see `ppm_axis`."""
    dwell_s: float
    frequency_mhz: float
    nucleus: str = "1H"
    echo_time_ms: float | None = None
    affine: Array | None = None
    """From voxel indices to RAS millimeters; None if the file gives no position."""
    repetition_time_ms: float | None = None
    format: str = "NIfTI-MRS"
    notes: tuple[str, ...] = ()
    """What was done or assumed in reading it."""

    @property
    def grid(self) -> tuple[int, int, int]:
        x, y, z = self.fids.shape[:3]
        return x, y, z

    @property
    def points(self) -> int:
        return int(self.fids.shape[3])

    @property
    def protocol(self) -> Protocol:
        return Protocol(self.nucleus, self.frequency_mhz, self.echo_time_ms)

    @property
    def ppm(self) -> Array:
        """The axis of `spectra`, falling."""
        axis = ppm_axis(self.points, self.dwell_s, self.frequency_mhz, self.nucleus)
        return np.fft.fftshift(axis)

    def spectra(self) -> Array:
        """(x, y, z, ppm), complex."""
        return np.fft.fftshift(np.fft.fft(self.fids), axes=-1)

    def fingerprint(self) -> str:
        """A digest of the signal, by which a renamed or converted copy is recognized."""
        start = np.ascontiguousarray(self.fids[..., :8], np.complex64) + 0  # −0 becomes 0
        return hashlib.sha256(start.tobytes()).hexdigest()[:32]

    def block(self, name: str = "") -> Block:
        """A row per voxel, in C order, as preprocessors take it.

        `meta` has ``dwell_s``, ``frequency_mhz``, ``nucleus``, ``echo_time_ms``, ``grid`` and
        ``affine``.
        """
        keys = ("dwell_s", "frequency_mhz", "nucleus", "echo_time_ms", "grid", "affine")
        return Block(
            self.fids.reshape(-1, self.points),
            axis=np.arange(self.points) * self.dwell_s,
            axis_unit="s",
            positions=np.indices(self.grid).reshape(3, -1).T,
            meta={key: getattr(self, key) for key in keys},
            name=name,
        )
