"""Opening, listing and writing images, through whichever registered format suits a path."""

import re
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from claret.errors import InputError, listed, reading
from claret.io.images.image import Image
from claret.io.images.image_format import ImageFormat
from claret.registry import installed

_HEAD_BYTES = 256


def open_image(
    path: Path | str,
    dataset: str | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
) -> Image:
    """Open an image of any installed format, without reading its values.

    Args:
        path: A file, an OME-Zarr store or a folder of DICOM.
        dataset: Which image, if the file holds several.
        axes: A letter for each of the file's axes in its order, in place of what it says.
        spacing: The voxel size along [z,] y, x, in place of what the file says.

    Returns:
        The image. Axes that neither the file nor `axes` names are ?; see `Image.with_axes`.

    Raises:
        InputError: The file cannot be read, or `dataset` must be given.
    """
    image = _chosen(Path(path), open_images(path), dataset)
    return (_renamed(image, axes.lower()) if axes else image).with_spacing(spacing)


def open_images(path: Path | str) -> dict[str, Image]:
    """All images at a `path` by name, unread. The main one, if there is one, is named ""."""
    name, image_format = _format_of(path := Path(path))
    with reading(path, name.upper()):
        found = image_format.images(path)
    images = {key: attrs.evolve(image, name=str(path)) for key, image in found.items()}
    for image in images.values():
        if len(image.axes) != len(image.shape) or 0 in image.shape:
            raise InputError(f"{path}: its shape {image.shape} is no image along {image.axes}")
    if not images:
        raise InputError(f"{path}: it holds no image")
    return images


def list_images(path: Path | str, recursive: bool = False) -> list[Path]:
    """The images in a folder, in the order of their names, in which 2 comes before 10.

    Args:
        path: A folder. A file, a Zarr store or a folder of DICOM is one image, and gives itself.
        recursive: Whether to look into subfolders too.

    Raises:
        InputError: The folder holds no image.
    """
    if not (found := _images_in(Path(path), recursive) if Path(path).is_dir() else [Path(path)]):
        raise InputError(f"{path}: it holds no image. Images end in {listed(_suffixes(), 40)}")
    return found


def is_image(path: Path) -> bool:
    """Whether a path is a folder, or a file that some format takes for its own."""
    try:
        return path.is_dir() or bool(_format_of(path))
    except InputError:
        return False


def image_stem(path: Path) -> str:
    """The name of a `path` without its format's ending, such as ``.nii.gz`` or ``.ome.tif``."""
    return re.sub(r"(\.ome|\.nii|\.seg)?\.[a-z]\w*$", "", path.absolute().name, flags=re.IGNORECASE)


def written_suffixes() -> tuple[str, ...]:
    """The endings that `write_image` takes."""
    return tuple(suffix for each in _formats().values() for suffix in each.written_suffixes)


def write_image(image: Image, path: Path | str) -> None:
    """Write an image with its axes, spacing, place and frame times, as far as the format has them.

    Args:
        image: Its values may be lazy; a TIFF is written a few planes at a time.
        path: Its ending names the format: NIfTI, OME-TIFF, PNG, NRRD or MetaImage.
    """
    path = Path(path)
    if isinstance(image.source, np.ndarray) and image.source.dtype == bool:
        image = attrs.evolve(image, source=image.source.view(np.uint8))
    for each in _formats().values():
        if path.name.lower().endswith(each.written_suffixes):
            return each.write(image, path)
    raise InputError(f"{path.name}: an image can be written as {listed(written_suffixes())}")


def _formats() -> dict[str, ImageFormat]:
    return {name: cls() for name, cls in installed().working("image-format").items()}


def _suffixes() -> tuple[str, ...]:
    return tuple(suffix for each in _formats().values() if each.listed for suffix in each.suffixes)


def _format_of(path: Path) -> tuple[str, ImageFormat]:
    """By the content where that is known, since files get misnamed, and else by the ending."""
    formats = _formats().items()
    with reading(path, "an image"):
        if path.is_dir():
            found = [(name, each) for name, each in formats if each.holds(path)]
        else:
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            named = [(n, each) for n, each in formats if path.name.lower().endswith(each.suffixes)]
            found = [(n, each) for n, each in [*named, *formats] if each.recognizes(head)] + named
    if not found:
        what = "it is no OME-Zarr or DICOM folder" if path.is_dir() else "its format is not known"
        raise InputError(f"{path}: {what}. Images end in {listed(_suffixes(), 40)}")
    return found[0]


def _images_in(folder: Path, recursive: bool) -> list[Path]:
    entries = sorted((e for e in folder.iterdir() if not e.name.startswith(".")), key=_in_order)
    suffixes = _suffixes()
    named = {entry for entry in entries if entry.name.lower().endswith(suffixes)}
    if not named and any(each.holds(folder) for each in _formats().values()):
        return [folder]
    found = []
    for entry in entries:
        if entry in named:
            found.append(entry)
        elif recursive and entry.is_dir() and not entry.is_symlink():
            found += _images_in(entry, recursive)
    return found


def _in_order(path: Path) -> list[int | str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)]


def _chosen(path: Path, images: dict[str, Image], dataset: str | None) -> Image:
    if set(images) == {""} or (dataset is None and ("" in images or len(images) == 1)):
        return images.get("") or next(iter(images.values()))
    wanted = (dataset or "").strip("/")
    alike = [name for name in images if name.casefold() == wanted.casefold()]
    if wanted and (wanted in alike or len(alike) == 1):
        return images[wanted if wanted in alike else alike[0]]
    names = [
        f"{name} ({image.meta['description']})" if image.meta.get("description") else name
        for name, image in images.items()
        if name
    ]
    raise InputError(f"{path}: choose one of its images with --dataset: {listed(names, 40)}")


def _renamed(image: Image, axes: str) -> Image:
    """Axes of length 1 may be left out, since most programs do not show them."""
    letters = axes
    if len(axes) == sum(length > 1 for length in image.shape):
        given = iter(axes)
        letters = "".join(next(given) if length > 1 else "?" for length in image.shape)
    if len(letters) != len(image.shape) or len(set(axes)) < len(axes):
        raise InputError(
            f"{image.name}: --axes {axes} must name each axis of the shape {image.shape} once"
        )
    if not {"y", "x"} <= set(axes) <= set("tczyx"):
        raise InputError(f"{image.name}: --axes {axes} must have y and x, and may have t, z and c")
    same_frames = letters.find("t") == image.axes.find("t")
    return attrs.evolve(image, axes=letters, times_s=image.times_s if same_frames else None)
