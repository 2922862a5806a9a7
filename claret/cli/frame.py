"""What every command shares: its options, progress, output rules, errors and Ctrl-C."""

import contextlib
import functools
import json
import math
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import attrs
import click

from claret.errors import InputError
from claret.io.output import check_output, discard_unfinished, staged


class BadInput(click.ClickException):
    """One message and exit status 2."""

    exit_code = 2


@attrs.frozen
class Output:
    """``-o`` with ``--force`` and ``--no-report``. It is checked before the command runs."""

    path: Path
    force: bool
    report: bool

    def staged(self) -> contextlib.AbstractContextManager[Path]:
        """A scratch path at which to create the output file or folder."""
        return staged(self.path, self.force)

    def beside(self, path: Path) -> "Output":
        """A further output under the same rules, checked now."""
        if path.resolve() == self.path.resolve():
            raise InputError(f"{path}: two outputs cannot have the same name")
        check_output(path, self.force)
        return attrs.evolve(self, path=path)


@attrs.frozen
class Summary:
    """What a command prints: `data` with ``--json``, else `lines`."""

    data: Mapping[str, Any]
    lines: Sequence[str]
    status: int = 0


def command(
    output: str | None = None, report: bool = True, **settings: Any
) -> Callable[[Callable[..., Summary]], click.Command]:
    """Make a click command of a function that returns a `Summary`. Use it above click's decorators.

    With `output`, the help text of ``-o``, the function gets ``out``, an `Output`. Arguments of
    the type `Path` count as inputs, which the output may not replace. `settings` go to click.
    """

    def decorate(function: Callable[..., Summary]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, jobs: int | None, seed: int, **arguments: Any) -> None:
            try:
                if output:
                    arguments["out"] = _checked_output(arguments)
                with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
                    summary = _interruptibly(functools.partial(function, **arguments), jobs, seed)
            except (InputError, OSError) as error:
                raise BadInput(str(error)) from error
            except MemoryError as error:
                raise BadInput("There is not enough memory for this input") from error
            click.echo(json.dumps(_plain(summary.data)) if as_json else "\n".join(summary.lines))
            sys.exit(summary.status)

        made: click.Command = click.command(**settings)(run)
        made.params += _options(output, report)
        return made

    return decorate


def _options(output: str | None, report: bool) -> list[click.Option]:
    common = [
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
        click.Option(["--jobs"], type=click.IntRange(1, 1024), help="Cores.  [default: all]"),
        click.Option(
            ["--seed"], type=click.IntRange(0), default=0, help="Random seed.  [default: 0]"
        ),
    ]
    writing = [
        click.Option(
            ["-o", "--output", "out"], type=Path, metavar="PATH", required=True, help=output
        ),
        click.Option(["--force"], is_flag=True, help="Replace existing output."),
        *[click.Option(["--no-report"], is_flag=True, help="Write no report.")] * report,
    ]
    return writing + common if output else common


def _checked_output(arguments: dict[str, Any]) -> Output:
    out = Output(
        arguments.pop("out"), arguments.pop("force"), not arguments.pop("no_report", False)
    )
    values = [each for v in arguments.values() for each in (v if isinstance(v, tuple) else [v])]
    check_output(out.path, out.force, [value for value in values if isinstance(value, Path)])
    return out


def _interruptibly(work: Callable[[], Summary], jobs: int | None, seed: int) -> Summary:
    """Work in a thread: only the main one handles Ctrl-C, and not while it is in a kernel."""
    result: Future[Summary] = Future()
    interrupted = threading.Event()

    def target(progress: Callable[[str, int, int], None]) -> None:
        try:
            from claret.runtime import Monitor, using

            with using(jobs=jobs, seed=seed, monitor=Monitor(progress, abort=interrupted.is_set)):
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


def _plain(value: Any) -> Any:
    """Strict JSON has no arrays, paths, NaN or infinity."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value
