"""Reads a scan of any format, and checks it."""

import re
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError, installed
from claret.errors import listed, reading
from claret.runtime import parallel_runs
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.formats.unsupported import conversion_advice
from claret_mrsi.scan import Scan

FEWEST_POINTS, MOST_POINTS = 32, 65_536
SAME_ECHO_MS = 0.5


def scan_formats() -> list[ScanFormat]:
    """The registered formats, CLARET's own first."""
    return [cls() for cls in installed().working("scan-format").values()]


def scan_format(path: Path, formats: list[ScanFormat] | None = None) -> ScanFormat | None:
    """The first format that recognizes a file or folder."""
    return next((each for each in formats or scan_formats() if each.recognizes(path)), None)


def read_scan(
    path: Path | str,
    dwell_s: float | None = None,
    frequency_mhz: float | None = None,
    echo_time_ms: float | None = None,
) -> Scan:
    """Read a scan, with its coils combined and its repeats averaged.

    Args:
        path: A file of a registered format, or a folder with the files of one DICOM series.
        dwell_s: Supplies or replaces the file's dwell time.
        frequency_mhz: Supplies or replaces the file's spectrometer frequency.
        echo_time_ms: Chooses one of several echoes. Otherwise it supplies or replaces the file's.

    Returns:
        The scan. Voxels that hold NaN or infinity are empty, that is, zero.

    Raises:
        InputError: The file cannot be read right. The message names the cause.
    """
    path = Path(path)
    with reading(path, "a scan"):
        if (format := scan_format(path)) is None:
            raise InputError(f"{path}: {conversion_advice(path) or _why_unknown(path)}")
    with reading(path, format.title):
        found = format.read(path)
    scan = _one_echo(path, [found] if isinstance(found, Scan) else list(found), echo_time_ms)
    scan = attrs.evolve(scan, format=format.title)
    return checked_scan(path, scan, dwell_s, frequency_mhz, echo_time_ms)


def _why_unknown(path: Path) -> str:
    if path.is_dir():
        return "this folder does not hold exactly one DICOM series of spectra. Name one scan in it"
    titles = listed(each.title for each in scan_formats())
    return f"this is no kind of scan that CLARET knows. It reads {titles}"


def _one_echo(path: Path, scans: list[Scan], wanted_ms: float | None) -> Scan:
    if len(scans) == 1:
        return scans[0]
    for scan in scans:
        if wanted_ms and abs((scan.echo_time_ms or 0) - wanted_ms) < SAME_ECHO_MS:
            return scan
    raise InputError(
        f"{path}: it holds {len(scans)} echoes ({listed(scan.protocol.echo for scan in scans)}), "
        "which cannot be averaged. Choose one with --echo-time. For training, convert it that way"
    )


def checked_scan(
    path: Path,
    scan: Scan,
    dwell_s: float | None,
    frequency_mhz: float | None,
    echo_time_ms: float | None = None,
) -> Scan:
    """What a format read, with the user's values in place of its own, and nothing impossible."""
    given = {"dwell_s": dwell_s, "frequency_mhz": frequency_mhz, "echo_time_ms": echo_time_ms}
    changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    scan = attrs.evolve(scan, **changes)
    faults = [
        f"the {what} is {'not stated' if np.isnan(value) else f'{value:g} {unit}, which cannot be'}"
        f". Give it in {unit} with {option}"
        for what, value, low, high, unit, option in (
            ("dwell time", scan.dwell_s, 1e-6, 0.02, "seconds", "--dwell"),
            ("spectrometer frequency", scan.frequency_mhz, 1, 1500, "MHz", "--frequency"),
        )
        if not low <= value <= high
    ]
    if faults:
        raise InputError(f"{path}: {'; '.join(faults)}. For training, convert the scan that way")
    if not FEWEST_POINTS <= scan.points <= MOST_POINTS:
        raise InputError(
            f"{path}: a signal must have {FEWEST_POINTS} to {MOST_POINTS:,} points, "
            f"not {scan.points:,}"
        )
    nucleus = re.sub(r"^([A-Z]+)(\d+)$", r"\2\1", scan.nucleus.strip().upper())
    if not re.fullmatch(r"\d{1,3}[A-Z]{1,2}", nucleus):
        raise InputError(f"{path}: the header names no nucleus such as 1H")
    fids, broken = _finite(scan.fids)
    echo = scan.echo_time_ms
    scan = attrs.evolve(
        scan,
        fids=fids,
        nucleus=nucleus,
        echo_time_ms=echo if echo is not None and 0 <= echo < np.inf else None,
        affine=_invertible(scan.affine),
        voi=_invertible(scan.voi),
        water_fids=None if scan.water_fids is None else _finite(scan.water_fids)[0],
    )
    if broken:
        scan = scan.with_note(f"Voxels that hold NaN or infinity, and count as empty: {broken:,}.")
    if not scan.excited.any():
        note = "The header's excited box misses the grid, and was ignored."
        scan = attrs.evolve(scan.with_note(note) if max(scan.grid) > 1 else scan, voi=None)
    return scan


def _invertible(affine: Array | None) -> Array | None:
    usable = affine is not None and np.isfinite(affine).all() and np.linalg.det(affine)
    return affine if usable else None


def _finite(stored: Array) -> tuple[Array, int]:
    """Each voxel's signal in one piece of memory, and how many were set to zero."""
    fids = np.empty(stored.shape, np.complex64)

    def copy(rows: slice) -> int:
        part = fids[:, rows]
        part[:] = stored[:, rows]
        part[broken := ~np.isfinite(part).all(axis=-1)] = 0
        return int(broken.sum())

    counts = parallel_runs(copy, stored.shape[1], 2**18 // max(stored[:, :1].size, 1))
    return fids, sum(counts)
