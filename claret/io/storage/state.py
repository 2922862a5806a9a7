"""Objects as JSON and arrays, and back, without pickle.

A stored name can only ever yield an attrs class, or a class with ``from_state``, that an installed
plugin defines or that stands beside a component in a module which is already imported.
"""

import importlib
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs
import numpy as np

from claret.base.component import Component, defining_modules
from claret.base.data import Array
from claret.errors import InputError, PluginError, describe
from claret.registry import installed, package_of


class Unsavable(InputError):
    """An object is neither plain data nor able to turn itself into some."""


@attrs.frozen
class Unavailable:
    """Stands for an optional part that could not be saved or restored, and gives the `reason`."""

    reason: str


OPTIONAL_PART = {"optional_part": True}
"""Metadata of a field that becomes `Unavailable` rather than take the rest of the file down."""


class Encoder:
    """Turns an object into plain JSON values, and collects its arrays."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._keys: dict[int, str] = {}

    def encode(self, value: Any, key: str) -> Any:
        """`key` says where the value stands, and names its arrays."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return self._array(value, key)
        if isinstance(value, Path):
            return {"path": value.as_posix()}
        if type(value) in (list, tuple):
            items = [self.encode(item, f"{key}/{n}") for n, item in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, Mapping):
            if all(isinstance(name, str) for name in value):
                return {"dict": self._fields(value, key)}
            return {"pairs": self.encode([list(pair) for pair in value.items()], key)}
        return self._object(value, key)

    def _array(self, array: Array, key: str) -> Any:
        if array.dtype.kind in "UO" and all(isinstance(item, str) for item in array.flat):
            return {"texts": array.tolist()}
        if array.dtype.kind not in "biufc":
            raise Unsavable(f"an array of type {array.dtype} cannot be saved")
        self.arrays[self._keys.setdefault(id(array), key)] = array
        return {"array": self._keys[id(array)]}

    def _fields(self, fields: Mapping[str, Any], key: str) -> dict[str, Any]:
        return {name: self.encode(item, _below(key, name)) for name, item in fields.items()}

    def _object(self, value: Any, key: str) -> Any:
        cls = type(value)
        if hasattr(cls, "to_state"):
            state = self._fields(value.to_state(), key)
        elif attrs.has(cls):
            fields = [field for field in attrs.fields(cls) if field.init]
            state = {field.alias: self._field(value, field, key) for field in fields}
        else:
            raise Unsavable(
                f"{cls.__qualname__} is no attrs class and has no to_state() and from_state()"
            )
        if issubclass(cls, Component) and (name := installed().name_of(cls)):
            identity = {"kind": cls.kind, "name": name}
        elif name := installed().stored_name_of(cls):
            identity = {"stored": name}
        else:
            identity = {"class": f"{cls.__module__}:{cls.__qualname__}"}
            if _find_class(identity["class"]) is None:
                raise Unsavable(
                    f"{cls.__qualname__} must stand at the top level of a plugin's module"
                )
        origin = installed().packages.get(package_of(cls.__module__))
        version = getattr(cls, "state_version", 1)
        return {**identity, "origin": origin, "version": version, "state": state}

    def _field(self, owner: Any, field: Any, key: str) -> Any:
        try:
            return self.encode(getattr(owner, field.name), _below(key, field.alias))
        except Unsavable as error:
            if not field.metadata.get("optional_part"):
                raise
            return self.encode(Unavailable(f"it could not be saved: {error}"), key)


def _below(key: str, name: str) -> str:
    """Distinct, and safe as a path on any file system: capitals and dots are escaped too."""
    safe = (c if c.islower() or c.isdigit() or c in "_-" else f"~{ord(c):x}~" for c in name)
    return f"{key}/{quote(''.join(safe)) or '~'}"


def decode(node: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `Encoder.encode`."""
    match node:
        case list():
            return [decode(item, arrays) for item in node]
        case {"state": state}:
            return _decode_object(node, state, arrays)
        case {"array": key}:
            return arrays[key]
        case {"texts": texts}:
            return np.array(texts, str)
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"dict": fields}:
            return {name: decode(item, arrays) for name, item in fields.items()}
        case {"pairs": pairs}:
            return dict(decode(pairs, arrays))
        case {"float": text}:
            return float(text)
        case {"path": text}:
            return Path(text)
    return node


def _decode_object(node: Any, stored: Mapping[str, Any], arrays: Mapping[str, Array]) -> Any:
    cls = _stored_class(node)
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    optional = {field.alias for field in fields if field.metadata.get("optional_part")}
    state = {}
    for name, item in stored.items():
        try:
            state[name] = decode(item, arrays)
        except Exception as error:
            if name not in optional:
                raise
            state[name] = Unavailable(describe(error))
    known = getattr(cls, "state_version", 1)
    if node["version"] > known:
        raise PluginError(
            f"{cls.__qualname__} was saved by a newer release of {node['origin']}. Upgrade that"
        )
    for version in range(node["version"], known):
        state = cls.migrate(state, version)
    return cls.from_state(state) if hasattr(cls, "from_state") else cls(**state)


def _stored_class(node: Any) -> Any:
    origin = node["origin"]
    if origin and origin not in installed().packages.values():
        raise PluginError(f"it needs the plugin {origin}. Install that: pip install {origin}")
    if "kind" in node:
        cls = installed().load(node["kind"], node["name"])
        cls = cls if isinstance(cls, type) and issubclass(cls, Component) else None
    elif "stored" in node:
        if node["stored"] not in installed().stored_classes:
            raise PluginError(f"it needs the class {node['stored']}. Upgrade {origin}")
        cls = _find_class(installed().stored_classes[node["stored"]])
    else:
        cls = _find_class(node["class"])
    if cls is None:
        name = node.get("class") or node.get("stored") or node["name"]
        raise PluginError(f"it needs the class {name}. Define or import that before loading")
    return cls


def _find_class(name: str) -> type | None:
    module, _, class_name = name.partition(":")
    if package_of(module) in installed().packages and "__" not in module:
        importlib.import_module(module)
    elif module not in defining_modules:
        return None
    cls = getattr(sys.modules.get(module), class_name, None)
    if not isinstance(cls, type) or cls.__module__ != module:
        return None
    return cls if attrs.has(cls) or hasattr(cls, "from_state") else None
