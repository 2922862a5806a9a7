"""Several raters' label images, cropped to the box in which any of them marked something."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from claret import Array, InputError
from claret.runtime import parallel_each
from claret_fusion.votes import UNRATED, check_classes

Box = tuple[slice, ...]


@attrs.frozen(eq=False)
class Panel:
    """Several raters' masks. Outside `box`, every rater chose class 0, the background.

    Attributes:
        shape: Of the whole masks.
        raters: Their names.
        spacing: The voxel size along each axis.
    """

    codes: Array
    """(raters, *box): the number of each voxel's class, or `UNRATED`."""
    box: Box
    shape: tuple[int, ...]
    classes: Array
    """The label value of each class; 0 comes first."""
    raters: tuple[str, ...]
    spacing: tuple[float, ...]
    images: tuple[Array, ...] = ()
    """One whole image per modality."""

    @classmethod
    def of(
        cls,
        masks: Iterable[Array],
        spacing: Sequence[float] | None = None,
        images: Iterable[Array] = (),
        raters: Sequence[str] | None = None,
        unrated: int | None = None,
    ) -> "Panel":
        """From one label image per rater. NaN and the value `unrated` mark what a rater skipped."""
        given = [np.asarray(mask) for mask in masks]
        if not given or not given[0].size:
            raise InputError("there are no masks to fuse")
        names = tuple(raters or (f"rater {n}" for n in range(len(given))))
        shape, pictures = given[0].shape, tuple(images)
        for name, each in [*zip(names, given, strict=True), *(("an image", i) for i in pictures)]:
            if each.shape != shape:
                raise InputError(f"{name}: its shape is {each.shape}, but {names[0]} has {shape}")
        sizes = (1.0,) * len(shape) if spacing is None else tuple(map(float, spacing))
        if len(sizes) != len(shape) or not all(0 < size < math.inf for size in sizes):
            raise InputError(f"the spacing {sizes} does not suit masks of shape {shape}")
        if unrated == 0:
            raise InputError("0 is the background, and cannot mark what is unrated")
        given = [plain_mask(mask) for mask in given]
        box = marked_box(given)
        classes, codes = _encode([mask[box] for mask in given], names, unrated)
        return cls(codes, box, shape, classes, names, sizes, pictures)

    @property
    def outside(self) -> int:
        """The number of voxels outside the box."""
        return math.prod(self.shape) - int(self.codes[0].size)

    def widened(self, distance: float) -> "Panel":
        """The same panel in a box that reaches farther, as far as the image allows."""
        margins = [math.ceil(distance / size) for size in self.spacing]
        box = tuple(
            slice(max(part.start - margin, 0), min(part.stop + margin, length))
            for part, margin, length in zip(self.box, margins, self.shape, strict=True)
        )
        return self.in_box(box)

    def in_box(self, box: Box) -> "Panel":
        """The same panel in a box that contains its own."""
        return attrs.evolve(self, codes=reframed(self.codes, self.box, box), box=box)

    def cropped(self, window: Box) -> "Panel":
        """The masks in a window, as whole images."""
        codes = reframed(self.codes, self.box, window)
        return attrs.evolve(self, codes=codes, box=whole(codes.shape[1:]), shape=codes.shape[1:])

    def without_blank_slices(self, axis: int) -> "Panel":
        """The same panel, with a slice unrated if that rater left it blank and another did not."""
        if not 0 <= axis < len(self.shape):
            raise InputError(f"masks of shape {self.shape} have no axis {axis}")
        others = tuple(1 + other for other in range(len(self.shape)) if other != axis)
        drawn = self.codes.any(axis=others, keepdims=True)
        codes = np.where(~drawn & drawn.any(axis=0), np.uint8(UNRATED), self.codes)
        return attrs.evolve(self, codes=codes)

    def disagreement(self) -> Array:
        """For each voxel, the share of its votes that did not go to its most chosen class."""
        most, rated = np.zeros((2, *self.codes.shape[1:]), np.float32)
        for number in range(len(self.classes)):
            count = sum(((codes == number) for codes in self.codes), np.zeros(most.shape, "u2"))
            most, rated = np.maximum(most, count), rated + count
        return reframed((rated - most) / np.maximum(rated, 1), self.box, whole(self.shape))


def whole(shape: Sequence[int]) -> Box:
    return tuple(slice(0, length) for length in shape)


