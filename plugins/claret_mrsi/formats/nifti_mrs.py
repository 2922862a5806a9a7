"""NIfTI-MRS (Clarke et al., Magn Reson Med 88, 2022), in NIfTI-1 and NIfTI-2 files."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret.io import read_nifti, staged, write_nifti
from claret_mrsi.formats.contract import ScanFormat
from claret_mrsi.formats.headers import localization
from claret_mrsi.formats.repeats import EDITED, average_repeats
from claret_mrsi.processing.coils import combine_coils
from claret_mrsi.scan import UNLOCALIZED_MM, WATER_PPM, Scan

_EXTENSION_CODE = 44
_SCANNER_CODES = (1, 2)
"""The codes of a qform or sform that leads to the scanner's coordinates, and not a template's."""
_DEFAULT_TAGS = ("DIM_COIL", "DIM_DYN", "DIM_INDIRECT_0")
_REPEATS = ("DIM_DYN", "DIM_MEAS", "DIM_PHASE_CYCLE")
_SEPARABLE = ("EchoTime", "WaterSuppressed")
"""A dimension along which these vary is split into scans and their water references."""
_SETTINGS = (
    "RepetitionTime", "InversionTime", "MixingTime", "AcquisitionStartTime", "ExcitationFlipAngle",
    "TxOffset", "RxOffset", "VOI", "Bval", "Bvalue", "b_value",
)  # fmt: skip
"""Signals that differ in one of these are different measurements."""


@attrs.frozen
class NiftiMrs(ScanFormat):
    """Repeats are averaged and coils combined."""

    title = "NIfTI-MRS"
    suffixes = (".nii.gz", ".nii")

    def holds_spectra(self, path: Path) -> bool:
        import nibabel

        image: Any = nibabel.load(path)
        return bool(image.get_data_dtype().kind == "c")

    def read(self, path: Path) -> list[Scan]:
        values, image = read_nifti(path)
        if not np.iscomplexobj(values) or values.ndim < 4:
            raise InputError(
                f"{path}: this is an image and no NIfTI-MRS, which holds complex signals"
            )
        header = image.header
        found = [each.content for each in header.extensions if each.get_code() == _EXTENSION_CODE]
        fields = json.loads(found[0].rstrip(b"\0")) if found else {}
        units = int(header["xyzt_units"])
        dwell_s = float(str(header["pixdim"][4])) * {16: 1e-3, 24: 1e-6}.get(units & 56, 1.0)
        to_mm = {1: 1000.0, 3: 0.001}.get(units % 8, 1.0)
        sizes = tuple((to_mm * np.abs(header["pixdim"][1:4])).tolist())
        forms = (
            get()
            for get, code in ((header.get_qform, "qform_code"), (header.get_sform, "sform_code"))
            if header[code] in _SCANNER_CODES
        )
        form = next(forms, None)
        placed = form is not None and min(sizes) < UNLOCALIZED_MM / 2
        affine = np.diag([to_mm, to_mm, to_mm, 1]) @ form if placed else None
        stated = sizes if 0 < min(sizes) < UNLOCALIZED_MM / 2 else None
        scans = scans_from(path, values, dwell_s, affine, fields)
        return [attrs.evolve(scan, stated_voxel_mm=stated) for scan in scans]


def scans_from(
    path: Path, values: Array, dwell_s: float, affine: Array | None, fields: Mapping[str, Any]
) -> list[Scan]:
    """A scan for each echo time, from the parts of a NIfTI-MRS file."""
    if any(fields.get("kSpace") or ()):
        raise InputError(f"{path}: the data are in k-space. Reconstruct them first")
    scans = [_scan(path, *part, dwell_s, affine) for part in _split(path, values, fields, 4)]
    water = {scan.echo_time_ms: scan.fids for scan in scans if scan.water_suppressed is False}
    suppressed = [scan for scan in scans if scan.water_suppressed is not False]
    return [attrs.evolve(s, water_fids=water.get(s.echo_time_ms)) for s in suppressed] or scans


def _dimension_header(fields: Mapping[str, Any], axis: int, size: int) -> dict[str, list[Any]]:
    """Each key's value at each index. The standard has lists, increments and described values."""
    found = {}
    for key, entry in (fields.get(f"dim_{axis + 1}_header") or {}).items():
        each = entry.get("Value", entry) if isinstance(entry, dict) else entry
        if isinstance(each, dict):
            each = [each["start"] + index * each["increment"] for index in range(size)]
        found[key] = each if isinstance(each, list) else [each] * size
    return found


