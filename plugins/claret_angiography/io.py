"""Volumes, labels and en face images from files."""

import math
from pathlib import Path

import attrs
import numpy as np

from claret import Array, InputError
from claret.errors import listed, naming, reading
from claret.io import check_size, read_image, tiff_spacing
from claret_angiography.containers import SUFFIXES, TIFF_SUFFIXES, Content, contents
from claret_angiography.volume import Volume

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", *TIFF_SUFFIXES)
_MOST_REPEATS = 16
"""A longer axis is taken for the repeats only if the user says so."""
_SLAB_VALUES = 2**25


@attrs.frozen(eq=False)
class _Ordered:
    """A file's array with its axes in CLARET's order, sliced by position."""

    content: Content
    order: tuple[int, ...]
    """The stored axis of each of ours."""
    repeats: int = 1
    """How many stored frames in a row belong to one position."""

    @property
    def shape(self) -> tuple[int, ...]:
        first, *rest = (self.content.stored.shape[axis] for axis in self.order)
        return (first // self.repeats, *[self.repeats] * (self.repeats > 1), *rest)

    @property
    def slab(self) -> int:
        """A position that is scattered over the file is read along with its neighbors."""
        return 1 if self.order[0] == 0 else max(1, _SLAB_VALUES // math.prod(self.shape[1:]))

    def __getitem__(self, positions: slice) -> Array:
        index = [slice(None)] * len(self.order)
        index[self.order[0]] = slice(positions.start * self.repeats, positions.stop * self.repeats)
        values = self.content.stored[tuple(index)]
        if values.dtype.names:  # MATLAB's complex numbers
            values = values["real"] + 1j * values["imag"]
        return values.transpose(self.order).reshape(-1, *self.shape[1:])


def open_volume(
    path: Path | str,
    axes: str | None = None,
    dataset: str | None = None,
    structure: Path | None = None,
    repeats: int | None = None,
    spectra: bool = False,
) -> Volume:
    """Open repeats, or flow with its structure, without reading the frames.

    `axes` orders the letters p (position), r (repeat), z and x as the file does. `repeats` splits
    a plain stack of frames. `dataset` chooses among a file's arrays.
    """
    path = Path(path)
    found = contents(path)
    named = {name.rpartition("/")[2].lower(): content for name, content in found.items()}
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
        content = _choose(path, dataset)
        if not axes:
            _check_usual_order(path, content.shape)
        parts = [_ordered(path, content, axes, "przx")]
    with naming(path):
        return Volume(parts[0], parts[1] if parts[1:] else None, spectra)


def read_labels(path: Path, shape: tuple[int, int, int]) -> dict[int, Array]:
    """The labeled frames of a (position, z, x) image of 0 unlabeled, 1 background and 2 vessel."""
    content = _choose(path, None, "labels")
    if content.shape != shape:
        raise InputError(f"{path}: its shape {content.shape} is not the volume's, {shape}")
    check_size(path, shape)
    labels = _ordered(path, content, None, "pzx")[0 : shape[0]]
    frames = {n: frame.copy() for n, frame in enumerate(labels) if frame.any()}
    values = {value for frame in frames.values() for value in np.unique(frame).tolist()}
    if values - {0} != {1, 2}:
        raise InputError(
            f"{path}: labels must be 1 for background and 2 for vessels, with 0 for unlabeled "
            f"pixels. It holds {listed(sorted(values | {0}))}"
        )
    return frames


def is_en_face(path: Path, dataset: str | None = None) -> bool:
    """Whether a file holds one gray or color picture rather than a volume."""
    if path.suffix.lower() not in SUFFIXES:
        return True
    found = contents(path)
    shapes = [found[dataset].shape] if dataset in found else [c.shape for c in found.values()]
    return all(len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4) for shape in shapes)


def read_en_face(path: Path | str, dataset: str | None = None) -> Array:
    """(rows, columns). Colors are averaged."""
    path = Path(path)
    if path.suffix.lower() in set(SUFFIXES) - set(TIFF_SUFFIXES):
        content = _choose(path, dataset)
        image = content.stored[(slice(None),)]
        image = image.T if content.reversed else image
    elif path.suffix.lower() in TIFF_SUFFIXES:
        image = read_image(path).values
    else:
        import PIL.Image

        with reading(path, "an image"), PIL.Image.open(path) as picture:
            image = np.array(picture.convert("RGB") if picture.mode in ("P", "CMYK") else picture)
    if image.ndim == 3 and image.shape[2] <= 4:
        image = image[..., : 3 if image.shape[2] > 2 else 1].mean(axis=2)
    if image.ndim != 2 or min(image.shape) < 16 or image.dtype.kind not in "buif":
        raise InputError(f"{path}: {image.shape} of {image.dtype} is no image of 16 × 16 or more")
    if not np.isfinite(image).all():
        raise InputError(f"{path}: it holds NaN or infinite values")
    return image.astype(float)


def pixel_size_um(path: Path) -> tuple[float, float] | None:
    """Between rows and between columns, if the file states it."""
    sizes = tiff_spacing(path, unknown_unit=None)
    return (sizes["y"], sizes["x"]) if sizes.keys() >= {"y", "x"} else None


def _choose(path: Path, dataset: str | None, usual: str = "") -> Content:
    found = contents(path)
    if dataset:
        names = [name for name in found if name == dataset.strip("/")]
    else:
        most = max((len(content.shape) for content in found.values()), default=0)
        names = [name for name in found if usual and name.rpartition("/")[2].lower() == usual]
        names = names or [name for name in found if len(found[name].shape) == most]
    if not found:
        raise InputError(f"{path}: it holds no image or volume of numbers")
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


def _ordered(path: Path, content: Content, axes: str | None, wanted: str) -> _Ordered:
    axes = (axes or wanted).lower()
    if sorted(axes) != sorted(wanted) or len(content.shape) != len(wanted):
        raise InputError(
            f"{path}: the axes {axes!r} do not fit. This input needs each of the letters "
            f"{wanted!r} once, and has the shape {content.shape}"
        )
    stored = axes[::-1] if content.reversed else axes
    return _Ordered(content, tuple(stored.index(letter) for letter in wanted))
