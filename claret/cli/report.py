"""``claret report``."""

from pathlib import Path

import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import FURTHER_OUTPUT, INPUT
from claret.cli.study_summary import study_summary
from claret.report.writing import write_report
from claret.suite.study import Study


@command(output="The HTML file.", report=False)
@click.argument("study", type=INPUT)
@click.option(
    "--export", type=FURTHER_OUTPUT, help="A folder for the tables, figures and predictions."
)
def report(study: Path, out: Output, export: Path | None) -> Summary:
    """Write a STUDY's report as one page that works offline.

    The exit status is 1 if the suite's acceptance limits are not met.
    """
    out.must_end_in(".html", ".htm")
    loaded = Study.load(study)
    write_report(loaded, out.path, export and out.beside(export).path)
    return study_summary(loaded, {"report": out.path, "export": export})
