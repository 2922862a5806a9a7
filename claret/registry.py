"""Finds plugins through their entry points, and imports a component when it is asked for."""

import functools
import pkgutil
from collections.abc import Iterable
from importlib import metadata, resources
from typing import Any

import attrs
import pluggy

from claret import hookspecs
from claret.errors import PluginError, describe, listed
from claret.hookspecs import API_VERSION, Entry, Kind


@attrs.frozen
class Registered:
    """An entry and the distribution that it comes from."""

    entry: Entry
    origin: str


class Registry:
    """Components by kind and name. A broken plugin lands in `problems` and harms no other."""

    def __init__(self, points: Iterable[metadata.EntryPoint] = ()) -> None:
        self.kinds: dict[str, Kind] = {}
        self.problems: list[str] = []
        self.packages: dict[str, str] = {}
        """The distribution of each top-level package that holds a plugin."""
        self.stored_classes: dict[str, str] = {}
        """``"module:Class"`` by stable name, which is ``"package:Name"``."""
        self._claims: dict[tuple[str, str], list[Registered]] = {}
        for point in sorted(points, key=lambda point: _origin(point) != "claret"):
            try:
                self.register(point.load(), _origin(point))
            except (Exception, SystemExit) as error:
                self.problems.append(f"{_origin(point)} ({point.value}): {describe(error)}")

    def register(self, plugin: Any, origin: str) -> None:
        """Add a plugin module. Its hooks run in a manager of their own: all is taken or nothing."""
        if (version := getattr(plugin, "CLARET_API", None)) != API_VERSION:
            raise PluginError(
                f"it declares CLARET_API = {version!r}; this CLARET has API version {API_VERSION}"
            )
        manager = pluggy.PluginManager("claret")
        manager.add_hookspecs(hookspecs)
        manager.register(plugin)
        manager.check_pending()
        kinds = [kind for found in manager.hook.claret_kinds() for kind in found]
        entries = [entry for found in manager.hook.claret_components() for entry in found]
        stored = {
            f"{package_of(target)}:{name}": target
            for found in manager.hook.claret_stored_classes()
            for name, target in found.items()
        }
        if not all(isinstance(kind, Kind) for kind in kinds):
            raise PluginError("claret_kinds must return Kind objects")
        if not all(isinstance(entry, Entry) for entry in entries):
            raise PluginError("claret_components must return Entry objects")
        for kind in kinds:
            self.kinds.setdefault(kind.name, kind)
        for entry in entries:
            self.packages.setdefault(package_of(entry.target), origin)
            self._claim(Registered(entry, origin))
        self.stored_classes = stored | self.stored_classes

    def _claim(self, new: Registered) -> None:
        claims = self._claims.setdefault((new.entry.kind, new.entry.name), [])
        if claims:
            self.problems.append(_clash([claims[0], new]))
        claims.append(new)

    def entries(self, kind: str | None = None) -> list[Registered]:
        """What is on offer, first-party components first."""
        return [claims[0] for key, claims in self._claims.items() if kind in (None, key[0])]

    def find(self, kind: str, name: str) -> Registered:
        """CLARET's own component keeps its name. Between two others, the name is refused."""
        claims = self._claims.get((kind, name))
        if not claims:
            known = listed((found.entry.name for found in self.entries(kind)), most=40)
            broken = "".join(f"\nA plugin has a problem: {problem}" for problem in self.problems)
            raise PluginError(f"There is no {kind} {name!r}. Choose from: {known}{broken}")
        if len(claims) > 1 and claims[0].origin != "claret":
            raise PluginError(_clash(claims))
        return claims[0]

    def load(self, kind: str, name: str) -> Any:
        """Import a component's class or a command. For a suite, give its file."""
        found = self.find(kind, name)
        try:
            if kind == "suite":
                package, file = found.entry.target.split(":")
                return resources.files(package) / file
            target = pkgutil.resolve_name(found.entry.target)
            base = self.kinds[kind].base if kind in self.kinds else None
            if base and not issubclass(target, pkgutil.resolve_name(base)):
                raise PluginError(f"{found.entry.target} must derive from {base}")
        except (Exception, SystemExit) as error:
            raise PluginError(
                f"The {kind} {name!r} of {found.origin} is broken: {describe(error)}"
            ) from error
        return target

    def working(self, kind: str) -> dict[str, Any]:
        """Every component of a kind that loads. ``claret plugins list`` names the others."""
        loaded = {}
        for found in self.entries(kind):
            try:
                loaded[found.entry.name] = self.load(kind, found.entry.name)
            except PluginError:
                continue
        return loaded

    def name_of(self, cls: type) -> str | None:
        """The name under which a class is registered, if it is."""
        package = package_of(cls.__module__)
        for found in self.entries(getattr(cls, "kind", None)):
            module, _, name = found.entry.target.partition(":")
            if name == cls.__qualname__ and package_of(module) == package:
                return found.entry.name
        return None

    def stored_name_of(self, cls: type) -> str | None:
        """The stable name under which a class is stored, if it has one."""
        target = f"{cls.__module__}:{cls.__qualname__}"
        return next((name for name, at in self.stored_classes.items() if at == target), None)


def package_of(target: str) -> str:
    """The top-level package of a module or a ``"module:Name"``."""
    return target.partition(":")[0].partition(".")[0]


def _origin(point: metadata.EntryPoint) -> str:
    return point.dist.name if point.dist else point.name


def _clash(claims: list[Registered]) -> str:
    first = claims[0]
    advice = "CLARET's own is used" if first.origin == "claret" else "Uninstall or rename one"
    origins = " and ".join(claim.origin for claim in claims)
    return f"{origins} both claim the {first.entry.kind} name {first.entry.name!r}. {advice}"


@functools.cache
def installed() -> Registry:
    """The registry of all installed plugins."""
    return Registry(metadata.entry_points(group="claret"))
