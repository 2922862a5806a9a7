"""Saving and loading studies and models, in whichever format the path's ending names."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from claret.base.data import Array
from claret.base.storage import Archive
from claret.errors import InputError, PluginError, reading
from claret.io.storage.output import staged
from claret.io.storage.state import Encoder, decode
from claret.registry import installed, package_of

FORMAT_VERSION = 2

T = TypeVar("T")


def pack(value: object) -> Archive:
    """An object as an archive, with the format version and a checksum."""
    encoder = Encoder()
    content = encoder.encode(value, type(value).__name__.lower())
    checksum = _checksum(content, encoder.arrays)
    manifest = {"claret_format": FORMAT_VERSION, "checksum": checksum, "content": content}
    return Archive(json.dumps(manifest), encoder.arrays)


def unpack(archive: Archive) -> Any:
    """The inverse of `pack`."""
    manifest = json.loads(archive.manifest)
    if manifest["claret_format"] > FORMAT_VERSION:
        raise PluginError(
            f"it has format version {manifest['claret_format']}, and this CLARET reads up to "
            f"{FORMAT_VERSION}. Upgrade CLARET"
        )
    if manifest["checksum"] != _checksum(manifest["content"], archive.arrays):
        raise ValueError("its checksum is wrong")
    content = manifest["content"]
    if manifest["claret_format"] == 1:
        content = _with_stable_names(content)
    return decode(content, archive.arrays)


def _with_stable_names(node: Any) -> Any:
    """From format version 1 to 2: our ``package.module:Class`` becomes ``package:Class``."""
    match node:
        case list():
            return [_with_stable_names(item) for item in node]
        case {"class": str(path), "origin": "claret", **rest}:
            name = f"{package_of(path)}:{path.partition(':')[2]}"
            return _with_stable_names({"stored": name, "origin": "claret", **rest})
        case dict():
            return {key: _with_stable_names(item) for key, item in node.items()}
    return node


def save(value: object, path: Path | str, force: bool = True) -> None:
    """Store an attrs object. The file appears whole or not at all.

    Args:
        value: Made of arrays, plain values and attrs classes; see docs/contracts.md.
        path: Its ending names the storage format, by default HDF5.
        force: Whether to replace an existing file.
    """
    archive = pack(value)
    with staged(path, force) as scratch:
        _functor("saver", Path(path))(archive, scratch)


def load(path: Path | str, cls: type[T]) -> T:
    """Read what `save` stored at `path`, which must be an instance of `cls`."""
    path = Path(path)
    with reading(path, f"a CLARET {cls.__name__.lower()}: it is damaged or something else"):
        try:
            value = unpack(_functor("loader", path)(path))
        except PluginError as error:
            raise PluginError(f"{path}: {error}") from error
    if not isinstance(value, cls):
        raise InputError(f"{path}: holds a {type(value).__name__}, not a {cls.__name__}")
    return value


def _functor(kind: str, path: Path) -> Any:
    """The format that claims the ending; HDF5 if none does."""
    functors = installed().working(kind)
    claiming = (cls for cls in functors.values() if path.name.lower().endswith(cls.suffixes))
    return next(claiming, functors["hdf5"])()


def _checksum(content: Any, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for key, array in sorted(arrays.items()):
        little_endian = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        digest.update(f"{key}{array.shape}{little_endian.dtype.str}".encode())
        digest.update(little_endian.tobytes())
    return digest.hexdigest()
