"""NIfTI, TIFF and PNG images with their geometry."""

import math
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from isal import igzip

from claret.base.data import Array
from claret.errors import InputError, reading
from claret.io.images.tiff import open_tiff

MOST_VALUES = 2**32
_PIECE_BYTES = 2**20
_DEFLATE_LIMIT = 1032
"""No gzip stream unpacks to more than this many times its size."""


@attrs.frozen(eq=False)
class Image:
    """Values in the file's axis order: (x, y, z, …) for NIfTI, (…, y, x) otherwise."""

    values: Array
    affine: Array | None = None
    """From voxel indices to RAS millimeters, where the file places the image."""

    @property
    def spacing(self) -> tuple[float, ...]:
        """The voxel size along up to three leading axes; 1 without an affine."""
        sizes = np.ones(3) if self.affine is None else np.linalg.norm(self.affine[:3, :3], axis=0)
        return tuple(sizes[: self.values.ndim].tolist())


def check_size(path: Path, shape: tuple[int, ...]) -> None:
    """Refuse a header that claims more than the limit, before any memory is taken."""
    if math.prod(shape) > MOST_VALUES:
        raise InputError(f"{path}: its shape {shape} is past the limit of {MOST_VALUES:,} values")


def read_nifti(path: Path) -> tuple[Array, Any]:
    """The values and nibabel's image, for its header."""
    import nibabel

    with reading(path, "NIfTI"):
        image: Any = nibabel.load(path, mmap=False)
        check_size(path, image.shape)
        room = path.stat().st_size * (_DEFLATE_LIMIT if path.suffix.lower() == ".gz" else 1)
        if math.prod(image.shape) * image.get_data_dtype().itemsize > room:
            raise InputError(f"{path}: the file is cut short; its header claims {image.shape}")
        return _voxels(image.dataobj), image


def _voxels(stored: Any) -> Array:
    """Read in place and to the end: nibabel holds a second copy, and skips gzip's checksum."""
    from nibabel.openers import ImageOpener
    from nibabel.volumeutils import apply_read_scaling

    values = np.empty(stored.shape, stored.dtype, order="F")
    content = values.T.reshape(-1).view(np.uint8)
    opener: Any = igzip.open if stored.file_like.lower().endswith(".gz") else ImageOpener
    with opener(stored.file_like) as file:
        file.seek(stored.offset)
        for piece in np.split(content, range(_PIECE_BYTES, len(content), _PIECE_BYTES)):
            if file.readinto(piece.data) != len(piece):
                raise EOFError("the file is cut short")
        file.read(1)
    return np.asarray(apply_read_scaling(values, stored.slope, stored.inter))


def affine_mm(image: Any) -> Array:
    """The affine of nibabel's image in millimeters, whatever unit its header states."""
    to_mm = {1: 1000.0, 3: 0.001}.get(int(image.header["xyzt_units"]) % 8, 1.0)
    return np.asarray(np.diag([to_mm, to_mm, to_mm, 1]) @ image.affine)


def read_image(path: Path | str) -> Image:
    """Read NIfTI, TIFF or what Pillow reads. Colors stay, as the last axis."""
    path = Path(path)
    if _is_nifti(path):
        values, image = read_nifti(path)
        return Image(values, affine_mm(image))
    if _is_tiff(path):
        with open_tiff(path) as file:
            check_size(path, file.series[0].shape)
            return Image(file.asarray())
    import PIL.Image

    with reading(path, "an image"), PIL.Image.open(path) as picture:
        return Image(np.array(picture))


def write_image(image: Image, path: Path) -> None:
    """Write NIfTI, TIFF or PNG by the path's ending."""
    values = image.values.astype(np.uint8) if image.values.dtype == bool else image.values
    if _is_nifti(path):
        import nibabel

        nifti = nibabel.Nifti1Image(values, image.affine, dtype=values.dtype)
        nifti.header.set_xyzt_units("mm", "sec")
        if image.affine is not None:
            nifti.set_qform(image.affine, code="scanner")
            nifti.set_sform(image.affine, code="scanner")
        write_nifti(nifti, path)
    elif _is_tiff(path):
        import tifffile

        options: Any = {"compression": "zlib", "compressionargs": {"level": 1}}
        tifffile.imwrite(path, values, photometric="minisblack", **options)
    elif path.suffix.lower() == ".png" and values.ndim == 2 and values.dtype in ("u1", "u2"):
        import PIL.Image

        PIL.Image.fromarray(values).save(path)
    else:
        raise InputError(f"{path.name}: this image can be written as .nii, .nii.gz or .tif")


def write_nifti(image: Any, path: Path) -> None:
    """Write nibabel's image. ISA-L packs a ``.gz`` ten times as fast as zlib, and as small."""
    if path.suffix.lower() != ".gz":
        image.to_filename(path)
        return
    with path.open("wb") as file, igzip.IGzipFile("", "wb", 1, file, mtime=0) as packed:
        image.to_stream(packed)


def _is_nifti(path: Path) -> bool:
    return path.name.lower().endswith((".nii", ".nii.gz"))


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")
