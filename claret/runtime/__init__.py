"""How work runs: the parallel map, progress and abort, and compiled kernels."""

from claret.runtime.kernels import kernel
from claret.runtime.parallel import parallel_each, parallel_map, parallel_runs, parallel_stream
from claret.runtime.resuming import resumed
from claret.runtime.settings import Monitor, check_abort, current, generator, say, using

__all__ = [
    "Monitor",
    "check_abort",
    "current",
    "generator",
    "kernel",
    "parallel_each",
    "parallel_map",
    "parallel_runs",
    "parallel_stream",
    "resumed",
    "say",
    "using",
]
