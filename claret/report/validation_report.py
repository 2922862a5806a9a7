"""The report of an external validation: the study's figures and the new ones, side by side."""

from typing import Any

import pandas as pd

from claret.report import findings, plain_words
from claret.report.methods import validation_paragraph
from claret.report.page import Page
from claret.report.sections import analyses, performance
from claret.report.sections.first_screen import first_screen
from claret.suite.results import frames
from claret.suite.results.records import TaskResult
from claret.suite.validation import Validation


def validation_page(validation: Validation) -> Page:
    """The page, not yet written."""
    external = validation.external
    page = Page("External validation", "How a finished model does on new patients, unchanged.")
    for name, task in external.tasks.items():
        first_screen(page, name, task, external.unit, sentences(validation, name))
    for caution in validation.cautions:
        page.notice(caution)
    for name, task in external.tasks.items():
        before = validation.internal.tasks[name].seen_from(task.winner.name)
        page.heading(f"Results for “{name}”")
        page.table(
            side_by_side(before, task).reset_index(),
            f"Internal and external figures. They are {task.winner.name}'s, with 95% intervals. "
            + performance.CALIBRATION_READING,
        )
        lines = {"Validation": task.judged()[0]}
        lines |= {"Study, held out": before.judged()[0]} if before.blocks else {}
        performance.performance_curves(page, lines, task.positive)
        performance.class_table(page, task)
        analyses.subgroup_table(page, task, validation.subgroups[name])
        page.heading("How the data differ", 3)
        page.bullets([*validation.differences[name], *external.notes])
        page.table(_participants(before, task, external.unit), "Participants in both sets.")
        with page.folded("All classifiers"):
            page.table(
                frames.overview(task).reset_index(),
                "All classifiers on the new data. To pick another by this table makes its figures "
                "too good.",
            )
        performance.predictions_table(page, task)
    page.heading("Methods")
    page.paragraph(validation_paragraph(validation))
    return page


def sentences(validation: Validation, name: str) -> list[str]:
    """What the study had found, and what the new figures rest on."""
    task, unit = validation.external.tasks[name], validation.external.unit
    before = validation.internal.tasks[name].seen_from(task.winner.name)
    return [
        f"In the study, it {plain_words.counts(name, before, unit, past=True)}",
        *findings.against_study(before, task),
        *findings.weak_subgroups(task, validation.subgroups[name]),
        f"The model is {task.winner.name}, as stored. {findings.against_guessing(task)}",
        findings.basis(task, unit),
        *findings.threshold(task),
        *task.notes,
    ]


def side_by_side(before: TaskResult, after: TaskResult) -> Any:
    """A row per figure, as text."""
    old, new = performance.figures_of(before), performance.figures_of(after)
    columns = {"Study, held out": {key: old.get(key, "–") for key in new}, "Validation": new}
    return pd.DataFrame(columns).rename_axis("Figure")


def _participants(before: TaskResult, after: TaskResult, unit: str) -> Any:
    table = {"Class": list(after.classes)}
    for which, task in (("study", before), ("validation", after)):
        if task.blocks:
            counts = frames.participants(task)
            table |= {f"Patients, {which}": counts["patients"]}
            if task.rows > task.patients:
                table |= {f"{unit.capitalize()}s, {which}": counts["rows"]}
    return table
