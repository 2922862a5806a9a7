"""The command line. A plugin's command is built with `command`."""

from claret.cli.frame import Output, Summary, command
from claret.cli.options import (
    FURTHER_OUTPUT,
    INPUT,
    POSITIVE,
    SPACING,
    Number,
    image_options,
    method_option,
    only_with,
)

__all__ = [
    "FURTHER_OUTPUT",
    "INPUT",
    "POSITIVE",
    "SPACING",
    "Number",
    "Output",
    "Summary",
    "command",
    "image_options",
    "method_option",
    "only_with",
]
