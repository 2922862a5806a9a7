"""NRRD, as 3D Slicer and ITK write it, through pynrrd."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import import_extra
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import DeferredArray
from claret.io.images.units import MICROMETERS

_KINDS = {"time": "t", "list": "c", "vector": "c", "rgb-color": "s", "rgba-color": "s"}


class Nrrd(ImageFormat):
    suffixes = (".nrrd", ".nhdr")
    signatures = (b"NRRD",)
    written_suffixes = (".nrrd",)

    def images(self, path: Path) -> dict[str, Image]:
        header = import_extra("nrrd", "formats").read_header(str(path))
        shape, in_space = tuple(header["sizes"].tolist()), iter("xyzt")
        kinds = header.get("kinds", ["domain"] * len(shape))
        axes = "".join(_KINDS.get(kind.lower()) or next(in_space, "?") for kind in kinds)
        meta = {"cropped": "Segmentation_ReferenceImageExtentOffset" in header}
        image = Image(DeferredArray(path, shape, _values), _affine(header, axes), axes, meta=meta)
        if (unit := _unit(header)) != "mm":
            image = image.in_unit("µm") if unit in MICROMETERS else attrs.evolve(image, unit="")
        step_s = header["spacings"][axes.index("t")] if "t" in axes and "spacings" in header else 0
        return {"": image.with_times(np.arange(image.length("t")) * step_s)}

    def write(self, image: Image, path: Path) -> None:
        values, affine = image.in_medical_order(), image.placement()
        beyond = max(values.ndim - 3, 0)
        header = {
            "space": "left-posterior-superior",
            "space directions": np.vstack(
                [(affine[:3, :3].T * [-1, -1, 1])[: values.ndim], np.full((beyond, 3), np.nan)]
            ),
            "space origin": affine[:3, 3] * [-1, -1, 1],
            "kinds": ["domain"] * (values.ndim - beyond) + ["list"] * beyond,
        }
        import_extra("nrrd", "formats").write(str(path), values, header, compression_level=1)


def _unit(header: Any) -> str:
    return str(next(filter(None, header.get("space units", header.get("units", []))), "mm")).lower()


def _affine(header: Any, axes: str) -> Array | None:
    """Without a named space the directions are ITK's: left, posterior, superior."""
    spatial, affine = [axes.index(axis) for axis in "xyz" if axis in axes], np.eye(4)
    if "space directions" in header:
        steps = np.array([header["space directions"][n] for n in spatial], float)[:, :3].T
    elif "spacings" in header:
        steps = np.diag(np.nan_to_num(header["spacings"][spatial], nan=1))
    else:
        return None
    origin = header.get("space origin", np.zeros(3))[:3]
    affine[: len(steps), : len(spatial)], affine[: len(origin), 3] = steps, origin
    if len(spatial) == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / np.linalg.norm(normal)
    space = header.get("space", "LPS").lower()
    toward = "".join(word[0] for word in space.split("-")) if "-" in space else space
    signs = [1 if toward[:1] == "r" else -1, 1 if toward[1:2] == "a" else -1, 1]
    to_mm = MICROMETERS.get(_unit(header), 1000) / 1000
    return np.asarray(np.diag([*np.multiply(signs, to_mm), 1]) @ affine)


def _values(path: Path) -> Array:
    return np.asarray(import_extra("nrrd", "formats").read(str(path))[0])
