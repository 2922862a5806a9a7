"""What every command shares: its options, progress, output rules, errors and Ctrl-C."""

import contextlib
import functools
import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from claret.cli.interruption import interruptibly
from claret.cli.options import FURTHER_OUTPUT, Command
from claret.errors import InputError, listed
from claret.io.storage.output import check_output, left_behind, staged
from claret.io.storage.sparing import spare_inputs


class BadInput(click.ClickException):
    """One message and exit status 2."""

    exit_code = 2


@attrs.frozen
class Output:
    """``-o`` with ``--force`` and ``--no-report``. It is checked before the command runs.

    Attributes:
        path: Where the output goes.
        force: Whether it may replace an earlier one.
        report: Whether a report is wanted.
        inputs: The paths that the command reads, which no output may replace.
    """

    path: Path
    force: bool
    report: bool
    inputs: tuple[Path, ...]

    def staged(self) -> contextlib.AbstractContextManager[Path]:
        """A scratch path at which to create the output file or folder."""
        return staged(self.path, self.force)

    def must_end_in(self, *endings: str) -> None:
        """Refuse a name that promises another format."""
        if not self.path.name.lower().endswith(endings):
            raise InputError(f"{self.path}: the name must end in {', '.join(endings)}")

    def beside(self, path: Path) -> "Output":
        """A further output under the same rules, checked now."""
        if path.resolve() == self.path.resolve():
            raise InputError(f"{path}: two outputs cannot have the same name")
        spare_inputs(path, self.inputs)
        check_output(path, self.force)
        return attrs.evolve(self, path=path)


@attrs.frozen
class Summary:
    """What a command prints: `data` with ``--json``, else `lines`.

    Attributes:
        status: The exit status.
    """

    data: Mapping[str, Any]
    lines: Sequence[str]
    status: int = 0
    then: Callable[[], None] | None = None
    """Work that goes on after the printing, such as serving."""


def command(
    output: str | None = None, report: bool = True, **settings: Any
) -> Callable[[Callable[..., Summary]], click.Command]:
    """Make a click command of a function that returns a `Summary`. Use it above click's decorators.

    All paths but a `FURTHER_OUTPUT` are inputs, which no output may replace.

    Args:
        output: The help text of ``-o``. With it the function gets ``out``, an `Output`.
        report: Whether the command offers ``--no-report``.
        settings: Passed on to click.

    Returns:
        The decorator.
    """

    def decorate(function: Callable[..., Summary]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **arguments: Any) -> None:
            runtime = {name: arguments.pop(name) for name in ("jobs", "seed", "scheduler")}
            try:
                if output:
                    arguments["out"] = _checked_output(arguments, made.params)
                within = click.get_current_context().scope(cleanup=False)
                work = within(functools.partial(_resumably, function, arguments))
                with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
                    summary = interruptibly(work, runtime)
            except (InputError, OSError) as error:
                raise BadInput(str(error)) from error
            except SystemExit:
                if output and (kept := _resume_folder(arguments["out"])).exists():
                    note = f"Finished steps are in {kept}. Repeat the command, or delete that."
                    click.echo(note, err=True)
                raise
            except MemoryError as error:
                raise BadInput("There is not enough memory for this input") from error
            click.echo(json.dumps(_plain(summary.data)) if as_json else "\n".join(summary.lines))
            if summary.then:
                interruptibly(summary.then, runtime)
            sys.exit(summary.status)

        made: click.Command = click.command(cls=Command, **settings)(run)
        made.params += _options(output, report)
        return made

    return decorate


def _options(output: str | None, report: bool) -> list[click.Option]:
    common = [
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
        click.Option(
            ["--jobs"], type=click.IntRange(1, 1024), metavar="N", help="Cores.  [default: all]"
        ),
        click.Option(
            ["--seed"],
            type=click.IntRange(0),
            default=0,
            show_default=True,
            metavar="N",
            help="Random seed.",
        ),
        click.Option(["--scheduler"], metavar="ADDRESS", help="Run on this Dask cluster."),
    ]
    writing = [
        click.Option(
            ["-o", "--output", "out"], type=Path, metavar="PATH", required=True, help=output
        ),
        click.Option(["--force"], is_flag=True, help="Replace existing output."),
    ]
    if report:
        writing.append(click.Option(["--no-report"], is_flag=True, help="Write no report."))
    return writing + common if output else common


def _checked_output(arguments: dict[str, Any], declared: Sequence[click.Parameter]) -> Output:
    path, force = arguments.pop("out"), arguments.pop("force")
    read = (arguments.get(each.name or "") for each in declared if each.type is not FURTHER_OUTPUT)
    values = (each for value in read for each in (value if isinstance(value, tuple) else [value]))
    inputs = tuple(value for value in values if isinstance(value, Path))
    spare_inputs(path, inputs)
    check_output(path, force)
    return Output(path, force, not arguments.pop("no_report", False), inputs)


def _resume_folder(out: Output) -> Path:
    target = out.path.resolve()
    return target.with_name(f".claret-resume-{target.name[:100]}")


def _resumably(function: Callable[..., Summary], arguments: Mapping[str, Any]) -> Summary:
    """Keep finished steps beside the output until the command succeeds or refuses its input."""
    if "out" not in arguments:
        return function(**arguments)
    from claret.io.storage.checkpoints import Checkpoints
    from claret.runtime import using

    target = arguments["out"].path.resolve()
    checkpoints = Checkpoints(_resume_folder(arguments["out"]))
    try:
        with using(checkpoints=checkpoints):
            summary = function(**arguments)
    except InputError:
        if checkpoints.began_empty:  # a typing mistake must not cost an earlier run's work
            checkpoints.clear()
        raise
    checkpoints.clear()
    if others := left_behind(target.parent):
        note = (
            f"Other runs keep their work, which can hold patients' data, in {listed(others)}. "
            "Repeat an interrupted command to finish it, or delete its folder."
        )
        summary = attrs.evolve(
            summary, data={**summary.data, "left_behind": others}, lines=[*summary.lines, note]
        )
    if not (reused := len(checkpoints.reused)):
        return summary
    lines = [f"Resumed an interrupted run. Steps that were already done: {reused}.", *summary.lines]
    return attrs.evolve(summary, data={**summary.data, "resumed": reused}, lines=lines)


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
