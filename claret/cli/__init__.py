"""The command line. A plugin's command is built with `command`."""

from claret.cli.frame import Output, Summary, command

__all__ = ["Output", "Summary", "command"]
