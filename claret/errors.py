"""The errors and cautions that users are meant to read."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

DISCLAIMER = "CLARET is research software, not a medical device."


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause; the command exits with 2."""


class PluginError(InputError):
    """A component that was asked for is unknown, not installed or broken."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


class ClaretWarning(UserWarning):
    """The work finished, but without a part that was asked for, such as a grid value."""


class Aborted(Exception):
    """The abort callback asked to stop."""


def describe(error: BaseException) -> str:
    """One line on what went wrong, with the error's type unless it was written for users."""
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    words = [str(name) for name in names]
    return ", ".join(words[:most]) + (f", … ({len(words)} in all)" if len(words) > most else "")


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a library raises on a missing, empty or damaged file into one message."""
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    try:
        yield
    except MissingExtra as error:
        raise MissingExtra(f"{path}: {error}") from error
    except (InputError, Aborted):
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the text is not UTF-8. Save it as UTF-8") from error
    except Exception as error:
        raise InputError(f"{path}: cannot be read as {what} ({error})") from error


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name before the message of code that knows only arrays."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"This needs the extra {extra}. Install CLARET again with it; in its folder: "
            f"pip install '.[{extra}]'"
        ) from error
