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
    with _counting:
        _users += 1
        _limits.append(_libraries(len(sys.modules)).limit(limits=1))
    try:
        yield
    finally:
        with _counting:
            _users -= 1
            while _limits and not _users:
                _limits.pop().restore_original_limits()


@functools.lru_cache(maxsize=1)
def _libraries(imported_modules: int) -> Any:
    """Looking for BLAS libraries is slow, and only an import can bring a new one."""
    return ThreadpoolController()
