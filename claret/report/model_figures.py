"""Figures of what the classifiers learned: their tuning, and the classes' spectra."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from claret.report.curves import panels, short
from claret.report.style import color
from claret.suite.parameter_manager import Tuning
from claret.suite.results.records import TaskResult


def grid_values(tuning: Tuning) -> dict[str, list[Any]]:
    """The values of each parameter that has several; numbers in rising order."""
    grid = {}
    for name in tuning.candidates[0]:
        values = list({str(each[name]): each[name] for each in tuning.candidates}.values())
        if len(values) > 1:
            grid[name] = sorted(values) if _are_numbers(values) else values
    return grid


def edge_optima(tuning: Tuning) -> list[str]:
    """The chosen values that lie at an end of their grid, as "name = value"."""
    chosen = tuning.candidates[tuning.chosen]
    return [
        f"{name} = {chosen[name]:g}"
        for name, values in grid_values(tuning).items()
        if _are_numbers(values) and chosen[name] in (values[0], values[-1])
    ]


def _are_numbers(values: list[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def draw_tuning(figure: Figure, tunings: Mapping[str, Tuning], titles: Mapping[str, str]) -> None:
    """Merit over the parameter with most values; a line for each setting of the others."""
    for axes, (name, tuning) in zip(panels(figure, len(tunings), 3), tunings.items(), strict=True):
        grid = grid_values(tuning)
        along = max(grid, key=lambda parameter: len(grid[parameter]))
        places = [grid[along].index(each[along]) for each in tuning.candidates]
        lines: dict[str, list[tuple[int, float]]] = {}
        for each, place, merit in zip(tuning.candidates, places, tuning.values, strict=True):
            others = ", ".join(f"{key} = {each[key]}" for key in grid if key != along)
            lines.setdefault(others, []).append((place, merit))
        for others, points in lines.items():
            axes.plot(*np.transpose(sorted(points)), ".-", label=short(others, 30))
        axes.plot(
            places[tuning.chosen], tuning.values[tuning.chosen], "o", mfc="none", ms=10, mec="black"
        )
        labels = [
            f"{value:g}" if isinstance(value, float) else short(value, 10) for value in grid[along]
        ]
        axes.set_xticks(
            range(len(labels)), labels, fontsize=7, rotation=45 * (len("".join(labels)) > 22)
        )
        axes.set(title=short(name), xlabel=along, ylabel=titles.get(tuning.measure, tuning.measure))
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.locator_params(axis="y", nbins=4)
        if 1 < len(lines) <= 5:
            axes.legend(fontsize=7)


def draw_class_means(axes: Any, task: TaskResult) -> None:
    """Each class's mean spectrum, with its quartiles."""
    x = task.channels.axis
    order = np.argsort(x)[:: len(x) // 2000 + 1]
    lines = []
    for number, (low, mean, high) in enumerate(task.class_quartiles[:, :, order]):
        lines += axes.plot(x[order], mean, color=color(number), linewidth=1)
        axes.fill_between(x[order], low, high, color=color(number), alpha=0.15, lw=0)
    axes.legend(lines, map(short, task.classes), ncols=1 + len(lines) // 6)
    axes.set_ylabel("Mean and quartiles")
    if task.channels.unit == "ppm" or x[0] > x[-1]:
        axes.invert_xaxis()
