"""The winner's discrimination, calibration and net benefit, class by class."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd

from claret.base.predictions import Predictions
from claret.report import curves
from claret.report.page import Page
from claret.report.style import color
from claret.stats.probabilities import CalibrationLine, net_benefit
from claret.stats.results import Estimate
from claret.suite.results import frames
from claret.suite.results.records import TaskResult
from claret.suite.results.summary import calibration

_THRESHOLDS = np.linspace(0.01, 0.95, 95)
_MOST_PREDICTIONS = 1000
_CALIBRATION_TITLES = {
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}
CALIBRATION_READING = (
    "A calibration slope under 1 means probabilities that are too extreme; an intercept over 0, a "
    "class that is commoner than predicted."
)


def figures_of(task: TaskResult) -> dict[str, str]:
    """All figures of the winner by title, as text; corrected for selection where the study did."""
    estimates = {**task.best.stats.estimates, **task.winner.estimates}
    estimates |= calibration(task, task.winner.name)
    titles = {**task.titles, **_CALIBRATION_TITLES}
    return {titles[key]: str(each) for key, each in estimates.items()}


def class_table(page: Page, task: TaskResult) -> None:
    """Each class against the rest."""
    titles = {"auc": "AUC", "recall": "Sensitivity", "specificity": "Specificity"}
    titles |= {"precision": "Precision (PPV)", "npv": "NPV"}
    rows = []
    for k, (name, figures) in enumerate(frames.by_class(task, titles).items()):
        slopes = [CalibrationLine.of(each, k).slope for each in task.judged()]
        row = {titles[key]: str(each) for key, each in figures.items()}
        rows.append({"Class": name, **row, "Calibration slope": str(Estimate.mean(slopes))})
    caption = "Figures per class. Each is held against all others, uncorrected for selection."
    with page.folded("Figures per class") if len(rows) == 2 else nullcontext():
        page.table(rows, caption)


def performance_curves(page: Page, lines: Mapping[str, Predictions], positive: str) -> None:
    """ROC, calibration and decision curves of the positive class, a line for each of `lines`."""
    caption = (
        f"ROC, calibration and decision curves. They are for “{positive}”. The dot on the ROC "
        "curve marks the calls that the model makes. Acting on the model helps at the thresholds "
        "where its net benefit is above that of treating everyone and of treating no one."
    )
    with page.figure(caption, height=3.3) as figure:
        roc, reliability, decision = figure.subplots(1, 3)
        drawn = {}
        for number, (name, found) in enumerate(lines.items()):
            k, style = found.positive, {"color": color(number)}
            if not (parts := curves.weighted_rows(found, k)):
                continue
            found, member, weights = parts
            curve, called = (
                curves.thinned_roc(found.scores[:, k], member, weights),
                found.decisions == k,
            )
            (drawn[name],) = roc.plot(curve.false_positive_rate, curve.sensitivity, **style)
            calls = (np.average(called, weights=weights * side) for side in (~member, member))
            roc.plot(*calls, "o", **style)
            shares = found.probabilities[:, k]
            reliability.plot(*curves.reliability(shares, member, weights), ".-", **style)
            decision.plot(_THRESHOLDS, net_benefit(shares, member, weights, _THRESHOLDS), **style)
            everyone = net_benefit(np.ones(len(member)), member, weights, _THRESHOLDS)
            decision.plot(_THRESHOLDS, everyone, "--", linewidth=0.8, **style)
        _label(roc, reliability, decision)
        if len(lines) > 1:
            roc.legend(drawn.values(), drawn, loc="lower right")


def _label(roc: Any, reliability: Any, decision: Any) -> None:
    for axes, title, x, y in (
        (roc, "ROC", "1 − specificity", "Sensitivity"),
        (reliability, "Calibration", "Predicted probability", "Observed share"),
    ):
        axes.set(title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.plot([0, 1], [0, 1], ":", color="gray", linewidth=1)
    top = max([0.01, *(line.get_ydata().max() for line in decision.lines)])
    nobody = decision.axhline(0, color="gray", linewidth=1)
    decision.legend(
        [decision.lines[len(decision.lines) > 1], nobody],
        ["Treat everyone", "Treat no one"],
        loc="upper right",
        fontsize=7,
    )
    decision.set(title="Decision curve", xlabel="Threshold probability", ylabel="Net benefit")
    decision.set(xlim=(0, 1), ylim=(-0.15 * top, 1.3 * top))


def participants(page: Page, task: TaskResult, unit: str, caption: str) -> None:
    """Patients and rows per class."""
    headings = {"class": "Class", "patients": "Patients", "rows": f"{unit.capitalize()}s"}
    page.table(frames.participants(task).rename(columns=headings), caption)


def predictions_table(page: Page, task: TaskResult) -> None:
    """The winner's answer for each held-out row, folded away."""
    rows = frames.out_of_fold(task, task.winner.name)
    rows = rows.drop(columns=[f"score_{name}" for name in task.classes])
    caption = f"Held-out predictions. They are {task.winner.name}'s; label is its call."
    if len(rows) > _MOST_PREDICTIONS:
        caption += f" Of {len(rows):,} rows, --export writes all to predictions.csv."
    with page.folded("The held-out predictions"):
        page.table(pd.DataFrame(rows.head(_MOST_PREDICTIONS)), caption)
