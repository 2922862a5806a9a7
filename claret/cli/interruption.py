"""Runs a command's work with a progress bar, and ends it at once on Ctrl-C."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from claret.io.storage.output import discard_unfinished

T = TypeVar("T")


def interruptibly(work: Callable[[], T], runtime: Mapping[str, Any]) -> T:
    """Work in a thread: only the main one handles Ctrl-C, and not while it is in a kernel."""
    result: Future[T] = Future()
    interrupted = threading.Event()

    def target(progress: Callable[[str, int, int], None]) -> None:
        try:
            from claret.runtime import Monitor, using

            with using(**runtime, monitor=Monitor(progress, abort=interrupted.is_set)):
                result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    try:
        with _progress_bar() as progress:
            threading.Thread(target=target, args=[progress], daemon=True).start()
            while not wait([result], timeout=0.2).done:
                pass
    except KeyboardInterrupt:
        interrupted.set()
        discard_unfinished()
        sys.exit(130)
    return result.result()


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", visible=False)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total, visible=done < total
        )
