"""The report of a study: the answer first, then the evidence."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from claret.errors import listed
from claret.io.storage.output import staged
from claret.report import curves, findings, model_figures
from claret.report.methods import methods_paragraph, preprocessor_tree
from claret.report.page import Page
from claret.stats.manager import HEADLINE
from claret.stats.results import PairClassifierStats
from claret.suite.results import frames
from claret.suite.results.records import TaskResult
from claret.suite.study import Study


def write_report(study: Study, path: Path | str, export: Path | str | None = None) -> None:
    """Write the HTML page and, into the folder `export`, its tables and figures."""
    page = study_page(study)
    with ExitStack() as outputs:  # the folder first, since the page may lie in it
        if export is not None:
            page.export(outputs.enter_context(staged(export)))
        page.write(outputs.enter_context(staged(path)))


def study_page(study: Study) -> Page:
    """The page, not yet written."""
    page = Page("Study report", "How well each classifier does on patients that it has not seen.")
    for name, task in study.tasks.items():
        _answer(page, name, task, study.unit)
    if study.notes:
        page.heading("The data")
        page.bullets(study.notes)
    for name, task in study.tasks.items():
        page.heading(f"Details for “{name}”")
        _overview(page, task)
        if study.is_shared_copy:
            continue
        _performance(page, task)
        _spread(page, task, study.unit)
        _pairs(page, task)
        _tuning(page, task)
        _channels(page, task)
    page.heading("Preprocessors")
    page.preformatted(preprocessor_tree(study))
    if not study.is_shared_copy:
        page.heading("Methods")
        page.paragraph(methods_paragraph(study))
    page.paragraph(f"The whole run took {study.seconds:.1f} s.")
    return page


def _answer(page: Page, name: str, task: TaskResult, unit: str) -> None:
    usable = task.beats_guessing()
    lead = (
        f"use {task.winner.name}" if usable else f"{task.winner.name} did best, but may be useless"
    )
    if task.substitute:
        lead = f"{task.winner.name} did best, but this copy predicts with {task.substitute}"
    page.heading(f"For “{name}”, {lead}")
    tiles: dict[str, str | tuple[str, str]] = {}
    for key in dict.fromkeys([*HEADLINE[1:], HEADLINE[0], task.metric]):
        estimate = task.winner.estimates[key]
        form = "{:.1%}" if key in HEADLINE[1:] else "{:.3f}"
        bounds = (
            f"95% interval {form} to {form}".format(*estimate.interval)
            if estimate.interval
            else "too few patients for an interval"
        )
        tiles[task.titles[key]] = (
            "–" if estimate.value is None else form.format(estimate.value),
            bounds,
        )
    page.tiles(tiles)
    page.notice(findings.against_guessing(task), "good" if usable else "bad")
    for verdict in task.verdicts:
        page.notice(findings.limit(task, verdict), "good" if verdict.passed else "bad")
    for failure in task.failure_notes():
        page.notice(failure)
    corrected = [findings.correction(task)] if len(task.classifiers) > 1 else []
    sentences = [*findings.against_others(task), findings.basis(task, unit), findings.classes(task)]
    page.bullets([*sentences, *findings.threshold(task), *corrected, *task.notes])


def _overview(page: Page, task: TaskResult) -> None:
    page.table(
        frames.overview(task).reset_index(),
        "All classifiers. The 95% intervals are in brackets; nothing here is corrected for "
        "selection. A lower Brier score means better probabilities.",
    )
    if len(sites := frames.sites(task)):
        page.table(sites, f"Each site, as {task.winner.name} judges it when trained on the others.")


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
    page.heading("Folds and patients", 3)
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
        page.heading("The best against the others", 3)
        table(
            task.against_best,
            "The tests behind the verdict. The p values are adjusted for all comparisons and for "
            "the choice of the best; the intervals are not.",
        )
    if task.pairs.pairs:
        page.heading("All pairs", 3)
        table(
            task.pairs.pairs,
            f"Pair tests{' on the first repeat' if task.repeats > 1 else ''}. Each test's p values "
            f"are adjusted by {task.pairs.correction.title()}'s method; the intervals are not.",
        )


def _tuning(page: Page, task: TaskResult) -> None:
    page.heading("Tuning and run times", 3)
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
            "Candidates": len(result.tuning.candidates),
            "Seconds": f"{result.seconds:.1f}",
        }
        for name, result in task.classifiers.items()
    ]
    page.table(pd.DataFrame(rows), "Final parameters. At an edge, a wider grid may do better.")


def _channels(page: Page, task: TaskResult) -> None:
    page.heading("What the classifiers look at", 3)
    caption = "Class means and channel importance. Darker channels matter more to a classifier."
    with page.figure(caption, height=5) as figure:
        model_figures.draw_channels(figure, task)
    for name, result in task.classifiers.items():
        channels = result.final.channels
        if not model_figures.same_channels(channels, task.channels):
            top = np.argsort(-result.final.importances)[:3]
            names = (channels.names[n] if channels.names else f"{channels.axis[n]:g}" for n in top)
            page.paragraph(f"{name} has features of its own, and relies most on {listed(names)}.")
