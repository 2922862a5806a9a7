"""Writes the report of a study or of a validation, with its tables and figures."""

from contextlib import ExitStack
from pathlib import Path

from claret.io.storage.output import staged
from claret.io.tables.writer import write_table
from claret.report.study_report import study_page
from claret.report.validation_report import validation_page
from claret.suite.results import frames
from claret.suite.study import Study
from claret.suite.validation import Validation


def write_report(
    study: Study | Validation, path: Path | str, export: Path | str | None = None
) -> None:
    """Write a report as one page that works offline.

    Args:
        study: A study, or its validation.
        path: The HTML file.
        export: A folder for the tables as CSV and LaTeX, the figures as SVG, and the best
            classifier's ``importances.csv`` and ``predictions.csv``.
    """
    page = study_page(study) if isinstance(study, Study) else validation_page(study)
    with ExitStack() as outputs:  # the folder first, since the page may lie in it
        if export is not None:
            page.export(folder := outputs.enter_context(staged(export)))
            _export_rows(study if isinstance(study, Study) else study.external, folder)
        page.write(outputs.enter_context(staged(path)))


def _export_rows(study: Study, folder: Path) -> None:
    importances = {name: study.importances(name) for name in study.tasks}
    write_table(frames.stacked(importances), folder / "importances.csv")
    if not study.is_shared_copy:
        predictions = {name: study.out_of_fold(name) for name in study.tasks}
        write_table(frames.stacked(predictions), folder / "predictions.csv")
