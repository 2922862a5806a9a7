"""``claret validate``."""

from pathlib import Path
from typing import Any

import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import FURTHER_OUTPUT, INPUT
from claret.cli.source_options import given, source_options
from claret.report import plain_words, validation_report
from claret.report.findings import limit
from claret.report.writing import write_report
from claret.suite import validation
from claret.suite.study import Study

_ABOUT_THE_NEW_SET = (
    "label",
    "group",
    "independent",
    "class_",
    "metadata",
    "sheet",
    "covariate",
    "skip",
)


@command(output="The report, such as validation.html.", report=False)
@click.argument("study", type=INPUT)
@click.argument("data", type=INPUT)
@click.option("--classifier", help="Which of the study's classifiers.  [default: the best]")
@click.option("--other-patients", is_flag=True, help="Names known from training are other people.")
@click.option(
    "--weighting",
    type=click.Choice(["patients", "rows"]),
    help="What counts equally.  [default: as in the study]",
)
@click.option("--export", type=FURTHER_OUTPUT, help="A folder for the tables and the figures.")
@source_options("train", only=_ABOUT_THE_NEW_SET)
def validate(study: Path, data: Path, out: Output, export: Path | None, **options: Any) -> Summary:
    """Score a finished STUDY on new labeled DATA, at its stored threshold. Nothing is refitted.

    DATA is read as the training data was, unless options say otherwise. The exit status is 1 if
    the suite's acceptance limits are not met.
    """
    out.must_end_in(".html", ".htm")
    folder = export and out.beside(export).path
    found = validation.validate(Study.load(study), data, **given(options))
    write_report(found, out.path, folder)
    lines = [*found.external.notes, ""] if found.external.notes else []
    for name, task in found.external.tasks.items():
        before = found.internal.tasks[name].seen_from(task.winner.name)
        lines += [
            f"Task “{name}”",
            validation_report.side_by_side(before, task).rename_axis(None).to_string(),
            plain_words.headline(name, task, found.external.unit)[0],
            *validation_report.sentences(found, name),
            *found.differences[name],
            *(limit(task, verdict) for verdict in task.verdicts),
            "",
        ]
    written = {"report": out.path, "export": export}
    lines += [*found.cautions, *(f"Wrote the {k}: {path}" for k, path in written.items() if path)]
    return Summary(found.summary() | written, lines, 0 if found.external.passed else 1)
