"""Arrays in files, of which only the part that is asked for is read.

They hold no open file, so that they can go to other threads and hosts.
"""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import attrs
import numpy as np

from claret.base.data import Array
from claret.errors import InputError, reading

Index = tuple[int | slice, ...]
MOST_VALUES = 2**32
_MAPPED_BYTES = 2**26


def check_size(name: object, shape: tuple[int, ...]) -> None:
    """Refuse a `shape` past the limit before any memory is taken, naming the file `name`."""
    if math.prod(shape) > MOST_VALUES:
        raise InputError(f"{name}: its shape {shape} is past the limit of {MOST_VALUES:,} values")


class StoredArray(Protocol):
    """An array in memory, or anything that has a shape and is indexed like one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: Index, /) -> Array: ...


@attrs.frozen
class RawArray:
    """Mapped anew for each read, so that what was read does not stay in the process's memory."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int

    def __getitem__(self, index: Index) -> Array:
        if index[0] != slice(None):
            return self._map()[index]
        step = max(1, _MAPPED_BYTES // (math.prod(self.shape[1:]) * self.dtype.itemsize))
        out = np.empty(self._map()[index].shape, self.dtype)
        for start in range(0, len(out), step):
            out[start : start + step] = self._map()[index][start : start + step]
        return out

    def _map(self) -> Array:
        with reading(self.path, "an array: it may be cut short"):
            return np.asarray(np.memmap(self.path, self.dtype, "r", self.offset, self.shape))


@attrs.frozen(eq=False)
class DeferredArray:
    """For a format that cannot be read in parts: `read` runs once, when values are first needed.

    Attributes:
        path: The file, which an error of `read` names.
        shape: That of the array.
        read: A function at a module's top level that gives the array, from `path` and `arguments`.
        arguments: What else `read` needs.
    """

    path: Path
    shape: tuple[int, ...]
    read: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    _values: list[Array] = attrs.field(factory=list, init=False)
    _reading: threading.Lock = attrs.field(factory=threading.Lock, init=False)

    def __getitem__(self, index: Index) -> Array:
        with self._reading:
            if not self._values:
                check_size(self.path, self.shape)
                with reading(self.path, "an image"):
                    values = self.read(self.path, *self.arguments)
                    self._values.append(np.reshape(values, self.shape))
        return self._values[0][index]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.shape, self.read, self.arguments)


@attrs.frozen(eq=False)
class ColumnMajor:
    """An array as MATLAB or Fortran showed it, which stored its axes in the opposite order."""

    stored: StoredArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape[::-1]

    def __getitem__(self, index: Index) -> Array:
        return self.stored[index[::-1]].T


def is_numeric_image(array: Any) -> bool:
    """Whether a variable holds numbers along two or more axes. MATLAB splits complex ones."""
    if sum(length > 1 for length in getattr(array, "shape", None) or ()) < 2:
        return False
    return bool(array.dtype.kind in "buifc" or array.dtype.names == ("real", "imag"))
