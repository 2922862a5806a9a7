"""One BLAS thread while any parallel map runs. The thread count changes the last bits of sums."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_counting = threading.Lock()
_limits: list[Any] = []
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted only when its last user is done."""
    global _users
    with _changing() as libraries:
        _users += 1
        _limits.append(libraries.select(user_api="blas").limit(limits=1))
    try:
        yield
    finally:
        with _changing():
            _users -= 1
            while _limits and not _users:
                _limits.pop().restore_original_limits()


def limit_this_thread() -> None:
    """For a map's new worker: OpenMP keeps a limit for each thread."""
    with _changing() as libraries:
        if _users:
            libraries.limit(limits=1)


@contextmanager
def _changing() -> Iterator[Any]:
    """After one thread has set a limit, threadpoolctl ignores all others until a block ends."""
    with _counting:
        libraries = _libraries(len(sys.modules))
        yield libraries
        with libraries.limit():
            pass


@functools.lru_cache(maxsize=1)
def _libraries(imported_modules: int) -> Any:
    """Looking for BLAS libraries is slow, and only an import can bring a new one."""
    return ThreadpoolController()
