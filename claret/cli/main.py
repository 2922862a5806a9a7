"""The ``claret`` command, whose subcommands all come from the registry."""

import gc
import io
import logging
import os
import sys

import click

from claret.cli.frame import BadInput
from claret.errors import PluginError
from claret.registry import installed


class RegistryGroup(click.Group):
    """Imports a command only to run it, so that ``--help`` is quick and survives broken plugins."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [found.entry.name for found in installed().entries("command")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        try:
            command: click.Command = installed().load("command", cmd_name)
        except PluginError as error:
            raise BadInput(str(error)) from error
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        entries = (found.entry for found in installed().entries("command"))
        with formatter.section("Commands"):
            formatter.write_dl([(entry.name, entry.summary) for entry in entries])


@click.group(
    cls=RegistryGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="claret")
def main() -> None:
    """Classifiers for MR spectra with honest statistics, and image analysis for the life sciences.

    CLARET is research software, not a medical device.
    """


def run() -> None:
    """The process's entry point."""
    # The parallel map owns the cores. Libraries that load later must not start more threads.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    for library in ("tifffile", "nibabel.global"):  # a damaged file gets one message: ours
        logging.getLogger(library).disabled = True
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main(prog_name="claret")
    except SystemExit as stop:
        if stop.code in (2, 130):  # without waiting for kernels that are still running
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(int(stop.code))
        gc.freeze()  # a process that is ending need not look for garbage
        raise
