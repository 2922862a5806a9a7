"""``claret train``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import INPUT, Number
from claret.cli.source_options import given, source_options
from claret.cli.study_summary import study_summary
from claret.suite.data.opening import open_data
from claret.suite.suite_file import load_suite


@command(output="The study file, such as study.h5. Its report is written beside it.")
@click.argument("data", type=INPUT)
@click.option("--suite", metavar="NAME|FILE", help="A packaged suite or a TOML file.")
@click.option("--test", type=INPUT, help="Test on this, not in folds.")
@click.option("--folds", type=int, help="Folds of the cross-validation.  [default: 8]")
@click.option("--classifier", multiple=True, help="Use only this classifier; may be repeated.")
@click.option("--positive", metavar="CLASS", help="The positive class.  [default: the rarest]")
@click.option("--metric", help="The statistic to tune and choose by.  [default: auc]")
@click.option("--sensitivity", type=Number(), help="Set the threshold for this sensitivity.")
@click.option("--per-patient", is_flag=True, default=None, help="Judge patients, not rows.")
@source_options("train")
def train(
    data: Path,
    out: Output,
    suite: str | None,
    test: Path | None,
    classifier: tuple[str, ...],
    **options: Any,
) -> Summary:
    """Tune and compare classifiers on labeled DATA, a table or a folder of scans.

    The exit status is 1 if the suite's acceptance limits are not met.
    """
    overrides = ("folds", "positive", "metric", "sensitivity", "per_patient")
    changes = given({name: options.pop(name) for name in overrides})
    labeled = open_data(data, **given(options))
    plan = load_suite(suite or labeled.source.default_suite).replace(**changes)
    page = out.beside(out.path.with_suffix(".html")) if out.report else None
    study = (plan.only(classifier) if classifier else plan).run(labeled, test)
    with ExitStack() as outputs:  # both are written before either replaces an old one
        if page:
            from claret.report.study_report import study_page

            study_page(study).write(outputs.enter_context(page.staged()))
        study.save(out.path, out.force)
    return study_summary(study, {"study": out.path, "report": page.path if page else None})