def _split(
    path: Path, values: Array, fields: Mapping[str, Any], axis: int
) -> Iterator[tuple[Array, Mapping[str, Any]]]:
    """Parts that hold only repeats and coils from `axis` on, each with the fields that apply."""
    if axis > 6:
        yield values, fields
        return
    values = values if axis < values.ndim else values[..., None]
    size, tag = values.shape[axis], fields.get(f"dim_{axis + 1}", _DEFAULT_TAGS[axis - 4])
    header = _dimension_header(fields, axis, size)
    varying = [key for key, each in header.items() if any(one != each[0] for one in each)]
    if size > 1 and (tag == "DIM_EDIT" or "EditCondition" in varying):
        raise InputError(f"{path}: {EDITED} (dimension {axis + 1}, {tag})")
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index in range(size):
        groups.setdefault(tuple(header[k][index] for k in _SEPARABLE if k in header), []).append(
            index
        )
    settings = [key for key in varying if key in _SETTINGS]
    if settings or (len(groups) < size and tag not in (*_REPEATS, "DIM_COIL")):
        raise InputError(
            f"{path}: dimension {axis + 1} ({', '.join(settings) or tag}) holds {size} different "
            "measurements, which cannot be averaged. Split the file, for example with "
            "'mrs_tools split'"
        )
    for indices in groups.values():
        own = {key: each[indices[0]] for key, each in header.items()}
        part = values if len(groups) == 1 else values.take(indices, axis)
        yield from _split(path, part, {**fields, **own}, axis + 1)


def _scan(
    path: Path, values: Array, fields: Mapping[str, Any], dwell_s: float, affine: Array | None
) -> Scan:
    """Of the `fields`, only those named here are kept."""
    frequency_mhz = float(np.ravel(fields.get("SpectrometerFrequency") or np.nan)[0])
    nucleus = str(np.ravel(fields.get("ResonantNucleus") or "1H")[0])
    notes = []
    for axis, default in enumerate(_DEFAULT_TAGS, 4):
        if (size := values.shape[axis]) > 1 and fields.get(
            f"dim_{axis + 1}", default
        ) != "DIM_COIL":
            repeats = np.moveaxis(values, (axis, 3), (0, -1))
            mean = average_repeats(path, repeats, dwell_s, frequency_mhz, nucleus)
            values = np.moveaxis(mean[None], (0, -1), (axis, 3))
            notes.append(f"{size} repeats were averaged.")
    values = values.reshape(*values.shape[:4], -1)
    fids = values[..., 0]
    if (coils := values.shape[4]) > 1:
        fids = combine_coils(values)
        notes.append(f"{coils} coils were combined.")
    usual = WATER_PPM if nucleus == "1H" else 0.0
    stated = fields.get("SpecFreqChemShift")
    center = (usual if stated is None else stated) + (fields.get("RxOffset") or 0)
    if center != usual:
        turns = (usual - center) * frequency_mhz * dwell_s * np.arange(fids.shape[3])
        fids = fids * np.exp(2j * np.pi * turns).astype(np.complex64)
        notes.append(f"The center was moved from {center:g} to {usual:g} ppm.")
    echo, repetition, mixing = (
        None if fields.get(key) is None else round(1000 * float(fields[key]), 6)
        for key in ("EchoTime", "RepetitionTime", "MixingTime")
    )
    return Scan(
        fids,
        dwell_s,
        frequency_mhz,
        nucleus,
        echo,
        affine,
        repetition,
        notes=tuple(notes),
        voi=np.array(fields["VOI"], float) if np.shape(fields.get("VOI") or ()) == (4, 4) else None,
        water_suppressed=fields.get("WaterSuppressed"),
        sequence=localization(fields.get("SequenceName"), fields.get("ProtocolName")),
        mixing_time_ms=mixing or None,
    )


def write_scan(scan: Scan, path: Path | str, force: bool = True) -> None:
    """Write NIfTI-MRS, whole or not at all.

    Args:
        scan: What to write. Its water reference is a scan of its own, `Scan.water`.
        path: A name that ends in ``.nii.gz`` or ``.nii``.
        force: Whether to replace an existing file.
    """
    import nibabel

    if not str(path).lower().endswith((".nii", ".nii.gz")):
        raise InputError(f"{path}: the name of a NIfTI-MRS file must end in .nii.gz or .nii")
    sizes = scan.voxel_mm or (UNLOCALIZED_MM,) * 3
    affine = np.diag([*sizes, 1]) if scan.affine is None else scan.affine
    image: Any = nibabel.Nifti2Image(scan.fids.astype(np.complex64, copy=False), affine)
    image.set_qform(affine, code=int(scan.affine is not None))
    image.set_sform(affine, code=int(scan.affine is not None))
    image.header["pixdim"][4] = scan.dwell_s
    image.header["intent_name"] = b"mrs_v0_9"
    image.header.set_xyzt_units("mm", "sec")
    times = {
        "EchoTime": scan.echo_time_ms,
        "RepetitionTime": scan.repetition_time_ms,
        "MixingTime": scan.mixing_time_ms,
    }
    optional = {
        "VOI": None if scan.voi is None else scan.voi.tolist(),
        "WaterSuppressed": scan.water_suppressed,
        "SequenceName": scan.sequence,
    }
    fields = {
        "SpectrometerFrequency": [float(scan.frequency_mhz)],
        "ResonantNucleus": [scan.nucleus],
        "ConversionMethod": "CLARET",
        **{key: ms / 1000 for key, ms in times.items() if ms is not None},
        **{key: value for key, value in optional.items() if value is not None},
    }
    extension = nibabel.nifti1.Nifti1Extension(_EXTENSION_CODE, json.dumps(fields).encode())
    image.header.extensions.append(extension)
    with staged(path, force) as scratch:
        write_nifti(image, scratch)
