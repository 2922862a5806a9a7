"""The one parallel map. Results never depend on how many workers there are."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

import attrs
from numpy.random import Generator

from claret.runtime.blas import limit_this_thread, one_blas_thread
from claret.runtime.cluster import on_cluster
from claret.runtime.job import Job, Run
from claret.runtime.resuming import resumable
from claret.runtime.settings import Settings, check_abort, current, using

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
    nothing and returns its result. Each call has one BLAS thread. A map inside it gets only the
    cores for which no item is left. A map with a `stage` name is long work: it reports progress,
    runs on the cluster if there is one, and can be resumed.

    Args:
        function: Gets an item, `shared` and a random generator.
        items: By key.
        shared: What all items need.
        stage: The name of long work.

    Returns:
        The results by key, in the items' order.
    """
    return dict(parallel_stream(function, items, shared, stage, ahead=len(items)))


def parallel_each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """``[work(item) for item in items]`` on this computer's cores, for short steps.

    `work` may be a closure, and may fill its own part of an array.
    """
    if len(items) < 2:
        return [work(item) for item in items]
    return list(parallel_map(lambda item, *_: work(item), dict(enumerate(items)), None).values())


def parallel_runs(work: Callable[[slice], Result], count: int, size: int) -> list[Result]:
    """The results of `work` on slices of `count` rows, `size` at a time. None are one run."""
    starts = range(0, count or 1, max(size, 1))
    return parallel_each(work, [slice(start, min(start + starts.step, count)) for start in starts])


def parallel_stream(
    function: Callable[[Item, Shared, Generator], Result],
    items: Mapping[Key, Item],
    shared: Shared,
    stage: str = "",
    ahead: int = 2,
) -> Iterator[tuple[Key, Result]]:
    """`parallel_map` as pairs of key and result, in the items' order.

    `function`, `items`, `shared` and `stage` are the same. At most `ahead` results per worker wait
    in memory.
    """
    settings = current()
    job = Job(function, shared, settings.seed, settings.task)
    if settings.task and settings.workers == 1:
        yield from ((key, job(key, item)) for key, item in items.items())
        return
    ended, monitor = threading.Event(), settings.monitor
    inner = attrs.evolve(monitor, abort=lambda: ended.is_set() or monitor.abort())
    run, workers = _runner(job, settings, bool(stage and items))
    unfinished = set(items)

    def share() -> int:
        return max(workers // max(len(unfinished), 1), 1)

    def monitored(key: Key, item: Item) -> Result:
        with using(monitor=inner, share=share):
            result: Result = run(key, item)
        unfinished.remove(key)
        return result

    pool, waiting = ThreadPoolExecutor(workers, initializer=limit_this_thread), iter(items.items())
    running: deque[tuple[Key, Future[Result]]] = deque()
    try:
        with one_blas_thread():
            for done in range(len(items)):
                for key, item in islice(waiting, ahead * workers - len(running)):
                    running.append((key, pool.submit(monitored, key, item)))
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


def _runner(job: Job, settings: Settings, is_stage: bool) -> tuple[Run, int]:
    """What runs one item, here or on the cluster, and how many may run at once."""
    run: Run = job
    workers = settings.workers
    if is_stage and settings.scheduler:
        run, workers = on_cluster(job, settings.scheduler)
    if is_stage and settings.checkpoints:
        run = resumable(run, job, settings.checkpoints)
    return run, workers
