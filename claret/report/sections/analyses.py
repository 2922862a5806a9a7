"""Covariates, the permutation test and the learning curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from claret.report import findings
from claret.report.page import Page
from claret.report.style import color
from claret.stats.manager import HEADLINE
from claret.suite.results.analyses import Subgroup
from claret.suite.results.records import TaskResult


def covariates(page: Page, task: TaskResult) -> None:
    """The models with and without the features, and the subgroups."""
    if not (found := task.covariates):
        return
    page.heading("Is it more than the covariates?", 3)
    page.paragraph(" ".join(findings.added_value(task)))
    models = {f"{name} alone": area for name, area in found.each.items()}
    if len(models) > 1:
        models["All covariates"] = found.alone
    models[f"The features alone, by {task.winner.name}"] = task.winner.estimates["auc"]
    models["The covariates and the features"] = found.combined
    page.table(
        [{"Model": name, "Held-out AUC": str(area)} for name, area in models.items()],
        "Covariate models. They are logistic regressions in the study's folds.",
    )
    subgroup_table(page, task, found.subgroups)


def subgroup_table(page: Page, task: TaskResult, subgroups: Sequence[Subgroup]) -> None:
    """Nothing if there are no `subgroups`."""
    rows = [
        {"Covariate": each.covariate, "Subgroup": each.name}
        | {f"Patients, {name}": n for name, n in zip(task.classes, each.patients, strict=True)}
        | {task.titles[key]: str(each.estimates[key]) for key in HEADLINE}
        for each in subgroups
    ]
    if rows:
        page.table(rows, f"Figures by subgroup. They are those of {task.winner.name}.")


def chance_and_size(page: Page, task: TaskResult) -> None:
    """Whichever of the permutation test and the learning curve the study has."""
    parts = []
    if task.permutation_test:
        parts.append(("Is it chance?", "Permutation test", _draw_permutations))
    if task.learning_curve:
        parts.append(("Would more patients help?", "Learning curve", _draw_learning_curve))
    if not parts:
        return
    questions, titles, drawers = zip(*parts, strict=True)
    page.heading(" ".join(questions), 3)
    page.paragraph(" ".join([*findings.permutations(task), *findings.learning(task)]))
    caption = " and ".join(titles).capitalize()
    with page.figure(caption, width=4.5 * len(parts), height=2.8) as figure:
        for number, draw in enumerate(drawers, 1):
            draw(figure.add_subplot(1, len(parts), number, title=titles[number - 1]), task)


def _draw_permutations(axes: Any, task: TaskResult) -> None:
    test = task.permutation_test
    assert test is not None
    counts, edges = np.histogram(test.shuffled[np.isfinite(test.shuffled)], 15)
    axes.stairs(counts, edges, fill=True, color="#aaaaaa", label="Shuffled classes")
    axes.axvline(test.observed, color=color(1), label="Real classes")
    axes.set(xlabel=f"Best {task.titles[task.metric]}", ylabel="Permutations")
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="upper center")


def _draw_learning_curve(axes: Any, task: TaskResult) -> None:
    points = task.learning_curve
    patients = [point.patients for point in points]
    bounds = np.array([point.estimate.interval or (np.nan, np.nan) for point in points])
    axes.plot(patients, np.array([point.estimate.value for point in points], float), "o-")
    axes.fill_between(patients, *bounds.T, alpha=0.15, linewidth=0)
    axes.set(xlabel="Training patients", ylabel=f"{task.titles[task.metric]}, 95% interval")
    axes.set_xlim(left=0)
