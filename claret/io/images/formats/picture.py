"""PNG, JPEG and other pictures, through Pillow. They have no calibration."""

from pathlib import Path

import numpy as np

from claret.base.data import Array
from claret.errors import InputError
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat
from claret.io.images.stored_arrays import DeferredArray


class Picture(ImageFormat):
    suffixes = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".jp2", ".pgm", ".ppm")
    signatures = (b"\x89PNG", b"\xff\xd8\xff")
    written_suffixes = (".png",)

    def images(self, path: Path) -> dict[str, Image]:
        """With a palette the values are its indices, which are the labels of a mask."""
        import PIL.Image

        with PIL.Image.open(path) as picture:
            frames = getattr(picture, "n_frames", 1)
            if frames > 1 and picture.format != "MPO":
                raise InputError(f"{path}: it is an animation. Save its {frames} frames as a TIFF")
            colors = 3 if picture.mode == "CMYK" else len(picture.getbands())
            shape = (picture.height, picture.width, colors)[: 3 if colors > 1 else 2]
            palette = picture.getpalette() if picture.mode == "P" else None
        meta = {"palette": np.reshape(palette, (-1, 3))} if palette else {}
        return {"": Image(DeferredArray(path, shape, _values), axes="yxs"[: len(shape)], meta=meta)}

    def write(self, image: Image, path: Path) -> None:
        import PIL.Image

        values = image.read("yx") if "x" in image.axes and image.space == "yx" else image.values
        if values.ndim != 2 or values.dtype not in ("u1", "u2"):
            raise InputError(f"{path.name}: this image can be written as .nii, .nii.gz or .tif")
        picture = PIL.Image.fromarray(values)
        if "palette" in image.meta and values.dtype == "u1":
            picture.putpalette(image.meta["palette"].astype(np.uint8).tobytes())
        picture.save(path)


def _values(path: Path) -> Array:
    import PIL.Image

    with PIL.Image.open(path) as picture:
        return np.array(picture.convert("RGB") if picture.mode == "CMYK" else picture)
