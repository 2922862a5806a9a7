"""Runs a job's items on the workers of a Dask cluster."""

import functools
import io
import pickle
import time
import warnings
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from claret.errors import InputError, import_extra
from claret.runtime.job import Job, Run
from claret.runtime.settings import check_abort, using

_FEWEST_IN_FLIGHT = 16
"""Workers may still be waiting in a batch queue."""


def on_cluster(job: Job, address: str) -> tuple[Run, int]:
    """What runs one item there, and how many to keep in flight.

    The job is a task of its own, which every item depends on. So its shared data goes to each
    worker once, and the scheduler can make it anew when a worker dies.
    """
    client = _client(address)

    submit = functools.partial(client.submit, pure=False)
    there = submit(_arrive, _packed(job))

    def run(key: Any, item: Any) -> Any:
        check_abort()
        future = submit(_run_item, there, _packed((key, item)))
        while not future.done():  # Dask's own timeouts can lose a result that arrives just then
            check_abort()
            time.sleep(0.01)
        return future.result()

    return run, max(2 * sum(client.nthreads().values()), _FEWEST_IN_FLIGHT)


@functools.cache
def _client(address: str) -> Any:
    distributed = import_extra("distributed", "cluster")
    warnings.filterwarnings("ignore", "Sending large graph")  # scattered data dies with its worker
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error


def _packed(value: Any) -> bytes:
    """With absolute paths, because a worker has another working folder."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, found: Any) -> Any:
            if isinstance(found, Path):
                return Path, (str(found.absolute()),)
            return super().reducer_override(found)

    Pickler(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


def _arrive(packed: bytes) -> Any:
    return pickle.loads(packed)


def _run_item(job: Job, packed: bytes) -> Any:
    threadpool_limits(1)
    with using(jobs=1):
        return job(*pickle.loads(packed))
