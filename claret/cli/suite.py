"""``claret suite``."""

import click

from claret.cli.frame import Summary, command
from claret.registry import installed


@command()
@click.argument("name", required=False)
def suite(name: str | None) -> Summary:
    """Print the packaged suite NAME. Save it, edit it, and give the file to train --suite."""
    if name is None:
        suites = {found.entry.name: found.entry.summary for found in installed().entries("suite")}
        return Summary({"suites": suites}, [f"{key:10} {about}" for key, about in suites.items()])
    text = installed().load("suite", name).read_text("utf-8")
    return Summary({"name": name, "toml": text}, [text.rstrip()])