def reframed(values: Array, box: Box, window: Box, outside: Any = 0) -> Array:
    """(…, *box) values as (…, *window). Both are places in the same image."""
    shape = (*values.shape[: -len(box)], *(part.stop - part.start for part in window))
    out = np.full(shape, outside, values.dtype) if outside else np.zeros(shape, values.dtype)

    def common(frame: Box) -> Iterator[slice]:
        for a, b, own in zip(box, window, frame, strict=True):
            start = max(a.start, b.start)
            yield slice(start - own.start, max(min(a.stop, b.stop), start) - own.start)

    leading = [slice(None)] * (values.ndim - len(box))
    out[*leading, *common(window)] = values[*leading, *common(box)]
    return out


def plain_mask(mask: Array) -> Array:
    """As numbers. Some programs write NaN for the background, and then there is no 0."""
    if mask.dtype == bool:
        return mask.astype(np.uint8)
    if mask.dtype.kind == "f" and not (mask == 0).any() and not np.isnan(mask).all():
        return np.where(np.isnan(mask), 0, mask)
    return mask


def marked_box(masks: Sequence[Array]) -> Box:
    """The least box around all that is not 0; one voxel if there is nothing."""
    boxes = [box for box in parallel_each(_own_box, masks) if box]
    if not boxes:
        return (slice(0, 1),) * masks[0].ndim
    return tuple(
        slice(min(part.start for part in parts), max(part.stop for part in parts))
        for parts in zip(*boxes, strict=True)
    )


def _own_box(mask: Array) -> Box:
    if all(mask.swapaxes(0, axis)[end].any() for axis in range(mask.ndim) for end in (0, -1)):
        return tuple(slice(0, length) for length in mask.shape)
    marked, box = mask if mask.dtype.kind == "u" else mask != 0, [slice(None)] * mask.ndim
    for axis in np.argsort(np.abs(marked.strides))[::-1]:  # the first pass reads contiguous memory
        others = tuple(other for other in range(marked.ndim) if other != axis)
        if not len(used := np.flatnonzero(marked[tuple(box)].max(axis=others))):
            return ()
        box[axis] = slice(int(used[0]), int(used[-1]) + 1)
    return tuple(box)


def _encode(masks: list[Array], names: Sequence[str], unrated: int | None) -> tuple[Array, Array]:
    used = [_labels(mask, name) - {unrated} for mask, name in zip(masks, names, strict=True)]
    labels = sorted(set().union(*used)) or [1]
    check_classes(np.array([0, *labels]))
    number = {label: n for n, label in enumerate(labels, start=1)}
    if labels == [1, 255] and all(len(own) <= 1 for own in used):  # two ways to save a binary mask
        labels, number = [255 if used.count({255}) > used.count({1}) else 1], {1: 1, 255: 1}
    codes = np.empty((len(masks), *masks[0].shape), np.uint8)

    def fill(rater: int) -> None:
        mask, own, target = masks[rater], used[rater], codes[rater]
        np.not_equal(mask, 0, out=target.view(bool))
        for label in own:
            if number[label] != 1:
                target[mask == label] = number[label]
        if unrated is not None:
            target[mask == unrated] = UNRATED
        if mask.dtype.kind == "f":
            target[np.isnan(mask)] = UNRATED

    parallel_each(fill, range(len(masks)))
    kind = np.result_type(np.min_scalar_type(labels[0]), np.min_scalar_type(labels[-1]))
    return np.array([0, *labels], kind), codes


def _labels(mask: Array, name: str) -> set[int]:
    """The values other than 0 and NaN."""
    if mask.dtype.kind not in "uif":
        raise InputError(f"{name}: holds values of type {mask.dtype}, which are not labels")
    if mask.dtype.kind == "u" and ((top := mask.max()) <= 1 or (mask - 1).min() == top - 1):
        return {int(top)} - {0}  # 0 − 1 wraps around, so `top` is the only label
    values = np.unique(mask[mask != 0])
    values = values[~np.isnan(values)]
    if (bad := (values != np.rint(values)) | (np.abs(values.astype(float)) >= 2**31)).any():
        raise InputError(
            f"{name}: holds {values[bad][0]:g}; labels must be whole numbers below 2³¹"
        )
    try:
        check_classes(values)
    except InputError as error:
        raise InputError(f"{name}: {error}. Is it an image rather than a mask?") from None
    return set(map(int, values))
