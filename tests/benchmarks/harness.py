"""Timing beside a peer, and whole commands with their peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from claret import using


def real_data():
    return Path(os.environ["CLARET_TEST_DATA"])


def seconds(work, repeats=1):
    """The best wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def one_thread(work, repeats=3):
    """`seconds` with one job and one BLAS thread. Repeats leave compiling out."""
    with using(jobs=1), threadpool_limits(1):
        return seconds(work, repeats)


def show_ratio(what, ours, peer, peer_name):
    print(f"{what}: {ours:.4g} s; {peer_name}: {peer:.4g} s; {peer / ours:.1f}× faster", flush=True)


_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_command(*words):
    """Seconds and peak gigabytes.

    Run ``claret`` from a small parent, whose memory a child's peak would otherwise include.
    """
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "claret", *map(str, words)]
    start = time.perf_counter()
    kibibytes = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return time.perf_counter() - start, kibibytes * 1024 / 1e9


def show_command(what, *words):
    elapsed, gigabytes = run_command(*words)
    print(f"{what}: {elapsed:.2f} s, {gigabytes:.2f} GB", flush=True)
    return elapsed
