"""Images that are read a part at a time."""

from collections.abc import Sequence

import attrs
import numpy as np

from claret import Array, InputError
from claret.io import StoredArray
from claret_nuclei.segmentation.grid import Box


@attrs.frozen(eq=False)
class Stack:
    """One channel of a 2D or 3D image or time series."""

    source: StoredArray
    axes: str
    """The source's axes: y, x and any of t, z, c. Others have the length 1."""
    spacing: tuple[float, ...]
    """Along [z,] y, x."""
    channel: int | None = 0
    """None takes the brightest of red, green and blue."""
    name: str = "the image"

    def __attrs_post_init__(self) -> None:
        if len(self.spacing) != len(self.shape):
            raise InputError(
                f"{self.name}: it has {len(self.shape)} dimensions in space, "
                f"and the spacing has {len(self.spacing)} values"
            )
        if not all(0 < step < np.inf for step in self.spacing):
            raise InputError(f"{self.name}: the spacing {self.spacing} must be positive")
        if 0 in self.source.shape:
            raise InputError(f"{self.name}: it has no voxels")

    def length(self, axis: str) -> int:
        return self.source.shape[self.axes.index(axis)] if axis in self.axes else 1

    @property
    def space(self) -> str:
        return "zyx" if self.length("z") > 1 else "yx"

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
        steps = (1.0,) * image.ndim if spacing is None else tuple(map(float, spacing))
        flat = image.ndim == 3 and len(image) == 1
        return cls(Stack(image, "zyx"[-image.ndim :], steps[flat:]))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stack.shape

    @property
    def spacing(self) -> tuple[float, ...]:
        return self.stack.spacing

    def read(self, box: Box = ()) -> Array:
        """The values in a box, or all of them, along [z,] y, x."""
        stack = self.stack
        index: dict[str, int | slice] = dict.fromkeys(stack.space, slice(None))
        index |= dict(zip(stack.space, box, strict=False))
        index |= {"t": self.t, "c": slice(3) if stack.channel is None else stack.channel}
        values = np.array(stack.source[tuple(index.get(axis, 0) for axis in stack.axes)])
        left = [axis for axis in stack.axes if isinstance(index.get(axis), slice)]
        values = values.transpose([left.index(axis) for axis in "czyx" if axis in left])
        if values.dtype.kind not in "buif":
            raise InputError(f"{stack.name}: its values are {values.dtype}, not real numbers")
        if values.dtype.kind == "f" and not (known := np.isfinite(values)).all():
            values = np.where(known, values, np.quantile(values[known], 0.1) if known.any() else 0)
        return np.asarray(values.max(axis=0)) if "c" in left else values
