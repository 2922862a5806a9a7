"""Data sources' parameters as options of ``train`` and ``predict``."""

import typing
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from claret.base.component import Parameter
from claret.cli.options import INPUT
from claret.registry import installed

F = TypeVar("F", bound=Callable[..., Any])


def source_options(command: str, only: Collection[str] | None = None) -> Callable[[F], F]:
    """Add the options of every installed source, or `only` some. Pass them through `given`."""
    declared = {
        name: found
        for source in installed().working("source").values()
        for name, found in source.parameters().items()
        if found.command == command and (only is None or name in only)
    }

    def decorate(function: F) -> F:
        for found in reversed(declared.values()):
            flag = f"--{found.name.rstrip('_').replace('_', '-')}"
            option = click.option(flag, found.name, default=None, help=found.help, **_form(found))
            function = option(function)
        return function

    return decorate


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _form(declared: Parameter) -> dict[str, Any]:
    origin, arguments = typing.get_origin(declared.type), typing.get_args(declared.type)
    if origin is typing.Literal:
        return {"type": click.Choice(arguments)}
    kind = arguments[0] if arguments else declared.type
    if kind is bool:
        return {"is_flag": True}
    return {
        "type": INPUT if kind is Path else kind,
        "multiple": origin is tuple,
    }
