"""NIfTI-MRS (Clarke et al., Magn Reson Med 88, 2022), in NIfTI-1 and NIfTI-2 files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from claret import Array, InputError
from claret.io import affine_mm, read_nifti, staged, write_nifti
from claret_mrsi.processing.coils import combine_coils
from claret_mrsi.scan import WATER_PPM, Scan

_EXTENSION_CODE = 44
_NO_POSITION_MM = 10_000.0
"""The standard's voxel size for a scan that is not localized."""
_DEFAULT_TAGS = ("DIM_COIL", "DIM_DYN", "DIM_INDIRECT_0")
_REPEATS = ("DIM_DYN", "DIM_MEAS", "DIM_PHASE_CYCLE")


def read_nifti_mrs(path: Path) -> Scan:
    values, image = read_nifti(path)
    if not np.iscomplexobj(values) or values.ndim < 4:
        raise InputError(f"{path}: this is an image and no NIfTI-MRS, which holds complex signals")
    header = image.header
    found = [each.content for each in header.extensions if each.get_code() == _EXTENSION_CODE]
    fields = json.loads(found[0].rstrip(b"\0")) if found else {}
    units = int(header["xyzt_units"])
    dwell_s = float(str(header["pixdim"][4])) * {16: 1e-3, 24: 1e-6}.get(units & 56, 1.0)
    placed = header["qform_code"] or header["sform_code"]
    affine = affine_mm(image) if placed else None
    return scan_from(path, values, dwell_s, affine, fields, "NIfTI-MRS")


def scan_from(
    path: Path,
    values: Array,
    dwell_s: float,
    affine: Array | None,
    fields: Mapping[str, Any],
    format: str,
) -> Scan:
    """A scan from the parts of a NIfTI-MRS file. Only the `fields` named here are kept."""
    if any(fields.get("kSpace") or ()):
        raise InputError(f"{path}: the data are in k-space. Reconstruct them first")
    fids, notes = _combined(path, values, fields)
    frequency_mhz = float(np.ravel(fields.get("SpectrometerFrequency") or np.nan)[0])
    nucleus = str(np.ravel(fields.get("ResonantNucleus") or "1H")[0])
    usual = WATER_PPM if nucleus == "1H" else 0.0
    stated = fields.get("SpecFreqChemShift")
    center = (usual if stated is None else stated) + (fields.get("RxOffset") or 0)
    if center != usual:
        turns = (usual - center) * frequency_mhz * dwell_s * np.arange(fids.shape[3])
        fids = fids * np.exp(2j * np.pi * turns).astype(np.complex64)
        notes.append(f"The center was moved from {center:g} to {usual:g} ppm.")
    if affine is not None and np.abs(affine[:3, :3]).max() > _NO_POSITION_MM / 2:
        affine = None
    echo, repetition = (
        None if fields.get(key) is None else round(1000 * float(fields[key]), 6)
        for key in ("EchoTime", "RepetitionTime")
    )
    return Scan(fids, dwell_s, frequency_mhz, nucleus, echo, affine, repetition, format, (*notes,))


def _combined(path: Path, values: Array, fields: Mapping[str, Any]) -> tuple[Array, list[str]]:
    """Average the repeats, then combine the coils."""
    notes = []
    for axis in range(4, values.ndim):
        size, name = values.shape[axis], f"dim_{axis + 1}"
        tag = fields.get(name, _DEFAULT_TAGS[axis - 4])
        if size == 1 or tag == "DIM_COIL":
            continue
        varies = "EchoTime" in (fields.get(f"{name}_header") or ())
        if tag not in _REPEATS or varies:
            raise InputError(
                f"{path}: dimension {axis + 1} ({'echo times' if varies else tag}) holds {size} "
                "different measurements, which cannot be averaged. Split the file, for example "
                "with 'mrs_tools split'"
            )
        values = values.mean(axis, keepdims=True)
        notes.append(f"{size} repeats were averaged.")
    values = values.reshape(*values.shape[:4], -1)
    if (coils := values.shape[4]) == 1:
        return values[..., 0], notes
    return combine_coils(values), [*notes, f"{coils} coils were combined."]


def write_scan(scan: Scan, path: Path | str, force: bool = True) -> None:
    """Write NIfTI-MRS, whole or not at all."""
    import nibabel

    if not str(path).lower().endswith((".nii", ".nii.gz")):
        raise InputError(f"{path}: the name of a NIfTI-MRS file must end in .nii.gz or .nii")
    affine = np.diag([_NO_POSITION_MM] * 3 + [1]) if scan.affine is None else scan.affine
    image: Any = nibabel.Nifti2Image(scan.fids.astype(np.complex64, copy=False), affine)
    image.set_qform(affine, code=int(scan.affine is not None))
    image.set_sform(affine, code=int(scan.affine is not None))
    image.header["pixdim"][4] = scan.dwell_s
    image.header["intent_name"] = b"mrs_v0_9"
    image.header.set_xyzt_units("mm", "sec")
    times = {"EchoTime": scan.echo_time_ms, "RepetitionTime": scan.repetition_time_ms}
    fields = {
        "SpectrometerFrequency": [float(scan.frequency_mhz)],
        "ResonantNucleus": [scan.nucleus],
        "ConversionMethod": "CLARET",
        **{key: ms / 1000 for key, ms in times.items() if ms is not None},
    }
    extension = nibabel.nifti1.Nifti1Extension(_EXTENSION_CODE, json.dumps(fields).encode())
    image.header.extensions.append(extension)
    with staged(path, force) as scratch:
        write_nifti(image, scratch)
