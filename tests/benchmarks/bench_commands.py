"""Every command on a small, a usual and a tenfold input: as a process, and in Python.

"First run" has an empty numba cache.
"""

import os
import sys
import tempfile

from tests.benchmarks.command_inputs import COMMANDS, Size
from tests.benchmarks.harness import run_command, seconds


def forced(words):
    return [*words, "--force"] if "-o" in words else words


def row(prepare):
    words, work = prepare(Size.SMALL)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        first, _ = run_command(*forced(words))
        del os.environ["NUMBA_CACHE_DIR"]
    small_in_python, (small, _) = seconds(work, 2), run_command(*forced(words))
    usual, usual_gigabytes = run_command(*forced(prepare(Size.USUAL)[0]))
    words, work = prepare(Size.TENFOLD)
    large, gigabytes = run_command(*forced(words))
    print(
        f"| `{prepare.__name__}` | {first:.1f} | {small:.1f} | {small_in_python:.2f} "
        f"| {usual:.1f} | {large:.1f} | {seconds(work):.1f} "
        f"| {usual_gigabytes:.2f}, {gigabytes:.2f} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| | First run | Small | in Python | Usual | Tenfold | in Python | GB |")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for each in COMMANDS:
            if each.__name__ in (sys.argv[1:] or [each.__name__]):
                row(each)
