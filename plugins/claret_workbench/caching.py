"""Keeps what was made of a file until the file changes."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def stamp(path: Path | None) -> tuple[int, ...] | None:
    """Changes when a file does. None if there is no such file."""
    if path is None:
        return None
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino


def version_of(*parts: object) -> str:
    """A short word that changes with the parts. The page asks again when it does."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def cached_by_file(size: int) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """For a function whose first argument is a path."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        cached = functools.lru_cache(size)(lambda _, *arguments: function(*arguments))
        return lambda path, *more: cached(stamp(path), path, *more)

    return decorate
