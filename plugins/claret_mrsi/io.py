"""Reads a scan of any format, and checks it."""

import re
from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import reading
from claret.runtime import parallel_runs
from claret_mrsi.formats.converters import read_jmrui, read_rda
from claret_mrsi.formats.lcmodel import read_raw
from claret_mrsi.formats.nifti_mrs import read_nifti_mrs
from claret_mrsi.formats.philips import read_sdat
from claret_mrsi.scan import Scan

FEWEST_POINTS, MOST_POINTS = 32, 65_536


def _read_dicom(path: Path) -> Scan:
    from claret_mrsi.formats.dicom import read_dicom  # pydicom is slow to import

    return read_dicom(path)


_FORMATS: dict[str, tuple[str, Callable[[Path], Scan]]] = {
    ".nii.gz": ("NIfTI-MRS", read_nifti_mrs),
    ".nii": ("NIfTI-MRS", read_nifti_mrs),
    ".dcm": ("DICOM", _read_dicom),
    ".ima": ("DICOM", _read_dicom),
    ".rda": ("Siemens RDA", read_rda),
    ".sdat": ("Philips SDAT", read_sdat),
    ".spar": ("Philips SDAT", read_sdat),
    ".raw": ("LCModel RAW", read_raw),
    ".h2o": ("LCModel RAW", read_raw),
    ".txt": ("jMRUI text", read_jmrui),
}
SCAN_SUFFIXES = tuple(_FORMATS)


def scan_format(path: Path) -> str | None:
    """The ending of the file's format. DICOM and jMRUI text are known by their first bytes."""
    ending = next((end for end in SCAN_SUFFIXES if path.name.lower().endswith(end)), None)
    if ending not in (None, ".txt"):
        return ending
    with path.open("rb") as file:
        start = file.read(132)
    return ".dcm" if start[128:] == b"DICM" else ending if b"jMRUI" in start else None


def read_scan(
    path: Path | str, dwell_s: float | None = None, frequency_mhz: float | None = None
) -> Scan:
    """Read a scan, with its coils combined and its repeats averaged.

    `dwell_s` and `frequency_mhz` supply or replace the file's values. Voxels that hold NaN or
    infinity become empty, that is, zero.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name one scan in it")
    with reading(path, "a scan"):
        ending = scan_format(path)
    if ending is None:
        raise InputError(
            f"{path}: this is no kind of scan that CLARET knows. It reads NIfTI-MRS, DICOM, "
            "Siemens RDA, Philips SDAT/SPAR, jMRUI text and LCModel RAW"
        )
    name, read = _FORMATS[ending]
    with reading(path, name):
        scan = read(path)
    return _checked(
        path,
        attrs.evolve(
            scan,
            dwell_s=scan.dwell_s if dwell_s is None else dwell_s,
            frequency_mhz=scan.frequency_mhz if frequency_mhz is None else frequency_mhz,
        ),
    )


def _checked(path: Path, scan: Scan) -> Scan:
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
    (fids, broken), affine, notes = _finite(scan.fids), scan.affine, scan.notes
    if broken:
        notes += (f"Voxels that hold NaN or infinity, and count as empty: {broken:,}.",)
    if affine is not None and not (np.isfinite(affine).all() and np.linalg.det(affine)):
        affine = None
    return attrs.evolve(scan, fids=fids, nucleus=nucleus, affine=affine, notes=notes)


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
