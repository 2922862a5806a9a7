"""Skips the items of a job that an interrupted run has finished on the very same input."""

import functools
import hashlib
import io
import pickle
import sys
import time
import types
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from claret.runtime.job import Job, Run
from claret.runtime.settings import Memory, current

Result = TypeVar("Result")


def resumed(function: Callable[..., Result], *arguments: Any) -> Result:
    """``function(*arguments)``, unless an interrupted run got past it. For a step made of maps."""
    settings = current()
    if settings.checkpoints is None:
        return function(*arguments)
    job = Job(function, arguments, settings.seed)
    result: Result = resumable(lambda *_: function(*arguments), job, settings.checkpoints)(0, None)
    return result


def resumable(run: Run, job: Job, memory: Memory) -> Run:
    """`run`, with its results kept in `memory` and taken from there."""
    common, may_recall = functools.cache(lambda: fingerprint(job)), not memory.began_empty
    files = _stamps_within(job)

    def run_or_recall(key: Any, item: Any) -> Any:
        # The files are looked at before the work, so that a change during it is not missed.
        before = files, _stamps_within(item)
        digest = functools.cache(lambda: fingerprint((common(), before, key, item)))
        if may_recall and (found := memory.recall(digest())) is not None:
            return found[0]
        start = time.perf_counter()
        result = run(key, item)
        memory.keep(digest, result, time.perf_counter() - start)
        return result

    return run_or_recall


def fingerprint(value: Any) -> str:
    """A digest of a value, the contents of its arrays and the source files of its classes."""
    return hashlib.sha256(_Walker(value, digest_arrays=True).stream.getvalue()).hexdigest()


def _stamps_within(value: Any) -> list[Any]:
    paths = _Walker(value, digest_arrays=False).paths
    return [_stamp(file) for path in paths for file in [path, *_below(path)] if not file.is_dir()]


def _below(path: Path) -> list[Path]:
    files = sorted(path.rglob("*")) if path.is_dir() else []
    return [file for file in files if ".claret-" not in str(file.relative_to(path))]


def _stamp(path: Path) -> tuple[Any, ...]:
    found = path.stat() if path.exists() else None
    return str(path.resolve()), found and (found.st_size, found.st_mtime_ns, found.st_ctime_ns)


class _Walker(pickle.Pickler):
    """Pickle visits every part of a value. What it writes here is never loaded."""

    def __init__(self, value: Any, digest_arrays: bool) -> None:
        self.stream, self.digest_arrays = io.BytesIO(), digest_arrays
        self.paths: list[Path] = []
        super().__init__(self.stream)
        self.fast = True  # equal parts give equal bytes, whether or not they are one object
        try:
            self.dump(value)
        except (pickle.PicklingError, TypeError, ValueError, RecursionError):
            self.stream.write(uuid.uuid4().bytes)  # what cannot be compared is never the same

    def persistent_id(self, found: Any) -> str | None:
        if isinstance(found, np.generic | int | float | str):  # storing makes NumPy's scalars plain
            return repr(found.item() if isinstance(found, np.generic) else found)
        if isinstance(found, np.ndarray) and not found.dtype.hasobject:
            content = np.ascontiguousarray(found if self.digest_arrays else 0).view(np.uint8)
            return f"{found.dtype}{found.shape}{hashlib.sha256(content.data).hexdigest()}"
        if isinstance(found, Path):
            self.paths.append(found)
            return str(found.resolve())
        if isinstance(found, set | frozenset):
            return str(sorted(map(fingerprint, found)))
        if isinstance(found, type | types.FunctionType):
            source = getattr(sys.modules.get(found.__module__), "__file__", None)
            if "<" in found.__qualname__ or (source is None and found.__module__ == "__main__"):
                raise TypeError("its code is not in a file of its own")
            return f"{found.__module__}:{found.__qualname__}{source and _stamp(Path(source))}"
        return None
