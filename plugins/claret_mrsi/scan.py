"""A scan in the one convention for frequency sign and geometry."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np

from claret import Array, Block

WATER_PPM = 4.65
"""The chemical shift at the center of a ¹H spectrum."""

UNLOCALIZED_MM = 10_000.0
"""NIfTI-MRS's size of a voxel along an axis on which it is not localized."""

MHZ_PER_TESLA = {
    "1H": 42.577,
    "2H": 6.536,
    "13C": 10.708,
    "19F": 40.078,
    "23NA": 11.262,
    "31P": 17.235,
}

Localization = Literal["press", "steam", "slaser"]


def ppm_axis(points: int, dwell_s: float, frequency_mhz: float, nucleus: str = "1H") -> Array:
    """The chemical shift of each value of ``numpy.fft.fft(fid)``, in that order.

    Args:
        points: The length of the transform.
        dwell_s: The time between two points.
        frequency_mhz: The spectrometer frequency.
        nucleus: For ¹H the center is at 4.65 ppm, and else at 0.

    Returns:
        (points,), in ppm.
    """
    center = WATER_PPM if nucleus == "1H" else 0.0
    return center - np.fft.fftfreq(points, dwell_s) / frequency_mhz


def place_in_words(ras_mm: Sequence[float]) -> str:
    """Such as "12.0 R, 30.5 P, 4.0 S"."""
    sides = zip(ras_mm, ("LR", "PA", "IS"), strict=True)
    return ", ".join(f"{abs(mm):.1f} {to[int(mm > 0)]}" for mm, to in sides)


@attrs.frozen
class Protocol:
    """What must agree between scans for their spectra to be comparable.

    Attributes:
        nucleus: Such as ``1H``.
        frequency_mhz: The spectrometer frequency.
        echo_time_ms: None if it is not stated.
    """

    nucleus: str
    frequency_mhz: float
    echo_time_ms: float | None

    @property
    def field(self) -> str:
        """The field strength in words."""
        ratio = MHZ_PER_TESLA.get(self.nucleus)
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
    """The time between two points."""
    frequency_mhz: float
    """The spectrometer frequency."""
    nucleus: str = "1H"
    """The mass number, then the element in capitals."""
    echo_time_ms: float | None = None
    """None if the file does not state it, as for the other times."""
    affine: Array | None = None
    """From voxel indices to RAS millimeters; None if the file gives no position."""
    repetition_time_ms: float | None = None
    """The time from one excitation to the next."""
    format: str = "NIfTI-MRS"
    """The name of the format that it was read from."""
    notes: tuple[str, ...] = ()
    """What was done or assumed in reading it."""
    voi: Array | None = None
    """The excited box, as the 4 × 4 affine from a cube of ±½ to RAS millimeters."""
    water_fids: Array | None = None
    """The unsuppressed signals that the file holds beside `fids`; see `water`."""
    water_suppressed: bool | None = None
    """False if the header calls this scan a water reference; None if it does not tell."""
    sequence: Localization | None = None
    """The kind of sequence, if the header's names tell it."""
    mixing_time_ms: float | None = None
    """STEAM's time between the second and the third pulse."""
    frame_of_reference: str | None = None
    """A digest of DICOM's UID. Scans that share it share their coordinates. It is never written."""
    stated_voxel_mm: tuple[float, ...] | None = None
    """The voxel's size in a file that gives no position; see `voxel_mm`."""

    @property
    def voxel_mm(self) -> tuple[float, ...] | None:
        """The distance between voxels along x, y and z, if it is known."""
        if self.affine is None:
            return self.stated_voxel_mm
        return tuple(np.linalg.norm(self.affine[:3, :3], axis=0).tolist())

    @property
    def center_mm(self) -> Array | None:
        """The middle of the grid in RAS millimeters, if it is known."""
        if self.affine is None:
            return None
        return np.asarray(self.affine[:3] @ [*(np.subtract(self.grid, 1) / 2), 1])

    @property
    def position(self) -> str:
        """The voxels' size and the grid's place in words."""
        if self.voxel_mm is None:
            return "not stated"
        sizes = ("∞" if mm > UNLOCALIZED_MM / 2 else f"{mm:.3g}" for mm in self.voxel_mm)
        voxels = f"voxels of {' × '.join(sizes)} mm"
        if self.center_mm is None:
            return f"{voxels} at a place that is not stated"
        return f"{voxels} around {place_in_words(self.center_mm.tolist())}"

    @property
    def excited(self) -> Array:
        """(x, y, z): whether a voxel's center lies in the excited box. Without a box, all do."""
        if self.voi is None or self.affine is None:
            return np.ones(self.grid, bool)
        to_box = np.linalg.solve(self.voi, self.affine)
        places = np.moveaxis(np.indices(self.grid), 0, -1) @ to_box[:3, :3].T + to_box[:3, 3]
        return np.asarray((np.abs(places) < 0.501).all(axis=-1))

    @property
    def water(self) -> "Scan | None":
        """The water reference that the file holds beside this scan."""
        if self.water_fids is None:
            return None
        return attrs.evolve(
            self, fids=self.water_fids, water_fids=None, water_suppressed=False, notes=()
        )

    def with_note(self, note: str) -> "Scan":
        """A copy with one more note."""
        return attrs.evolve(self, notes=(*self.notes, note))

    def description(self) -> dict[str, str]:
        """The protocol, the grid and its position in words, by their headings."""
        sequence = {"press": ", PRESS", "steam": ", STEAM", "slaser": ", semi-LASER", None: ""}
        grid = " × ".join(map(str, self.grid))
        if not (excited := self.excited).all():
            grid += f", of which {excited.sum():,} voxels lie in the excited box"
        protocol = f"{self.protocol}{sequence[self.sequence]}"
        return {"Protocol": protocol, "Grid": grid, "Position": self.position}

    @property
    def grid(self) -> tuple[int, int, int]:
        """The number of voxels along x, y and z."""
        x, y, z = self.fids.shape[:3]
        return x, y, z

    @property
    def points(self) -> int:
        """The length of each signal."""
        return int(self.fids.shape[3])

    @property
    def protocol(self) -> Protocol:
        """The nucleus, frequency and echo time."""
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
