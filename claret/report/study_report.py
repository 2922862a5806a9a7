"""The report of a study: the answer first, then the evidence."""

import math
from collections.abc import Iterable

import pandas as pd

from claret.errors import listed
from claret.report import curves, findings, model_figures
from claret.report.methods import methods_paragraphs, preprocessor_tree
from claret.report.page import Page
from claret.report.sections import analyses, performance
from claret.report.sections.biomarkers import biomarkers
from claret.report.sections.first_screen import first_screen
from claret.stats.results import PairClassifierStats
from claret.suite.results import frames
from claret.suite.results.records import TaskResult
from claret.suite.study import Study


def study_page(study: Study) -> Page:
    """The page, not yet written."""
    page = Page("Study report", "How well the model does on patients that it has not seen.")
    for name, task in study.tasks.items():
        sentences = [
            findings.chosen(task),
            *findings.added_value(task),
            *findings.permutations(task),
            findings.basis(task, study.unit),
            *task.notes,
        ]
        first_screen(page, name, task, study.unit, sentences)
    if not study.is_shared_copy:
        page.heading("The data")
        page.bullets(study.notes)
        for name, task in study.tasks.items():
            caption = f"Participants for “{name}”. These are the held-out ones."
            performance.participants(page, task, study.unit, caption)
    for name, task in study.tasks.items():
        page.heading(f"Results for “{name}”")
        _winner(page, task)
        biomarkers(page, task)
        analyses.covariates(page, task)
        analyses.chance_and_size(page, task)
        _details(page, task, study)
    page.heading("Methods")
    for paragraph in () if study.is_shared_copy else methods_paragraphs(study):
        page.paragraph(paragraph)
    with page.folded("Preprocessors"):
        page.preformatted(preprocessor_tree(study))
    page.paragraph(f"The whole run took {study.seconds:.1f} s.")
    return page


def _winner(page: Page, task: TaskResult) -> None:
    several = len(task.classifiers) > 1
    corrected = [findings.correction(task)] if several else []
    page.bullets(
        [
            findings.classes(task),
            *findings.threshold(task),
            *corrected,
            *findings.against_others(task),
        ]
    )
    caption = f"Performance of {task.winner.name}. The 95% intervals are in brackets. "
    if several:
        titles = listed(task.titles[key] for key in task.winner.estimates)
        caption += f"Corrected for its selection: {titles}. "
    figures = performance.figures_of(task)
    page.table(
        {"Figure": list(figures), "Held out": list(figures.values())},
        caption + performance.CALIBRATION_READING,
    )
    if task.blocks:
        performance.performance_curves(page, {task.winner.name: task.judged()[0]}, task.positive)
        performance.class_table(page, task)
        if len(sites := frames.sites(task)):
            caption = f"Each site, as {task.winner.name} judges it when trained on the others."
            page.table(sites, caption)


def _details(page: Page, task: TaskResult, study: Study) -> None:
    page.heading("Details", 3)
    with page.folded("All classifiers"):
        _overview(page, task)
        if not study.is_shared_copy:
            _performance(page, task)
    if study.is_shared_copy:
        return
    if task.against_best or task.pairs.pairs:
        with page.folded("Tests between the classifiers"):
            _pairs(page, task)
    with page.folded("Folds and patients"):
        _spread(page, task, study.unit)
    with page.folded("Parameters, tuning and run times"):
        _tuning(page, task)
    performance.predictions_table(page, task)


def _overview(page: Page, task: TaskResult) -> None:
    page.table(
        frames.overview(task).reset_index(),
        "All classifiers. The 95% intervals are in brackets; nothing here is corrected for "
        "selection. A lower Brier score means better probabilities.",
    )


def _performance(page: Page, task: TaskResult) -> None:
    whose = "" if len(task.classes) == 2 else f" They are {task.winner.name}'s, class by class."
    if task.repeats > 1:
        whose += " Curves, counts and folds are those of the first repeat."
    if task.best.predictions.by_site:
        whose += " Each site has the same weight in both classes."
    with page.figure(f"Curves of the held-out predictions.{whose}") as figure:
        curves.draw_curves(figure, task)
    names = list(task.classifiers) if len(task.classes) <= 6 else [task.winner.name]
    per_row = 4 if len(task.classes) <= 6 else 1
    height = (2.3 if per_row > 1 else 6) * math.ceil(len(names) / per_row)
    caption = (
        "Confusion matrices. Rows are the true class, columns the predicted one. "
        "The counts are not weighted."
    )
    with page.figure(caption, height=height) as figure:
        curves.draw_confusion(figure, task, names, per_row)


def _spread(page: Page, task: TaskResult, unit: str) -> None:
    patients = frames.patients(task).sort_values(task.winner.name, kind="stable")
    grouped = patients["rows"].max() > 1
    with page.figure("Results per fold and per patient.") as figure:
        curves.draw_spread(figure, task, patients if grouped else None)
    folds = frames.folds(task).pivot(index="fold", columns="classifier", values=task.metric)
    page.table(
        folds.loc[list(task.fold_names), list(task.classifiers)].reset_index(),
        f"{task.titles[task.metric]} per fold. A dash marks a fold that lacks a class.",
    )
    if grouped:
        page.table(
            patients.head(2000).reset_index(),
            f"Correct {unit}s per patient. The hardest come first: check their data and labels.",
        )


def _pairs(page: Page, task: TaskResult) -> None:
    def table(tests: Iterable[PairClassifierStats], caption: str) -> None:
        headings = {
            "difference": "a − b",
            "low": "95% from",
            "high": "to",
            "p_adjusted": "adjusted p",
        }
        pairs = frames.pairs(tests).replace({"metric": dict(task.titles)})
        page.table(pairs.rename(columns=headings), caption)

    if task.against_best:
        table(
            task.against_best,
            "The tests behind the verdict. The p values are adjusted for all comparisons and for "
            "the choice of the best; the intervals are not.",
        )
    if task.pairs.pairs:
        table(
            task.pairs.pairs,
            f"Pair tests{' on the first repeat' if task.repeats > 1 else ''}. Each test's p values "
            f"are adjusted by {task.pairs.correction.title()}'s method; the intervals are not.",
        )


def _tuning(page: Page, task: TaskResult) -> None:
    tunings = {
        n: r.tuning for n, r in task.classifiers.items() if model_figures.grid_values(r.tuning)
    }
    if tunings:
        caption = "Tuning curves of the final models. The ring marks the choice."
        with page.figure(caption, height=2.2 * math.ceil(len(tunings) / 3)) as figure:
            model_figures.draw_tuning(figure, tunings, task.titles)
    rows = [
        {
            "Classifier": name,
            "Parameters": ", ".join(f"{k} = {v}" for k, v in result.final.parameters.items()),
            "At the grid's edge": ", ".join(model_figures.edge_optima(result.tuning)) or "no",
            "Relies most on": listed(frames.importances(task, name)["feature"].head(3)),
            "Candidates": len(result.tuning.candidates),
            "Seconds": f"{result.seconds:.1f}",
        }
        for name, result in task.classifiers.items()
    ]
    page.table(
        pd.DataFrame(rows), "Final parameters, as used. At an edge, a wider grid may do better."
    )
