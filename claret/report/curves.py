"""Figures of held-out predictions."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from claret.base.data import Array
from claret.base.predictions import Predictions
from claret.report.style import color
from claret.stats.roc import RocCurve
from claret.stats.sites import within_site_weights
from claret.suite.results.records import TaskResult

_POINTS = 150


def short(name: object, most: int = 22) -> str:
    """A name that fits beside an axis."""
    return str(name) if len(str(name)) <= most else f"{str(name)[: most - 1]}…"


def panels(figure: Figure, count: int, per_row: int = 4) -> list[Any]:
    """As many axes, in rows."""
    rows = math.ceil(count / per_row)
    return [figure.add_subplot(rows, min(count, per_row), n + 1) for n in range(count)]


def weighted_rows(found: Predictions, label: int) -> tuple[Predictions, Array, Array] | None:
    """The rows that a class's curves count, their membership and weights; None for one class."""
    weights = within_site_weights(found, found.labels == label)
    found, weights = found.take(weights > 0), weights[weights > 0]
    member = found.labels == label
    return (found, member, weights) if member.any() and not member.all() else None


def thinned_roc(scores: Array, member: Array, weights: Array) -> RocCurve:
    """With no more points than a figure shows."""
    curve = RocCurve.of(scores, member, weights)
    path = curve.false_positive_rate + curve.sensitivity
    kept = np.unique(np.searchsorted(path, np.linspace(0, 2, _POINTS)).clip(0, len(path) - 1))
    return RocCurve(curve.false_positive_rate[kept], curve.sensitivity[kept], curve.precision[kept])


def draw_curves(figure: Figure, task: TaskResult) -> None:
    """ROC, precision–recall and calibration: per classifier or, for many classes, per class."""
    if len(task.classes) == 2:
        positive = task.classes.index(task.positive)
        lines = [(name, task.judged(name)[0], positive) for name in task.classifiers]
    else:
        best = task.judged()[0]
        lines = [(name, best, k) for k, name in enumerate(task.classes)]
    roc, precision, calibration = figure.subplots(1, 3)
    drawn = {}
    for number, (name, found, k) in enumerate(lines):
        if parts := weighted_rows(found, k):
            found, member, weights = parts
            curve, style = (
                thinned_roc(found.scores[:, k], member, weights),
                {"color": color(number)},
            )
            (drawn[name],) = roc.plot(curve.false_positive_rate, curve.sensitivity, **style)
            precision.plot(curve.sensitivity, curve.precision, **style)
            calibration.plot(
                *reliability(found.probabilities[:, k], member, weights), ".-", **style
            )
    for axes, title, x, y in (
        (roc, "ROC", "1 − specificity", "Sensitivity"),
        (precision, "Precision–recall", "Sensitivity (recall)", "Precision"),
        (calibration, "Calibration", "Predicted probability", "Observed share"),
    ):
        axes.set(title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color="gray", linewidth=1)
    figure.legend(drawn.values(), map(short, drawn), loc="outside lower center", ncols=7)


def reliability(probabilities: Array, member: Array, weights: Array) -> tuple[Array, Array]:
    """Mean probability and observed share in each part of the scale that has five rows."""
    parts = 10 if len(member) > 500 else 5
    bins = np.minimum(probabilities * parts, parts - 1).astype(int)
    rows, totals = np.bincount(bins), np.bincount(bins, weights)
    means = (
        np.bincount(bins, values * weights)[rows >= 5] / totals[rows >= 5]
        for values in (probabilities, member)
    )
    return next(means), next(means)


def draw_confusion(figure: Figure, task: TaskResult, names: list[str], per_row: int) -> None:
    """Counts, shaded by their share of the true class."""
    ticks, labels = range(len(task.classes)), [short(name, 14) for name in task.classes]
    for number, (axes, name) in enumerate(
        zip(panels(figure, len(names), per_row), names, strict=True)
    ):
        counts = task.classifiers[name].stats.confusion
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        for (row, column), count in np.ndenumerate(counts if len(counts) <= 12 else []):
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=ink, fontsize=8)
        axes.set_xticks(ticks, labels, rotation=0 if sum(map(len, labels)) < 22 else 60)
        axes.set_yticks(*((ticks, labels) if number % per_row == 0 else ([],)))
        axes.set_title(short(name))


def draw_spread(figure: Figure, task: TaskResult, by_patient: Any) -> None:
    """The metric fold by fold, and the best classifier's correct rate patient by patient."""
    folds, patients = figure.subplots(1, 2)
    for number, result in enumerate(task.classifiers.values()):
        values = np.array([fold.values[task.metric] for fold in result.stats.folds], float)
        places = np.full(len(values), number) + np.linspace(-0.15, 0.15, len(values))
        folds.plot(values, places, "o", color=color(number), markersize=4, alpha=0.8)
    folds.set_yticks(range(len(task.classifiers)), map(short, task.classifiers))
    folds.set(
        title="Each fold", xlabel=task.titles[task.metric], ylim=(len(task.classifiers) - 0.5, -0.5)
    )
    if by_patient is None:
        patients.remove()
        return
    worst = by_patient[task.winner.name].head(20)
    patients.barh(range(len(worst)), worst, color=color(0))
    patients.set_yticks(range(len(worst)), map(short, worst.index), fontsize=7)
    patients.set(
        title="The hardest patients", xlabel=f"Share that {short(task.winner.name)} gets right"
    )
    patients.set(xlim=(0, 1), ylim=(len(worst) - 0.4, -0.6))
