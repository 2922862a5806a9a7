"""MetaImage, through SimpleITK."""

from pathlib import Path

import numpy as np

from claret.base.data import Array
from claret.errors import InputError, import_extra
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import DeferredArray

_LPS = np.diag([-1.0, -1, 1, 1])
"""From RAS to ITK's left, posterior, superior, and back."""


class MetaImage(ImageFormat):
    suffixes = (".mha", ".mhd")
    written_suffixes = (".mha",)

    def images(self, path: Path) -> dict[str, Image]:
        header = import_extra("SimpleITK", "formats").ImageFileReader()
        header.SetFileName(str(path))
        header.ReadImageInformation()
        dimensions, affine = header.GetDimension(), np.eye(4)
        steps = np.reshape(header.GetDirection(), (dimensions, -1)) * header.GetSpacing()
        n = min(dimensions, 3)
        affine[:n, :n], affine[:n, 3] = steps[:n, :n], header.GetOrigin()[:n]
        shape, axes = header.GetSize(), "xyzt?"[:dimensions]
        if (channels := header.GetNumberOfComponents()) > 1:
            shape, axes = (channels, *shape), "c" + axes
        image = Image(DeferredArray(path, shape, _values), _LPS @ affine, axes)
        step_s = header.GetSpacing()[3] if dimensions > 3 and header.GetSpacing()[3] != 1 else 0
        return {"": image.with_times(np.arange(image.length("t")) * step_s)}

    def write(self, image: Image, path: Path) -> None:
        itk, values = import_extra("SimpleITK", "formats"), image.in_medical_order()
        if values.ndim > 3:
            raise InputError(f"{path.name}: this image can be written as .nii, .nii.gz or .tif")
        n, affine = values.ndim, _LPS @ image.placement()
        sizes = np.linalg.norm(affine[:n, :n], axis=0)
        written = itk.GetImageFromArray(values.T, isVector=False)
        written.SetSpacing(sizes.tolist())
        written.SetDirection((affine[:n, :n] / sizes).ravel().tolist())
        written.SetOrigin(affine[:n, 3].tolist())
        itk.WriteImage(written, str(path), useCompression=True)


def _values(path: Path) -> Array:
    itk = import_extra("SimpleITK", "formats")
    return np.asarray(itk.GetArrayFromImage(itk.ReadImage(str(path))).T)
