"""Volumes, labels and en face images from files."""

import math
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed, naming
from claret.io import Image, check_size, open_image, open_images
from claret_angiography.volume import Volume

_MOST_REPEATS = 16
"""A longer axis is taken for the repeats only if the user says so."""
_MOST_REGIONS = 100
_SLAB_VALUES = 2**25


@attrs.frozen(eq=False)
class _Ordered:
    """A file's array with its axes in CLARET's order, sliced by position."""

    image: Image
    order: tuple[int, ...]
    """The file's axis for each of ours."""
    repeats: int = 1
    """How many stored frames in a row belong to one position."""

    @property
    def shape(self) -> tuple[int, ...]:
        first, *rest = (self.image.shape[axis] for axis in self.order)
        return (first // self.repeats, *[self.repeats] * (self.repeats > 1), *rest)

    @property
    def slab(self) -> int:
        """A position that is scattered over the file is read along with its neighbors."""
        slowest = len(self.order) - 1 if self.image.meta.get("column_major") else 0
        return 1 if self.order[0] == slowest else max(1, _SLAB_VALUES // math.prod(self.shape[1:]))

    def __getitem__(self, positions: slice) -> Array:
        index = [slice(None)] * len(self.order)
        index[self.order[0]] = slice(positions.start * self.repeats, positions.stop * self.repeats)
        return self.image.source[tuple(index)].transpose(self.order).reshape(-1, *self.shape[1:])


def open_volume(
    path: Path | str,
    axes: str | None = None,
    dataset: str | None = None,
    structure: Path | None = None,
    repeats: int | None = None,
    spectra: bool = False,
) -> Volume:
    """Open repeats, or flow with its structure, without reading the frames.

    Args:
        path: A file of any image format.
        axes: The letters p (position), r (repeat), z and x in the file's order.
        dataset: Which array, if the file holds several.
        structure: The structure volume, if `path` holds ready flow.
        repeats: Frames per position, if the file is a plain stack.
        spectra: Whether it holds real spectra in place of depth profiles.
    """
    path = Path(path)
    found = _arrays(path)
    named = {name.rpartition("/")[2].lower(): image for name, image in found.items()}
    if structure or (not dataset and {"flow", "structure"} <= named.keys()):
        anatomy = _choose(structure, None, "structure") if structure else named["structure"]
        flow = _ordered(path, _choose(path, dataset, "flow"), axes, "pzx")
        parts = [flow, _ordered(structure or path, anatomy, axes, "pzx")]
    elif repeats:
        stack = _ordered(path, _choose(path, dataset), axes, "pzx")
        if stack.shape[0] % repeats:
            raise InputError(
                f"{path}: {stack.shape[0]} frames are no multiple of {repeats} repeats"
            )
        parts = [attrs.evolve(stack, repeats=repeats)]
    else:
        image = _choose(path, dataset)
        if not axes:
            _check_usual_order(path, image.shape[:: 1 if image.affine is None else -1])
        parts = [_ordered(path, image, axes, "przx")]
    with naming(path):
        return Volume(parts[0], parts[1] if parts[1:] else None, spectra)


def read_labels(path: Path, shape: tuple[int, int, int]) -> dict[int, Array]:
    """The labeled frames of a (position, z, x) image of 0 unlabeled, 1 background and 2 vessel."""
    image = _choose(path, None, "labels")
    if image.shape != shape:
        raise InputError(f"{path}: its shape {image.shape} is not the volume's, {shape}")
    check_size(path, shape)
    labels = _ordered(path, image, None, "pzx")[0 : shape[0]]
    frames = {n: frame.copy() for n, frame in enumerate(labels) if frame.any()}
    values = {value for frame in frames.values() for value in np.unique(frame).tolist()}
    if values - {0} != {1, 2}:
        raise InputError(
            f"{path}: labels must be 1 for background and 2 for vessels, with 0 for unlabeled "
            f"pixels. It holds {listed(sorted(values | {0}))}"
        )
    return frames


def read_regions(path: Path, shape: tuple[int, ...]) -> dict[str, Array]:
    """Each label but 0 of an image, as a boolean image by its number."""
    image = open_image(path)
    labels = (image.gray() if "s" in image.axes else image).with_axes().read("yx")
    numbers = np.unique(labels[labels != 0])
    if labels.shape != shape or not 0 < len(numbers) <= _MOST_REGIONS:
        raise InputError(
            f"{path}: regions are 1 to {_MOST_REGIONS} labels in an image of the shape {shape}. "
            f"This has {len(numbers)} in one of {labels.shape}"
        )
    return {f"{number:g}": labels == number for number in numbers}


def is_en_face(path: Path, dataset: str | None = None) -> bool:
    """Whether a file holds one gray or color picture rather than a volume."""
    found = _arrays(path)
    images = [found[dataset]] if dataset in found else found.values()
    return all(sum(n > 1 for n in _gray(image).shape) <= 2 for image in images)


def open_en_face(path: Path | str, dataset: str | None = None, axes: str | None = None) -> Image:
    """Read a gray image along y and x, with its spacing in µm. Colors are averaged.

    `path`, `dataset` and `axes` are as for `claret.io.open_image`.
    """
    image = open_image(path, dataset, axes) if axes else _choose(Path(path), dataset)
    image = _gray(image).with_axes()
    values = image.read("yx")
    if min(values.shape) < 16 or values.dtype.kind not in "buif":
        raise InputError(f"{path}: {values.shape} of {values.dtype} is no image of 16 × 16 or more")
    if not np.isfinite(values).all():
        raise InputError(f"{path}: it holds NaN or infinite values")
    return attrs.evolve(image.in_unit("µm"), source=values.astype(float), axes="yx")


def _gray(image: Image) -> Image:
    in_color = image.axes == "???" and image.shape[2] <= 4
    return (attrs.evolve(image, axes="yxs") if in_color else image).gray()


def _arrays(path: Path) -> dict[str, Image]:
    """A TIFF that was written a position at a time holds them as so many images."""
    found = open_images(path)
    shapes = {image.shape for image in found.values()}
    if list(found) == list(map(str, range(len(found)))) and len(found) > 1 and len(shapes) == 1:
        return {"": Image(np.stack([image.values for image in found.values()]), name=str(path))}
    return {"": found[""]} if "" in found else found


def _choose(path: Path, dataset: str | None, usual: str = "") -> Image:
    found = _arrays(path)
    if dataset:
        names = [name for name in found if name == dataset.strip("/")]
    else:
        most = max((len(image.shape) for image in found.values()), default=0)
        names = [name for name in found if usual and name.rpartition("/")[2].lower() == usual]
        names = names or [name for name in found if len(found[name].shape) == most]
    if len(names) != 1:
        raise InputError(f"{path}: choose one of its arrays with --dataset: {listed(found)}")
    return found[names[0]]


def _check_usual_order(path: Path, shape: tuple[int, ...]) -> None:
    if len(shape) != 4 or shape[1] > _MOST_REPEATS or shape[1] >= min(shape[2:]):
        raise InputError(
            f"{path}: the axes of the shape {shape} are unclear. Expected (position, repeat, z, "
            "x). Give another order with --axes, such as --axes zxrp; for a stack of frames give "
            "--repeats, and for ready flow --structure"
        )


def _ordered(path: Path, image: Image, axes: str | None, wanted: str) -> _Ordered:
    axes = (axes or (wanted if image.affine is None else wanted[::-1])).lower()
    if sorted(axes) != sorted(wanted) or len(image.shape) != len(wanted):
        raise InputError(
            f"{path}: the axes {axes!r} do not fit. This input needs each of the letters "
            f"{wanted!r} once, and has the shape {image.shape}"
        )
    return _Ordered(image, tuple(axes.index(letter) for letter in wanted))
