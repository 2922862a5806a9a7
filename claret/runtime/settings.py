"""The cores, the seed and the callbacks of the work in hand."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

import attrs
import numpy as np

from claret.errors import Aborted


@attrs.frozen
class Monitor:
    """Callbacks of a long run.

    Attributes:
        progress: Gets a stage's name, and how many of how many items are done.
        status: Gets a sentence on what is happening.
        abort: Gives True to stop the run. It may be asked from any thread.
    """

    progress: Callable[[str, int, int], None] = lambda stage, done, total: None
    status: Callable[[str], None] = lambda message: None
    abort: Callable[[], bool] = lambda: False


class Memory(Protocol):
    """Results of finished tasks, by a digest of all that they depend on."""

    began_empty: bool

    def recall(self, digest: str) -> tuple[Any] | None: ...

    def keep(self, digest: Callable[[], str], result: Any, seconds: float) -> None: ...


@attrs.frozen
class Settings:
    """What `using` has set."""

    jobs: int | None = None
    seed: int = 0
    monitor: Monitor = attrs.field(factory=Monitor)
    scheduler: str | None = None
    """The address of a Dask scheduler, on whose workers the named stages run."""
    checkpoints: Memory | None = None
    """Where the named stages keep finished tasks, for a run that may be interrupted."""
    task: tuple[Any, ...] = ()
    """The keys of the parallel map's items that the caller is inside of."""
    share: Callable[[], int] | None = None
    """Inside such an item: how many cores it has to itself at the moment."""

    @property
    def workers(self) -> int:
        """How many tasks may run at once."""
        if self.share:
            return self.share()
        allowed = getattr(os, "sched_getaffinity", None)
        return self.jobs or (len(allowed(0)) if allowed else os.cpu_count() or 1)


_DEFAULTS = Settings()
_current = ContextVar("claret", default=_DEFAULTS)


def current() -> Settings:
    """The settings in force."""
    return _current.get()


@contextmanager
def using(**changes: Any) -> Iterator[Settings]:
    """Change the settings for the work in the block.

    Args:
        changes: Any of `jobs` (cores), `seed`, `monitor` (a `Monitor`), `scheduler` (a Dask
            cluster's address) and `checkpoints` (a `claret.io.Checkpoints`).
    """
    token = _current.set(attrs.evolve(current(), **changes))
    try:
        yield current()
    finally:
        _current.reset(token)


def generator(*key: object) -> np.random.Generator:
    """A random generator that depends only on the seed, the running task and `key`."""
    settings = current()
    digest = hashlib.sha256(repr((*settings.task, *key)).encode()).digest()
    return np.random.default_rng([settings.seed, int.from_bytes(digest[:16])])


def say(message: str) -> None:
    """Give a `message` to the status callback."""
    current().monitor.status(message)


def check_abort() -> None:
    """Raise `Aborted` if the abort callback asks for it. Call this between long steps."""
    if current().monitor.abort():
        raise Aborted
