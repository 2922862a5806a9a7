"""Siemens RDA: a text header, then double-precision signals with x running fastest."""

import re
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.formats.headers import affine_from_lps, localization
from claret_mrsi.scan import Scan

_XYZ, _SIDES = ("[0]", "[1]", "[2]"), ("Sag", "Cor", "Tra")


def siemens_voi(
    center: Sequence[float], normal: Sequence[float], rotation: float, sizes: Sequence[float]
) -> Array:
    """The excited box. `sizes` are along readout, phase and normal; `rotation` is in radians.

    Before the rotation, the phase axis is the one that Siemens takes for the nearest main plane.
    """
    x, y, z = normal
    phase = np.array([(0, z, -y), (y, -x, 0), (-y, x, 0)][int(np.argmax(np.abs([z, y, x])))], float)
    phase /= np.linalg.norm(phase) or 1
    phase = np.cos(rotation) * phase - np.sin(rotation) * np.cross(normal, phase)
    axes = np.array([np.cross(normal, phase), phase, normal])
    return affine_from_lps(axes * np.reshape(sizes, (3, 1)), center)


@attrs.frozen
class SiemensRda(ScanFormat):
    """Needs only the fields that describe the signals, so anonymized files read alike."""

    title = "Siemens RDA"
    suffixes = (".rda",)

    def read(self, path: Path) -> Scan:
        text, _, body = path.read_bytes().partition(b">>> End of header <<<")
        header = _Header(
            dict(re.findall(r"(?m)^([^:\r\n]+):[ \t]*(.*?)\s*?$", text.decode("latin-1")))
        )
        grid = [int(header.number(f"CSIMatrixSize{axis}") or 1) for axis in _XYZ]
        points = int(header.number("VectorSize") or 0)
        body = body[2:] if body.startswith(b"\r\n") else body[1:]
        if not points or len(body) < (needed := 16 * points * int(np.prod(grid))):
            raise InputError(f"{path}: the file is cut short, or is no Siemens RDA file")
        if len(body) >= needed + 16 * points:
            raise InputError(f"{path}: it holds more signals than its grid of {grid} has voxels")
        fids = np.frombuffer(body[:needed], "<c16").reshape(*grid[::-1], points)
        return Scan(
            fids.transpose(2, 1, 0, 3),
            dwell_s=(header.number("DwellTime") or np.nan) / 1e6,
            frequency_mhz=header.number("MRFrequency") or np.nan,
            nucleus=header.fields.get("Nucleus") or "1H",
            echo_time_ms=header.number("TE"),
            affine=header.affine(grid),
            repetition_time_ms=header.number("TR"),
            voi=header.voi(),
            sequence=localization(header.fields.get("SequenceName")),
            mixing_time_ms=header.number("TM") or None,
        )


@attrs.frozen
class _Header:
    fields: dict[str, str]

    def number(self, key: str) -> float | None:
        """Some consoles write decimal commas."""
        return float(text.replace(",", ".")) if (text := self.fields.get(key)) else None

    def vector(self, key: str, endings: Sequence[str] = _XYZ) -> list[float] | None:
        found = [value for end in endings if (value := self.number(key + end)) is not None]
        return found if len(found) == len(endings) else None

    def affine(self, grid: list[int]) -> Array | None:
        """A grid's position is the outer corner of its first voxel, midway through that slice."""
        across, down = self.vector("RowVector"), self.vector("ColumnVector")
        position = self.vector("PositionVector")
        pitch = self.vector("PixelSpacing", ("Col", "Row"))
        # In a 3D grid, SliceThickness may be that of the whole slab.
        partition = self.number("PixelSpacing3D") if grid[2] > 1 else None
        thickness = partition or self.number("SliceThickness")
        if not (across and down and position and pitch and thickness):
            return None
        steps = np.array([across, down, np.cross(across, down)]) * np.c_[[*pitch, thickness]]
        if max(grid) == 1:
            return affine_from_lps(steps, self.vector("VOIPosition", _SIDES) or position)
        return affine_from_lps(steps, position + (steps[0] + steps[1]) / 2)

    def voi(self) -> Array | None:
        center, normal = self.vector("VOIPosition", _SIDES), self.vector("VOINormal", _SIDES)
        sizes = self.vector("VOI", ("ReadoutFOV", "PhaseFOV", "Thickness"))
        if not (center and normal and sizes):
            return None
        return siemens_voi(center, normal, self.number("VOIRotationInPlane") or 0, sizes)
