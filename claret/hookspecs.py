"""What a plugin's entry-point module may offer. Importing this is cheap, as that module must be.

A plugin is a module in the entry-point group ``claret``. It sets ``CLARET_API`` to the version
that it was written for, and names its components without importing them.
"""

from collections.abc import Iterable, Mapping

import attrs
import pluggy

API_VERSION = 1

hookspec = pluggy.HookspecMarker("claret")
hookimpl = pluggy.HookimplMarker("claret")


@attrs.frozen
class Entry:
    """One component. `target` is ``"module:Name"``, or ``"package:file.toml"`` for a suite."""

    kind: str
    name: str
    target: str
    summary: str


@attrs.frozen
class Kind:
    """A kind of component. `base` is the ``"module:Class"`` that its members derive from."""

    name: str
    base: str | None
    summary: str


@hookspec
def claret_components() -> Iterable[Entry]:
    """The components that this plugin adds."""
    return ()


@hookspec
def claret_kinds() -> Iterable[Kind]:
    """The kinds that this plugin opens, to which any plugin may add."""
    return ()


@hookspec
def claret_stored_classes() -> Mapping[str, str]:
    """Stable names for the classes that models are made of, each with its ``"module:Class"``.

    Files hold the name, so the class is free to move or be renamed. A name never changes.
    """
    return {}
