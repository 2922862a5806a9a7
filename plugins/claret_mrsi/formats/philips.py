"""Philips SDAT with its SPAR header."""

import re
from collections.abc import Mapping
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.formats.headers import localization
from claret_mrsi.formats.repeats import average_repeats, refuse_editing_by_name
from claret_mrsi.scan import Scan

_AXES = ("lr", "ap", "cc")
_PLANES = {
    "tra": [[-1, 0, 0], [0, -1, 0], [0, 0, 1]],
    "cor": [[-1, 0, 0], [0, 0, -1], [0, -1, 0]],
    "sag": [[0, 0, 1], [-1, 0, 0], [0, -1, 0]],
}
"""As columns, where a grid's x, y and z point in RAS before angulation: as images are shown."""


@attrs.frozen
class PhilipsSdat(ScanFormat):
    """Either file of the pair may be named."""

    title = "Philips SDAT"
    suffixes = (".sdat", ".spar")

    def read(self, path: Path) -> Scan:
        spar = _partner(path, ".spar")
        lines = re.findall(r"(?m)^(\w+)[ \t]*:(.*)$", spar.read_text("latin-1"))
        header = {key.lower(): value.strip().strip('"') for key, value in lines}
        try:
            return _scan(path, header)
        except KeyError as error:
            raise InputError(f"{spar}: the header has no {error}") from None


def _scan(path: Path, header: Mapping[str, str]) -> Scan:
    rows = int(header["rows"])
    is_grid = header.get("phase_encoding_enable") == "yes" and rows > 1
    if rows > 1 and not is_grid:
        refuse_editing_by_name(path, header.get("scan_id"))
    fids = _signals(_partner(path, ".sdat"), header, is_grid)
    dwell_s = 1 / float(header["sample_frequency"])
    acquisition = dwell_s, float(header["synthesizer_frequency"]) / 1e6, header["nucleus"]
    voi = _voxel_affine(header) if header.get("volume_selection_enable") == "yes" else None
    if is_grid:
        nx, ny = (int(header.get(f"dim{n}_pnts") or 1) for n in (2, 3))
        if len(fids) % (nx * ny) or nx * ny == 1:
            raise InputError(f"{path}: its {rows} rows do not fill a grid of {nx} × {ny}")
        fids = fids.reshape(-1, ny, nx, fids.shape[1]).transpose(2, 1, 0, 3)
        notes = ["The orientation of SDAT grids is unverified: check it against the scanner."]
    else:
        fids = average_repeats(path, fids, *acquisition).reshape(1, 1, 1, -1)
        notes = [f"{rows} repeats were averaged."] if rows > 1 else []
    return Scan(
        fids,
        *acquisition,
        echo_time_ms=float(header["echo_time"]),
        affine=_grid_affine(header, fids.shape[:3]) if is_grid else voi,
        repetition_time_ms=float(header["repetition_time"]),
        notes=tuple(notes),
        voi=voi,
        water_suppressed=False if header.get("mix_number") == "2" else None,
        sequence=localization(header.get("scan_id")),
    )


def _signals(sdat: Path, header: Mapping[str, str], is_grid: bool) -> Array:
    """(row, time). In a grid, `rows` may count one slice or all of them."""
    points, rows = int(header["samples"]), int(header["rows"])
    if is_grid and rows == int(header.get("dim2_pnts") or 1) * int(header.get("dim3_pnts") or 1):
        rows *= max(
            int(header.get(key) or 1) for key in ("dim4_pnts", "nr_of_slices_for_multislice")
        )
    if (size := sdat.stat().st_size) != 8 * points * rows:
        raise InputError(
            f"{sdat}: it has {size:,} bytes, but its header needs {8 * points * rows:,}"
        )
    return _vax_floats(sdat.read_bytes()).view(np.complex64).conj().reshape(rows, points)


def _partner(path: Path, suffix: str) -> Path:
    for other in path.parent.iterdir():
        if other.stem == path.stem and other.suffix.lower() == suffix:
            return other
    raise InputError(f"{path}: {path.stem}{suffix.upper()} must stand beside it")


def _vax_floats(data: bytes) -> Array:
    """VAX F floats are IEEE floats with their halves swapped and an exponent larger by 2."""
    words = np.frombuffer(data, "<u4")
    bits = (words << 16) | (words >> 16)
    return np.where(bits & 0x7F800000, bits.view(np.float32) / 4, np.float32(0))


def _placed(header: Mapping[str, str], center: str, angle: str, steps: Array) -> Array:
    """An affine from Philips's LPS offsets and angles, whose keys have these patterns."""
    from scipy.spatial.transform import Rotation

    to_ras = np.array([-1, -1, 1])
    angles = to_ras * [float(header[angle.format(axis)]) for axis in _AXES]
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("XYZ", angles, degrees=True).as_matrix() @ steps
    affine[:3, 3] = to_ras * [float(header[center.format(axis)]) for axis in _AXES]
    return affine


def _voxel_affine(header: Mapping[str, str]) -> Array:
    sizes = np.diag([float(header[f"{axis}_size"]) for axis in _AXES])
    return _placed(header, "{}_off_center", "{}_angulation", sizes)


def _grid_affine(header: Mapping[str, str], grid: tuple[int, ...]) -> Array:
    pitch = float(header["phase_encoding_fov"]) / grid[0]
    distance = float(header.get("slice_distance") or 0) if grid[2] > 1 else 0
    sizes = [pitch, pitch, distance or float(header["slice_thickness"]) / grid[2]]
    plane = _PLANES.get(header.get("phase_encoding_direction", "")[:3].lower(), _PLANES["tra"])
    affine = _placed(header, "si_{}_off_center", "si_{}_off_angulation", np.multiply(plane, sizes))
    affine[:3, 3] -= affine[:3, :3] @ (np.subtract(grid, 1) / 2)
    return affine
