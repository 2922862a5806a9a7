"""The formats that spec2nii reads: Siemens RDA and DICOM, classic Philips DICOM, jMRUI text."""

import re
import warnings
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret import InputError
from claret.errors import import_extra
from claret_mrsi.formats.nifti_mrs import scan_from
from claret_mrsi.scan import Scan

_JMRUI_NUCLEI = {2: "31P", 3: "13C", 4: "19F", 5: "23NA"}


def _converter(module: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # nibabel calls its DICOM readers experimental
        return import_extra(f"spec2nii.{module}", "spec2nii")


def _scan(path: Path, converted: Any, format: str) -> Scan:
    made = converted[0][0]
    fields, affine = made.hdr_ext.to_dict(), made.getAffine("voxel", "world")
    return scan_from(path, made.image[:], float(made.dwelltime), affine, fields, format)


def read_rda(path: Path) -> Scan:
    header, _, signals = path.read_bytes().partition(b">>> End of header <<<")
    found = re.findall(rb"(?m)^(VectorSize|CSIMatrixSize\[\d\]|PixelSpacing3D): *([\d.,]+)", header)
    numbers = {key: float(value.replace(b",", b".")) for key, value in found}
    thickness = numbers.pop(b"PixelSpacing3D", 0)
    if not numbers or len(signals) < 16 * np.prod(list(numbers.values())):
        raise InputError(f"{path}: the file is cut short, or is no Siemens RDA file")
    scan = _scan(path, _converter("Siemens.rda").convert_rda(path, "scan", False), "Siemens RDA")
    if scan.grid[2] > 1 and thickness and scan.affine is not None:
        # spec2nii steps by SliceThickness, which in a 3D grid may be that of the whole slab.
        stretch = thickness / np.linalg.norm(scan.affine[:3, 2])
        return attrs.evolve(scan, affine=scan.affine * [1, 1, stretch, 1])
    return scan


def read_siemens_dicom(path: Path) -> Scan:
    converter = _converter("Siemens.dicomfunctions")
    return _scan(path, converter.multi_file_dicom([path], "scan", None, False), "Siemens DICOM")


def read_classic_philips_dicom(path: Path) -> Scan:
    converter = _converter("Philips.philips_dcm")
    return _scan(path, converter.multi_file_dicom([path], "scan", None, False), "Philips DICOM")


def read_jmrui(path: Path) -> Scan:
    """The format has no grid, so several signals become a row of voxels."""
    signals, header = _converter("jmrui").readjMRUItxt(path)
    shape = int(header["PointsInDataset"]), int(header.get("DatasetsInFile", 1))
    if signals.size != shape[0] * shape[1]:
        raise InputError(f"{path}: it has {signals.size} points, but its header claims {shape}")
    frequency = float(header.get("TransmitterFrequency") or np.nan)
    return Scan(
        signals.reshape(shape).T[:, None, None],
        dwell_s=float(header.get("SamplingInterval") or np.nan) / 1000,
        frequency_mhz=frequency / 1e6 if frequency > 1e5 else frequency,
        nucleus=_JMRUI_NUCLEI.get(header.get("TypeOfNucleus"), "1H"),
        format="jMRUI text",
    )
