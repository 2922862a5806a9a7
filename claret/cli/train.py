"""``claret train``."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import attrs
import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import INPUT, Number, only_with
from claret.cli.source_options import given, source_options
from claret.cli.study_summary import study_summary
from claret.errors import ClaretWarning
from claret.io.storage.sparing import is_report, spare_inputs
from claret.suite.data.opening import open_data
from claret.suite.suite_file import load_suite, suite_path


@command(output="The study file, such as study.h5. Its report is written beside it.")
@click.argument("data", type=INPUT)
@click.option("--suite", metavar="NAME|FILE", help="A packaged suite or a TOML file.")
@click.option("--test", type=INPUT, help="Test on this, not in folds.")
@click.option("--folds", type=int, help="Folds of the cross-validation.  [default: 8]")
@click.option(
    "--repeats", type=int, help="How often to draw the folds.  [default: 1 to 5, by size]"
)
@click.option(
    "--weighting",
    type=click.Choice(["patients", "rows"]),
    help="What counts equally.  [default: patients]",
)
@click.option(
    "--keep-model",
    "keep_models",
    multiple=True,
    metavar="NAME",
    help="Keep this classifier's model though it holds training rows and did not win.",
)
@click.option("--classifier", multiple=True, help="Use only this classifier; may be repeated.")
@click.option("--positive", metavar="CLASS", help="The positive class.  [default: the disease]")
@click.option("--metric", help="The statistic to tune and choose by.  [default: auc]")
@click.option("--sensitivity", type=Number(), help="Set the threshold for this sensitivity.")
@click.option("--per-patient", is_flag=True, default=None, help="Judge patients, not rows.")
@click.option(
    "--permutations", type=int, metavar="N", help="Repeat it all N times with shuffled classes."
)
@click.option(
    "--learning-curve", is_flag=True, default=None, help="Train the best on fewer patients too."
)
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
    only_with(
        "folds that are drawn, not --test or --fold-by",
        not (test or options["fold_by"]) or options["repeats"] == 1,
        "--repeats",
    )
    overrides = (
        "folds",
        "positive",
        "metric",
        "sensitivity",
        "per_patient",
        "repeats",
        "weighting",
        "keep_models",
        "permutations",
        "learning_curve",
    )
    changes = given({name: options.pop(name) for name in overrides})
    labeled = open_data(data, **given(options))
    suite_file = suite_path(suite or labeled.source.default_suite)
    out = attrs.evolve(out, inputs=(*out.inputs, suite_file))
    spare_inputs(out.path, out.inputs)
    plan = load_suite(suite_file).replace(**changes)
    beside = out.path.with_suffix(".html")
    page = out.beside(beside) if out.report else None
    outdated = out.beside(beside) if not page and beside.is_file() and is_report(beside) else None
    with warnings.catch_warnings(action="ignore", category=ClaretWarning):  # the summary has them
        study = (plan.only(classifier) if classifier else plan).run(labeled, test)
    with ExitStack() as outputs:  # both are written before either replaces an old one
        if page:
            from claret.report.study_report import study_page

            study_page(study).write(outputs.enter_context(page.staged()))
        study.save(out.path, out.force)
    if outdated:
        outdated.path.unlink(missing_ok=True)
    return study_summary(study, {"study": out.path, "report": page.path if page else None})
