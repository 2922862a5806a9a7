"""``claret compare``."""

from pathlib import Path

import click

from claret.cli.frame import Output, Summary, command
from claret.cli.options import INPUT
from claret.report.comparison_report import comparison_page, conclusion
from claret.suite.results.compare import compare_studies
from claret.suite.study import Study


@command(output="The HTML file.", report=False)
@click.argument("studies", nargs=-1, required=True, type=INPUT)
@click.option("--task", help="Which task, if the studies have several.")
@click.option(
    "--other-patients", is_flag=True, help="Equal names in two studies are different people."
)
def compare(
    studies: tuple[Path, ...], out: Output, task: str | None, other_patients: bool
) -> Summary:
    """Rank the classifiers of several STUDIES by Friedman's test.

    Studies that share patients count as one.
    """
    out.must_end_in(".html", ".htm")
    comparison = compare_studies(
        {str(path): Study.load(path) for path in studies}, task, other_patients
    )
    with out.staged() as scratch:
        comparison_page(comparison).write(scratch)
    ranks = [f"{rank:5.2f}  {name}" for name, rank in comparison.ranking.mean_ranks.items()]
    lines = [conclusion(comparison), "Mean ranks:", *ranks, f"Wrote {out.path}"]
    return Summary(comparison.summary(), lines)
