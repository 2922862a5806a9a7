"""Types and options that read alike in all commands."""

import math
import re
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from claret.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

INPUT = click.Path(path_type=Path)
"""The type of a path to read. No output may replace it."""
FURTHER_OUTPUT = click.Path(path_type=Path)
"""The type of an option that names a path to write. Pass its value to `Output.beside`."""

_NUMBERS = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


class Number(click.types.FloatParamType):
    """A finite number. click's own types let NaN through."""

    name = "number"

    def __init__(self, least: float = -math.inf, most: float = math.inf, above: bool = False):
        self._range = click.FloatRange(least, most, min_open=above)

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number", param, ctx)
        return float(self._range(number, param, ctx))


POSITIVE = Number(0, 1e12, above=True)


def _sizes(text: str) -> tuple[float, ...]:
    words = text.split() if " " in text else text.split(",")
    if len(words) not in (2, 3):
        raise click.BadParameter("give two or three numbers, as in 2 0.5 0.5")
    return tuple(POSITIVE.convert(word, None, None) for word in words)


SPACING = click.types.FuncParamType(_sizes)
"""The type of an option that takes two sizes or three, with spaces or commas between them."""

method_option = click.option(
    "--method",
    type=click.Choice(["default", "paper"]),
    default="default",
    show_default=True,
    help="paper is the method as published.",
)


def image_options(function: F) -> F:
    """Give a command's `function` the options ``--spacing``, ``--axes`` and ``--dataset``.

    Their values are those that `claret.io.open_image` takes.
    """
    for option in (
        click.option("--dataset", help="Which image, if a file holds several."),
        click.option("--axes", help="The file's axes in its order, as in zyx, if it does not say."),
        click.option("--spacing", type=SPACING, metavar="[Z] Y X", help="The voxel size."),
    ):
        function = option(function)
    return function


def only_with(what: str, holds: object, *options: str) -> None:
    """Refuse those `options` that the user typed, unless `what` they go with `holds`."""
    context = click.get_current_context()
    for param in () if holds else context.command.params:
        typed = context.get_parameter_source(param.name or "") is ParameterSource.COMMANDLINE
        if typed and param.opts[0] in options:
            raise InputError(f"{param.opts[0]} goes only with {what}")


class Command(click.Command):
    """Hands a `SPACING` its numbers as one word, because click needs to know their count."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names = {name for param in self.params if param.type is SPACING for name in param.opts}
        for at in reversed([n + 1 for n, word in enumerate(args) if word in names]):
            if numbers := list(takewhile(_NUMBERS.fullmatch, args[at : at + 3])):
                args = [*args[:at], " ".join(numbers), *args[at + len(numbers) :]]
        return super().parse_args(ctx, args)
