"""A component is a frozen attrs class whose fields are its parameters."""

import math
import numbers
import types
import typing
from abc import ABC
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import attrs

from claret.errors import InputError, listed, naming
from claret.registry import installed

MOST_GRID_VALUES = 1000

defining_modules: set[str] = set()
"""The modules that have defined a component in this process, scripts and notebooks too."""


def linear(start: float, stop: float, step: float = 1) -> tuple[float, ...]:
    """The grid start, start + step, … up to and including stop."""
    if not (step > 0 and 0 <= (stop - start) / step < MOST_GRID_VALUES):
        raise InputError(f"no grid of up to 1,000 values goes from {start} to {stop} by {step}")
    return tuple(round(start + i * step, 12) for i in range(int((stop - start) / step + 1e-9) + 1))


def logarithmic(start: float, stop: float, factor: float = 10) -> tuple[float, ...]:
    """The grid start, start × factor, … up to and including stop."""
    if not (0 < start <= stop and factor > 1):
        raise InputError(f"no logarithmic grid goes from {start} to {stop} by factors of {factor}")
    steps = linear(0, math.log(stop / start, factor))
    return tuple(float(f"{start * factor**step:.12g}") for step in steps)


@attrs.frozen
class Parameter:
    """The declaration of one field, for validation, tuning, help texts and forms.

    Attributes:
        name: The field's.
        type: Its annotation.
        default: Its value where none is given.
        help: A sentence for users.
        grid: The values to try in tuning.
        minimum: The least value allowed.
        above: What the value must exceed.
        maximum: The largest value allowed.
        command: The command of which it is an option, if any.
    """

    name: str
    type: Any
    default: Any
    help: str = ""
    grid: tuple[Any, ...] = ()
    minimum: float | None = None
    above: float | None = None
    maximum: float | None = None
    command: str | None = None

    def check(self, value: Any) -> Any:
        """The value in the declared type, or an error that says what is allowed."""
        try:
            value = _conform(value, self.type)
        except TypeError as error:
            raise InputError(f"{self.name} must be {error}, not {value!r}") from None
        if isinstance(value, numbers.Real):
            if self.minimum is not None and value < self.minimum:
                raise InputError(f"{self.name} must be at least {self.minimum}, not {value}")
            if self.above is not None and value <= self.above:
                raise InputError(f"{self.name} must be above {self.above}, not {value}")
            if self.maximum is not None and not value <= self.maximum:
                raise InputError(f"{self.name} must be at most {self.maximum}, not {value}")
        return value


def parameter(
    default: Any,
    help: str = "",
    *,
    grid: Sequence[Any] = (),
    minimum: float | None = None,
    above: float | None = None,
    maximum: float | None = None,
    command: str | None = None,
) -> Any:
    """Declare a field of a component.

    Args:
        default: Its value where none is given.
        help: A sentence for users.
        grid: The values to try. A field that has some is tuned unless the user sets it.
        minimum: The least value allowed.
        above: What the value must exceed.
        maximum: The largest value allowed.
        command: ``"train"`` or ``"predict"`` makes a data source's field an option of that.

    Returns:
        An attrs field.
    """
    limits = {"minimum": minimum, "above": above, "maximum": maximum}
    declared = {"help": help, "grid": tuple(grid), "command": command, **limits}
    return attrs.field(default=default, metadata={"claret": declared})


def _conform(value: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        wanted = []
        for option in arguments:
            try:
                return _conform(value, option)
            except TypeError as error:
                wanted.append(str(error))
        raise TypeError(" or ".join(wanted))
    if origin is typing.Literal and value not in arguments:
        raise TypeError(f"one of {listed(arguments)}")
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise TypeError("a list")
        kinds = arguments[:1] * len(value) if ... in arguments else arguments
        if len(kinds) != len(value):
            raise TypeError(f"a list of {len(kinds)}")
        return tuple(map(_conform, value, kinds))
    if kind in (int, float):
        number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (number and math.isfinite(value)) or (kind is int and value != int(value)):
            raise TypeError("a whole number" if kind is int else "a number")
        return kind(value)
    if kind is Path and isinstance(value, str):
        return Path(value)
    words = {str: "text", bool: "true or false", Path: "a path", types.NoneType: "unset"}
    if kind in words and not isinstance(value, kind):
        raise TypeError(words[kind])
    return value


class Component(ABC):
    """The base of everything that a plugin registers. Decorate subclasses with `attrs.frozen`."""

    kind: ClassVar[str]
    _declared: ClassVar[Mapping[str, Parameter]] = {}
    given: frozenset[str]
    """The parameters that the caller set, which are therefore not tuned."""

    def __new__(cls, *values: Any, **named: Any) -> Self:
        component = super().__new__(cls)
        object.__setattr__(
            component, "given", frozenset([*[*cls._declared][: len(values)], *named])
        )
        return component

    @classmethod
    def __attrs_init_subclass__(cls) -> None:
        defining_modules.add(cls.__module__)
        cls._declared = {
            field.name: Parameter(
                field.name, field.type, field.default, **field.metadata.get("claret", {})
            )
            for field in attrs.fields(attrs.resolve_types(typing.cast(Any, cls)))
        }

    def __attrs_post_init__(self) -> None:
        for name, declared in self._declared.items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    @classmethod
    def parameters(cls) -> Mapping[str, Parameter]:
        """The declared parameters by name."""
        return cls._declared

    @classmethod
    def registered_name(cls) -> str:
        """The name in the registry; for a class from a script, the class's own in lower case."""
        return installed().name_of(cls) or cls.__name__.lower()

    def settings(self) -> dict[str, Any]:
        """The parameters' values by name."""
        return {name: getattr(self, name) for name in self._declared}

    def replace(self, **values: Any) -> Self:
        """A copy with other values for some parameters."""
        if unknown := [name for name in values if name not in self._declared]:
            known = listed(self._declared) or "none"
            raise InputError(
                f"{self.registered_name()} has no parameter {unknown[0]!r}. It has: {known}"
            )
        with naming(self.registered_name()):
            copy = type(self)(**self.settings() | values)
        object.__setattr__(copy, "given", self.given.union(values))
        return copy


def create(kind: str, name: str, /, **values: Any) -> Any:
    """Make a registered component: ``create("classifier", "forest", trees=500)``.

    Args:
        kind: Such as ``classifier``, ``preprocessor`` or ``statistic``.
        name: As ``claret plugins list`` shows it.
        **values: Its parameters.

    Returns:
        An instance of the registered class.
    """
    return installed().load(kind, name)().replace(**values)
