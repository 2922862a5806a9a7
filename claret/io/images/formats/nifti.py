"""NIfTI, through nibabel. ISA-L does the gzip, several times as fast as zlib."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip

from claret.base.data import Array
from claret.errors import InputError, reading
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import DeferredArray, check_size
from claret.io.images.units import SECONDS

_DEFLATE_LIMIT = 1032
"""No gzip stream unpacks to more than this many times its size."""


class Nifti(ImageFormat):
    suffixes = written_suffixes = (".nii", ".nii.gz")

    def images(self, path: Path) -> dict[str, Image]:
        nifti = _header(path)
        header, source = nifti.header, DeferredArray(path, nifti.shape, _values)
        placed = bool(header["qform_code"] or header["sform_code"])
        image = Image(source, affine_mm(nifti), meta={"unplaced": not placed})
        unit, step = header.get_xyzt_units()[1], float(header["pixdim"][4])
        if unit == "unknown" and step == 1:  # what programs write when they know nothing
            return {"": image}
        return {"": image.with_times(np.arange(image.length("t")) * step * SECONDS.get(unit, 1))}

    def write(self, image: Image, path: Path) -> None:
        import nibabel

        values, calibrated = image.in_medical_order(), image.affine is not None or image.spacing
        affine = image.placement() if calibrated else None
        nifti = nibabel.Nifti1Image(values, affine, dtype=values.dtype)
        nifti.header.set_xyzt_units("mm", None if image.times_s is None else "sec")
        if affine is not None:
            nifti.set_qform(affine, code="scanner")
            nifti.set_sform(affine, code="scanner")
        if image.times_s is not None:
            nifti.header["pixdim"][4] = np.median(np.diff(image.times_s))
        write_nifti(nifti, path)


def read_nifti(path: Path) -> tuple[Array, Any]:
    """The values of the NIfTI file at `path`, and nibabel's image for its header and extensions."""
    with reading(path, "NIfTI"):
        return _values(path), _header(path)


def write_nifti(image: Any, path: Path) -> None:
    """Write nibabel's `image`, gzipped if `path` ends in ``.gz``."""
    if path.suffix.lower() != ".gz":
        image.to_filename(path)
        return
    with path.open("wb") as file, igzip.IGzipFile("", "wb", 1, file, mtime=0) as packed:
        image.to_stream(packed)


def affine_mm(image: Any) -> Array:
    """The 4 × 4 affine of nibabel's `image` in millimeters, whatever unit its header states."""
    to_mm = {1: 1000.0, 3: 0.001}.get(int(image.header["xyzt_units"]) % 8, 1.0)
    return np.asarray(np.diag([to_mm, to_mm, to_mm, 1]) @ image.affine)


def _header(path: Path) -> Any:
    import nibabel

    image: Any = nibabel.load(path, mmap=False)
    check_size(path, image.shape)
    room = path.stat().st_size * (_DEFLATE_LIMIT if path.suffix.lower() == ".gz" else 1)
    if math.prod(image.shape) * image.get_data_dtype().itemsize > room:
        raise InputError(f"{path}: the file is cut short; its header claims {image.shape}")
    return image


def _values(path: Path) -> Array:
    image = _header(path)
    if path.suffix.lower() != ".gz":
        return np.asarray(image.dataobj)
    with igzip.open(path) as file:
        values = np.asarray(image.from_stream(file).dataobj)
        file.read(1)  # gzip checks its checksum only at the end, where nibabel does not go
    return values
