"""The command line. A plugin's command is built with `command`."""

from claret.cli.frame import FURTHER_OUTPUT, Output, Summary, command

__all__ = ["FURTHER_OUTPUT", "Output", "Summary", "command"]
