"""An array for a layer that reads only what is shown, and keeps the frames that are painted on."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import attrs
import numpy as np

from claret import Array
from claret_napari.series import ImageSeries, Key

Box = tuple[slice, ...]


@attrs.frozen(eq=False)
class LazyFrames:
    """Indexed by numbers and slices. Where a frame is missing or small, the values are 0."""

    series: ImageSeries
    """The images that it shows, or that it labels."""
    read: Callable[[Key, Box], Array] | None
    """A part of one frame. None gives a blank to paint on."""
    dtype: np.dtype[Any] = attrs.field(converter=np.dtype)
    shape: tuple[int, ...] = attrs.field()
    painted: dict[Key, Array] = attrs.field(factory=dict, init=False)

    @shape.default
    def _shape_of_series(self) -> tuple[int, ...]:
        return self.series.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[()], dtype)

    def __getitem__(self, index: Any) -> Array:
        ranges, picked = self._ranges(index)
        out = np.zeros([len(each) for each in ranges], self.dtype)
        for place, key, box in self._frames(ranges) if out.size else ():
            if key in self.painted:
                out[place] = self.painted[key][box]
            elif self.read and key in self.series.scenes:
                shape = self.series.scenes[key].shape
                if all(part.start < size for part, size in zip(box, shape, strict=False)):
                    whole = self.read(key, tuple(slice(part.start, part.stop) for part in box))
                    values = whole[*(slice(None, None, part.step) for part in box)]
                    out[place][tuple(map(slice, values.shape))] = values
        return out[picked]

    def __setitem__(self, index: Any, values: Any) -> None:
        ranges, picked = self._ranges(index)
        new = np.empty([len(each) for each in ranges], self.dtype)
        new[picked] = values
        for place, key, box in self._frames(ranges):
            if key not in self.painted:
                self.painted[key] = self[key]
            self.painted[key][box] = new[place]

    def _ranges(self, index: Any) -> tuple[list[range], tuple[int | slice, ...]]:
        """The positions along every axis, and the index that drops the axes given as numbers."""
        parts = list(index) if isinstance(index, tuple) else [index]
        at = parts.index(...) if any(part is ... for part in parts) else len(parts)
        parts[at : at + 1] = [slice(None)] * (self.ndim - len(parts) + (at < len(parts)))
        chosen = [range(length)[part] for length, part in zip(self.shape, parts, strict=True)]
        return (
            [each if isinstance(each, range) else range(each, each + 1) for each in chosen],
            tuple(slice(None) if isinstance(each, range) else 0 for each in chosen),
        )

    def _frames(self, ranges: list[range]) -> Iterator[tuple[Key, Key, Box]]:
        """Each chosen frame's place in the result, its key, and the part of it that is chosen."""
        count = len(self.series.sliders)
        box = tuple(slice(each.start, each.stop, each.step) for each in ranges[count:])
        places = np.ndindex(*map(len, ranges[:count]))
        for place, key in zip(places, product(*ranges[:count]), strict=True):
            yield place, key, box
