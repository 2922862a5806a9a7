"""Arrays in HDF5, with the attributes of ilastik, Fiji and h5py for their axes and spacing."""

import json
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import reading
from claret.io.images.image import Image, axis_letters
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import Index, is_numeric_image


class Hdf5(ImageFormat):
    suffixes = (".h5", ".hdf5", ".hdf")
    listed = False

    def images(self, path: Path) -> dict[str, Image]:
        import h5py

        with h5py.File(path) as file:
            names: list[str] = []
            file.visit(names.append)
            return {
                name: _image(path, file, name) for name in names if is_numeric_image(file[name])
            }


@attrs.frozen
class Hdf5Array:
    path: Path
    name: str
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> Array:
        import h5py

        with reading(self.path, "HDF5"), h5py.File(self.path) as file:
            values = np.asarray(file[self.name][index])
        return values["real"] + 1j * values["imag"] if values.dtype.names else values


def _image(path: Path, file: Any, name: str) -> Image:
    data, notes = file[name], {**file.attrs, **file[name].attrs}
    axes = axis_letters([dimension.label for dimension in data.dims])
    if "axistags" in notes:
        axes = axis_letters([axis["key"] for axis in json.loads(notes["axistags"])["axes"]])
    elif "axes" in notes:
        axes = axis_letters("".join(np.atleast_1d(notes["axes"]).astype(str)))
    image = Image(Hdf5Array(path, name, data.shape), axes=axes, meta=notes)
    if "spacing_mm" in notes:
        sizes = np.ravel(notes["spacing_mm"]).tolist()
        spacing = dict(zip("xyz", [*np.broadcast_to(sizes[:2], 2), sizes[-1]], strict=True))
        axes = axes if "x" in axes else "xyzt"[: data.ndim]
        image = attrs.evolve(image, axes=axes, spacing=spacing, unit="mm")
    elif sizes := np.ravel(notes.get("element_size_um", notes.get("spacing", []))).tolist():
        named = [axis for axis in axes if axis in "zyx"]
        in_order = "element_size_um" not in notes and len(named) == len(sizes)
        spacing = dict(zip(named[::-1] if in_order else "xyz", sizes[::-1], strict=False))
        image = attrs.evolve(
            image, spacing=spacing, unit="µm" if "element_size_um" in notes else ""
        )
    if "times_s" in file:
        image = attrs.evolve(image, meta=notes | {"times_s": file["times_s"][()]})
    regular = np.arange(image.length("t")) * float(notes.get("frame_time_s", 0))
    return image.with_times(image.meta.get("times_s", regular))
