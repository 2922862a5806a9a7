"""Images that are read a part at a time."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array, InputError
from claret.io import Image
from claret_nuclei.segmentation.grid import Box


@attrs.frozen(eq=False)
class Stack:
    """One channel of a 2D or 3D image or time series."""

    image: Image
    """With the axes y, x and any of t, z, c."""
    channel: int | None = 0
    """None takes the brightest of red, green and blue."""

    def __attrs_post_init__(self) -> None:
        if not all(0 < step < np.inf for step in self.spacing):
            raise InputError(f"{self.name}: the spacing {self.spacing} must be positive")
        if 0 in self.image.shape:
            raise InputError(f"{self.name}: it has no voxels")

    def length(self, axis: str) -> int:
        return self.image.length(axis)

    @property
    def name(self) -> str:
        return self.image.name

    @property
    def space(self) -> str:
        return self.image.space

    @property
    def spacing(self) -> tuple[float, ...]:
        """Along [z,] y, x."""
        return self.image.sizes(self.space)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(self.length, self.space))

    @property
    def scenes(self) -> list["Scene"]:
        return [Scene(self, t) for t in range(self.length("t"))]


@attrs.frozen
class Scene:
    """One time point of a stack."""

    stack: Stack
    t: int = 0

    @classmethod
    def of(cls, image: "Array | Scene", spacing: Sequence[float] | None = None) -> "Scene":
        if isinstance(image, Scene):
            return image
        if image.ndim not in (2, 3):
            raise InputError(f"an image has 2 or 3 dimensions, and this has {image.ndim}")
        return cls(Stack(Image(image, axes="zyx"[-image.ndim :]).with_spacing(spacing)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stack.shape

    @property
    def spacing(self) -> tuple[float, ...]:
        return self.stack.spacing

    def read(self, box: Box = ()) -> Array:
        """The values in a box, or all of them, along [z,] y, x."""
        stack = self.stack
        channels = slice(3) if stack.channel is None else slice(stack.channel, stack.channel + 1)
        part = dict(zip(stack.space, box, strict=False))
        values = np.array(stack.image.read("c" + stack.space, t=self.t, c=channels, **part))
        if values.dtype.kind not in "buif":
            raise InputError(f"{stack.name}: its values are {values.dtype}, not real numbers")
        if values.dtype.kind == "f" and not (known := np.isfinite(values)).all():
            values = np.where(known, values, np.quantile(values[known], 0.1) if known.any() else 0)
        return np.asarray(values.max(axis=0) if stack.channel is None else values[0])
