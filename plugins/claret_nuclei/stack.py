"""Images that are read a part at a time."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from claret import Array, InputError
from claret.io import DeferredArray, Image
from claret_nuclei.colors import is_one_dye, is_stained
from claret_nuclei.segmentation.grid import Box

_COLOR_SAMPLES = 1024
"""Along each axis."""


class SeveralChannels(InputError):
    """The user must say which channel holds the nuclei."""


@attrs.frozen(eq=False)
class Stack:
    """A 2D or 3D image or time series, and where in it the nuclei are. See `open_stack`."""

    image: Image
    """With the axes y, x and any of t, z, c."""
    channel: int | None = 0
    """That of the nuclei. None takes the brightest of red, green and blue, or a stain's mean."""
    channels: int = 0
    """How many channels are measured one by one: none if there is only one, or only one dye."""
    stained: bool = False
    """Whether it is a color picture of a stained sample on a pale ground."""
    opened_with: Mapping[str, str | None] | None = None
    """The `axes` and `dataset` that `open_stack` was given; None if the image is no file."""

    def __attrs_post_init__(self) -> None:
        if not all(0 < step < np.inf for step in self.spacing):
            raise InputError(f"{self.name}: the spacing {self.spacing} must be positive")
        if 0 in self.image.shape:
            raise InputError(f"{self.name}: it has no voxels")

    def length(self, axis: str) -> int:
        """The length of the axis t, c, z, y or x; 1 if the image has none such."""
        return self.image.length(axis)

    @property
    def name(self) -> str:
        """The file's path, for messages."""
        return self.image.name

    @property
    def space(self) -> str:
        """The axes of one frame: "zyx" or "yx"."""
        return self.image.space

    @property
    def spacing(self) -> tuple[float, ...]:
        """The voxel size along [z,] y, x: in µm, or 1 if it is not known."""
        return self.image.sizes(self.space)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one frame, along [z,] y, x."""
        return tuple(map(self.length, self.space))

    @property
    def scenes(self) -> list["ImageScene"]:
        """The frames, unread."""
        return [ImageScene(self, t) for t in range(self.length("t"))]

    def unread(self) -> "Stack":
        """A copy that shares no decoded picture, so that a plate does not fill the memory."""
        if self.length("t") > 1 or not isinstance(source := self.image.source, DeferredArray):
            return self
        return attrs.evolve(self, image=attrs.evolve(self.image, source=attrs.evolve(source)))


@attrs.frozen
class ImageScene:
    """One time point of a stack."""

    stack: Stack
    """The image or series that it is a part of."""
    t: int = 0
    """The frame's index."""

    @classmethod
    def of(
        cls, image: "Array | ImageScene", spacing: Sequence[float] | None = None
    ) -> "ImageScene":
        """Wrap an array. A scene stays as it is.

        Args:
            image: Along [z,] y, x. With a last axis of 3 or 4, and no spacing for z, it is a
                color picture.
            spacing: The voxel size along [z,] y, x.
        """
        if isinstance(image, ImageScene):
            return image
        if image.ndim not in (2, 3):
            raise InputError(f"an image has 2 or 3 dimensions, and this has {image.ndim}")
        deep = spacing is not None and len(spacing) == 3
        if image.ndim == 3 and image.shape[2] in (3, 4) and image.shape[1] > 4 and not deep:
            return cls(stack_of(Image(image, axes="yxs").with_spacing(spacing)))
        return cls(Stack(Image(image, axes="zyx"[-image.ndim :]).with_spacing(spacing)))

    @property
    def shape(self) -> tuple[int, ...]:
        """Along [z,] y, x."""
        return self.stack.shape

    @property
    def spacing(self) -> tuple[float, ...]:
        """The voxel size along [z,] y, x."""
        return self.stack.spacing

    @property
    def time_s(self) -> float | None:
        """Seconds since the first frame, if the file says."""
        times = self.stack.image.times_s
        return None if times is None else float(times[self.t])

    def unread(self) -> "ImageScene":
        """The same frame of `Stack.unread`."""
        return ImageScene(self.stack.unread(), self.t)

    def read(self, box: Box = ()) -> Array:
        """The nuclei's channel along [z,] y, x: all of it, or a `box` of one slice per axis."""
        if (channel := self.stack.channel) is not None:
            return np.asarray(self._read(slice(channel, channel + 1), box)[0])
        colors = self._read(slice(3), box)
        return np.asarray(colors.mean(0, np.float32) if self.stack.stained else colors.max(axis=0))

    def read_channels(self, box: Box = ()) -> Array:
        """The channels that are measured one by one, along c, [z,] y, x. There may be none."""
        return self._read(slice(self.stack.channels), box) if self.stack.channels else np.empty(0)

    def _read(self, channels: slice, box: Box) -> Array:
        stack = self.stack
        part = dict(zip(stack.space, box, strict=False))
        values = np.array(stack.image.read("c" + stack.space, t=self.t, c=channels, **part))
        if values.dtype.kind not in "buif":
            raise InputError(f"{stack.name}: its values are {values.dtype}, not real numbers")
        for each in values if values.dtype.kind == "f" else ():
            if not (known := np.isfinite(each)).all():
                each[~known] = np.quantile(each[known], 0.1) if known.any() else 0
        return values


def stack_of(image: Image, channel: int | None = None) -> Stack:
    """Tell from an image's colors where its nuclei are, unless their `channel` is given."""
    image = image.gray() if "palette" in image.meta or {"s", "c"} <= set(image.axes) else image
    count = image.length("c")
    if "s" in image.axes:
        count = 3 if image.length("s") >= 3 else 1  # without the alpha channel
    stack = Stack(attrs.evolve(image, axes=image.axes.replace("s", "c")), channel or 0)
    stack = attrs.evolve(stack, channels=count if count > 1 else 0)
    if channel is None and "s" in image.axes and count == 3:
        sparse = tuple(slice(None, None, -(-size // _COLOR_SAMPLES)) for size in stack.shape)
        colors = ImageScene(stack).read_channels(sparse).reshape(3, -1)
        if is_stained(colors):
            return attrs.evolve(stack, channel=None, stained=True)
        if is_one_dye(colors):
            return attrs.evolve(stack, channel=None, channels=0)
    if count > 1 if channel is None else not 0 <= channel < count:
        raise SeveralChannels(
            f"{image.name}: it has {count} channel(s). "
            f"Choose that of the nuclei with --channel, from 0 to {count - 1}"
        )
    return stack
