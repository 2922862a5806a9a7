"""An image with its axes and calibration, whose values are read when they are asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError
from claret.io.images.stored_arrays import StoredArray, check_size
from claret.io.images.units import MICROMETERS


@attrs.frozen(eq=False)
class Image:
    """Values in the file's axis order, and what the file says about them.

    Attributes:
        source: An array, or anything with a `shape` that is indexed like one.
        affine: 4 × 4, from the voxel indices x, y, z to RAS millimeters; None without a place.
        axes: A letter per axis: x, y, z, t, c for channels, s for the colors of a pixel, or ?
            where the file does not say. With an affine, the default is NIfTI's order.
        spacing: The voxel size by axis letter, as far as it is known. By default the affine's.
        unit: That of `spacing`: "µm", "mm", or "" if the file names none.
        times_s: Seconds from the first frame to each, if they are known.
        name: For messages.
        meta: What else the format found. docs/formats.md lists the keys.
    """

    source: StoredArray
    affine: Array | None = None
    axes: str = attrs.field()
    spacing: Mapping[str, float] = attrs.field()
    unit: str = attrs.field()
    times_s: Array | None = None
    name: str = "the image"
    meta: Mapping[str, Any] = attrs.field(factory=dict)

    @axes.default
    def _usual_axes(self) -> str:
        named = "" if self.affine is None else "xyztc"[: len(self.shape)]
        return named.ljust(len(self.shape), "?")

    @spacing.default
    def _spacing_of_affine(self) -> dict[str, float]:
        if self.affine is None:
            return {}
        return dict(zip("xyz", np.linalg.norm(self.affine[:3, :3], axis=0).tolist(), strict=True))

    @unit.default
    def _unit_of_affine(self) -> str:
        return "" if self.affine is None else "mm"

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis, in the file's order."""
        return tuple(self.source.shape)

    @property
    def values(self) -> Array:
        """All values, in the file's order."""
        check_size(self.name, self.shape)
        return np.asarray(self.source[(slice(None),) * len(self.shape)])

    @property
    def space(self) -> str:
        """The axes of one frame: "zyx" for a volume, "yx" for a plane."""
        return "zyx" if self.length("z") > 1 else "yx"

    def length(self, axis: str) -> int:
        """The length of an axis by its letter; 1 if the image has none such."""
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1

    def sizes(self, axes: str) -> tuple[float, ...]:
        """The voxel size along `axes`. One that is not known is that of x, or else 1."""
        return tuple(self.spacing.get(axis, self.spacing.get("x", 1.0)) for axis in axes)

    def read(self, order: str, **index: int | slice) -> Array:
        """Read a part, as in ``image.read("zyx", t=3, c=0, y=slice(100))``.

        Args:
            order: The axes of the result. One that the image lacks gets the length 1.
            index: A slice of an axis in `order`, or a position on any other.

        Returns:
            The values along `order`.

        Raises:
            InputError: An axis with several positions is in neither `order` nor `index`.
        """
        for axis, length in zip(self.axes, self.shape, strict=True):
            if length > 1 and axis not in order and axis not in index:
                what = {"t": "frames", "c": "channels", "s": "colors", "z": "slices"}
                raise InputError(
                    f"{self.name}: it has {length} {what.get(axis, 'unnamed planes')}, not one"
                )
        where = tuple(index.get(axis, slice(None) if axis in order else 0) for axis in self.axes)
        check_size(self.name, np.broadcast_to(0, self.shape)[where].shape)
        values = np.asarray(self.source[where])
        kept = [axis for axis in self.axes if axis in order]
        values = values.transpose([kept.index(axis) for axis in order if axis in kept])
        return np.expand_dims(values, [n for n, axis in enumerate(order) if axis not in kept])

    def with_axes(self, *choices: str) -> "Image":
        """Name the axes that the file leaves open. The last two of them are y and x.

        Args:
            choices: Letters for any others. The one with as many letters as are needed is used.

        Raises:
            InputError: No choice fits, and the user must name the axes.
        """
        letters = list(self.axes)
        unnamed = [n for n, axis in enumerate(letters) if axis == "?" and self.shape[n] > 1]
        for letter in "xy":
            if letter not in letters and unnamed:
                letters[unnamed.pop()] = letter
        if "y" not in letters and "z" in letters:  # an x–z section is a plane like any other
            spacing = {"y" if axis == "z" else axis: size for axis, size in self.spacing.items()}
            section = attrs.evolve(self, axes=self.axes.replace("z", "y"), spacing=spacing)
            return section.with_axes(*choices)
        for choice in ("", *choices):
            if len(choice) == len(unnamed) and not set(choice) & set(letters) and "y" in letters:
                named = dict(zip(unnamed, choice, strict=True))
                return attrs.evolve(
                    self, axes="".join(map(named.get, range(len(letters)), letters))
                )
        raise InputError(
            f"{self.name}: the file does not say what the axes of its shape {self.shape} are. "
            "Name them with --axes, as in zyx, tyx, tzyx or cyx"
        )

    def with_spacing(self, sizes: Sequence[float] | None) -> "Image":
        """Replace the voxel size by [z,] y, x, as ``--spacing`` does. None changes nothing."""
        if sizes is None or not len(sizes):
            return self
        if not len(self.space) <= len(sizes) <= 3 or not all(0 < s < np.inf for s in sizes):
            raise InputError(
                f"{self.name}: it has {len(self.space)} dimensions in space. "
                f"Give the spacing as {' '.join(self.space.upper())}, each above 0"
            )
        given = dict(zip("xyz", map(float, reversed(sizes)), strict=False))
        return attrs.evolve(self, spacing={**self.spacing, **given}, unit=self.unit or "µm")

    def with_times(self, seconds: Any) -> "Image":
        """Take these as the frames' times, if there is one for each of several and they rise."""
        times = np.asarray(seconds, float)
        usable = times.shape == (self.length("t"),) and len(times) > 1 and np.diff(times).min() > 0
        return attrs.evolve(self, times_s=times - times[0]) if usable else self

    def in_unit(self, unit: str) -> "Image":
        """The same image with its spacing in "µm" or "mm", unless that has no unit."""
        if not self.unit:
            return self
        scale = MICROMETERS[self.unit] / MICROMETERS[unit]
        spacing = {axis: size * scale for axis, size in self.spacing.items()}
        return attrs.evolve(self, spacing=spacing, unit=unit)

    def gray(self) -> "Image":
        """The mean of red, green and blue, if the image has colors or a palette."""
        if "palette" in self.meta:
            return attrs.evolve(
                self, source=self.meta["palette"].mean(axis=1)[self.values], meta={}
            )
        if "s" not in self.axes:
            return self
        axes = self.axes.replace("s", "")
        colors = np.moveaxis(self.values, self.axes.index("s"), 0)
        without_alpha = colors[: 3 if len(colors) > 2 else 1]
        return attrs.evolve(self, source=without_alpha.mean(axis=0), axes=axes)

    def in_medical_order(self) -> Array:
        """All values along x, y, z, t and c, as far as needed; as they are if uncalibrated."""
        if (self.affine is None and not self.spacing) or "x" not in self.axes:
            return self.values
        last = max(n for n, axis in enumerate("xyztc") if axis in self.axes)
        return self.read("xyztc"[: last + 1])

    def placement(self) -> Array:
        """The affine, or without one an affine of the spacing alone, in millimeters."""
        if self.affine is not None:
            return self.affine
        return np.diag([*self.in_unit("mm").sizes("xyz"), 1.0])


def axis_letters(names: Sequence[Any]) -> str:
    """Our letters for a format's names of its axes. A repeated or unknown name gives ?."""
    known = {"time": "t", "channel": "c"} | {letter: letter for letter in "tzyxcs"}
    return "".join(known.pop(str(name).lower(), "?") for name in names)
