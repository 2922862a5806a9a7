"""What a plugin's entry-point module may offer. Importing this is cheap, as that module must be.

A plugin is a module in the entry-point group ``claret``. It sets ``CLARET_API`` to the version
that it was written for, and names its components without importing them.
"""

from collections.abc import Iterable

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
