"""The features that the winner rests on, and the score plots of the classifiers that have one."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from claret.io.tables.axis import is_continuous
from claret.report.curves import panels, short
from claret.report.model_figures import draw_class_means
from claret.report.page import Page
from claret.report.style import color
from claret.suite.results import frames
from claret.suite.results.analyses import TOP_FEATURES
from claret.suite.results.records import ClassifierResult, TaskResult

_MOST_POINTS = 1500
_MOST_BARS = 600
_HEADINGS = {
    "feature": "Feature",
    "importance": "Importance",
    "higher_in": "Higher in",
    "correlation": "Rank correlation",
    "folds_in_top": f"Folds with it in the top {TOP_FEATURES}",
    "folds_confirming": "Folds that confirm it",
}


def biomarkers(page: Page, task: TaskResult) -> None:
    """A figure and a table of the winner's most important features."""
    page.heading("Biomarkers", 3)
    if not task.beats_guessing():
        page.notice("The model is not shown to beat guessing, so these features may be noise.")
    ranked, found = frames.importances(task, task.winner.name), task.best.biomarkers
    channels = task.best.final.channels
    is_spectrum = channels.on_axis and is_continuous(channels.axis)
    basis = "on held-out patients" if found else "on the training rows"
    caption = f"Feature importances. They are {task.winner.name}'s, {basis}; the largest is 1."
    caption += " The color is that of the class in which the feature is highest." if found else ""
    if is_spectrum and channels.unit == task.channels.unit and task.channels.on_axis:
        with page.figure(f"{caption} Above are the classes' means.", height=4.4) as figure:
            _draw_over_spectra(figure, task)
    else:
        top = ranked.head(TOP_FEATURES)
        with page.figure(caption, height=0.8 + 0.17 * len(top)) as figure:
            _draw_bars(figure, task, top)
    page.table(_readable(ranked.head(TOP_FEATURES), task.best), _explanation(task))
    plotted = {n: each for n, each in task.classifiers.items() if each.projection is not None}
    own = {n: each for n, each in task.classifiers.items() if each.final.own_importances}
    if plotted or own:
        with page.folded("Score plots and VIP scores"):
            _latent_variables(page, task, dict(list(plotted.items())[:3]), own)


def _readable(top: Any, result: ClassifierResult) -> Any:
    top, channels = top.copy(), result.final.channels
    if found := result.biomarkers:
        for column in ("folds_in_top", "folds_confirming"):
            top[column] = [f"{count} of {found.folds}" for count in top[column]]
        top = top.drop(columns=["folds_in_top"] if found.folds == 1 else [])
    place = {"feature": f"Position, {channels.unit}"} if channels.on_axis and channels.unit else {}
    return top.rename(columns=_HEADINGS | place)


def _explanation(task: TaskResult) -> str:
    start = "The most important features."
    if not task.best.biomarkers:
        return f"{start} Train again for their direction and their stability on held-out patients."
    return (
        f"{start} Importance is the model's reliance on a feature times how well the feature "
        "separates the classes of held-out patients. A fold confirms it if its held-out patients "
        "differ in the same direction as its training patients. None of this is adjusted for "
        "covariates. The export's importances.csv has all features."
    )


def _class_colors(task: TaskResult, channels: Any) -> list[str]:
    if not (found := task.best.biomarkers):
        return ["gray"] * len(channels)
    return [color(k) for k in found.correlations.argmax(axis=0)[channels]]


def _draw_bars(figure: Figure, task: TaskResult, top: Any) -> None:
    axes = figure.subplots()
    axes.barh(range(len(top)), top["importance"], color=_class_colors(task, top.index.to_numpy()))
    axes.set_yticks(range(len(top)), [short(name, 45) for name in top["feature"]], fontsize=8)
    axes.set(xlabel="Importance", ylim=(len(top) - 0.4, -0.6))
    if task.best.biomarkers:
        shown = [(k, name) for k, name in enumerate(task.classes) if name in set(top["higher_in"])]
        patches = [Patch(color=color(k), label=f"Higher in {short(name)}") for k, name in shown]
        axes.legend(handles=patches, loc="lower right")


def _draw_over_spectra(figure: Figure, task: TaskResult) -> None:
    spectra, bars = figure.subplots(2, 1, sharex=True, height_ratios=[3, 2])
    draw_class_means(spectra, task)
    final = task.best.final
    order = np.argsort(-final.importances)[:_MOST_BARS]
    x, heights = final.channels.axis[order], final.importances[order]
    width = np.clip(400 / len(final.importances), 0.8, 4)
    bars.vlines(x, 0, heights, colors=_class_colors(task, order), linewidth=width)
    named: list[float] = []
    for place, height in zip(x[:50], heights[:50], strict=True):
        apart = all(abs(place - other) > np.ptp(final.channels.axis) / 20 for other in named)
        if apart and height > 0.2 and len(named) < 6:
            named.append(place)
            bars.text(place, height + 0.03, f"{place:.4g}", ha="center", fontsize=8)
            spectra.axvline(place, color="gray", linewidth=0.5, zorder=0)
    bars.set(xlabel=task.channels.unit or "Position", ylabel="Importance", ylim=(0, 1.2))


def _latent_variables(
    page: Page,
    task: TaskResult,
    plotted: dict[str, ClassifierResult],
    own: dict[str, ClassifierResult],
) -> None:
    if plotted:
        caption = (
            "Score plot of held-out rows. Each row is placed by the model of the fold that held "
            "it out. A plot of training rows would separate the classes even on noise."
        )
        with page.figure(caption, width=3 * len(plotted) + 2, height=3.4) as figure:
            for axes, (name, result) in zip(
                panels(figure, len(plotted)), plotted.items(), strict=True
            ):
                labels = result.predictions.labels
                for k, label in enumerate(task.classes):
                    points = np.asarray(result.projection)[labels == k][
                        :: len(labels) // _MOST_POINTS + 1
                    ]
                    axes.plot(*points.T, ".", color=color(k), alpha=0.6, label=short(label))
                axes.set(title=short(name), xlabel="Component 1", ylabel="Component 2")
            figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    for name, result in own.items():
        for title in result.final.own_importances:
            top = frames.importances(task, name).nlargest(TOP_FEATURES, title)
            caption = f"{title} scores of {name}. They are the final model's, from all rows."
            shown = top[["feature", title, "higher_in", "importance"]].rename(columns=_HEADINGS)
            page.table(shown, caption)
