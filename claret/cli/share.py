"""``claret share``."""

from pathlib import Path

import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import INPUT
from claret.report import findings
from claret.suite.study import Study


@command(output="The copy, such as shared.h5.", report=False)
@click.argument("study", type=INPUT)
def share(study: Path, out: Output) -> Summary:
    """Copy a STUDY to pass on, with no training row, patient name or single prediction."""
    copy = Study.load(study).shareable()
    copy.save(out.path, out.force)
    lines = [
        "The copy holds the figures and the models, and no training row, patient name or single "
        "prediction.",
        *(f"Task “{name}”: {findings.in_use(task)}" for name, task in copy.tasks.items()),
        f"Wrote {out.path}",
    ]
    in_use = {name: task.in_use for name, task in copy.tasks.items()}
    return Summary({"classifiers": in_use, "study": out.path}, lines)
