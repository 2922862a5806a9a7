"""The one parallel map. Results never depend on how many workers there are."""

import functools
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

import attrs
from numpy.random import Generator
from threadpoolctl import ThreadpoolController

from claret.runtime.settings import Settings, check_abort, current, generator, using

Key = TypeVar("Key")
Item = TypeVar("Item")
Shared = TypeVar("Shared")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item, Shared, Generator], Result],
    items: Mapping[Key, Item],
    shared: Shared,
    stage: str = "",
) -> dict[Key, Result]:
    """``{key: function(item, shared, rng)}``, with each `rng` derived from the seed and the key.

    Keys are text, numbers or tuples of those. `function` stands at a module's top level, changes
    nothing and returns its result. Each call has one BLAS thread, and a map inside it runs
    serially. A `stage` name turns on the progress callback.
    """
    return dict(parallel_stream(function, items, shared, stage, ahead=len(items)))


def parallel_stream(
    function: Callable[[Item, Shared, Generator], Result],
    items: Mapping[Key, Item],
    shared: Shared,
    stage: str = "",
    ahead: int = 2,
) -> Iterator[tuple[Key, Result]]:
    """`parallel_map` as pairs in the items' order, with at most `ahead` per worker in memory."""
    settings = current()
    if settings.task:
        for key, item in items.items():
            yield key, _run(function, key, item, shared, settings)
        return
    ended = threading.Event()
    monitor = settings.monitor
    inner = attrs.evolve(monitor, abort=lambda: ended.is_set() or monitor.abort())
    inside = attrs.evolve(settings, monitor=inner)
    pool = ThreadPoolExecutor(settings.workers)
    waiting = iter(items.items())
    running: deque[tuple[Key, Future[Result]]] = deque()
    try:
        with _blas(len(sys.modules)).limit(limits=1):
            for done in range(len(items)):
                for key, item in islice(waiting, ahead * settings.workers - len(running)):
                    running.append((key, pool.submit(_run, function, key, item, shared, inside)))
                if stage:
                    monitor.progress(stage, done, len(items))
                key, future = running.popleft()
                while not wait([future], timeout=0.1).done:
                    check_abort()
                yield key, future.result()
        if stage:
            monitor.progress(stage, len(items), len(items))
    finally:
        ended.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _run(
    function: Callable[[Item, Shared, Generator], Result],
    key: object,
    item: Item,
    shared: Shared,
    settings: Settings,
) -> Result:
    with using(seed=settings.seed, monitor=settings.monitor, task=(*settings.task, key)):
        check_abort()
        return function(item, shared, generator())


@functools.lru_cache(maxsize=1)
def _blas(imported_modules: int) -> Any:
    """Looking for BLAS libraries is slow, and only an import can bring a new one."""
    return ThreadpoolController()
