"""The report of ``claret compare``, with the critical-difference diagram."""

from typing import Any

import attrs
import pandas as pd

from claret.errors import listed
from claret.report.curves import short
from claret.report.page import Page
from claret.report.style import color
from claret.stats.ranking import Ranking
from claret.stats.results import ALPHA
from claret.suite.results.compare import StudyComparison


def conclusion(comparison: StudyComparison) -> str:
    """The result in a sentence or two."""
    ranking = comparison.ranking
    sets = map(listed, comparison.joined)
    joined = "".join(f"{names} share patients, and count as one study. " for names in sets)
    start = (
        f"{joined}Over {len(comparison.values)} studies, {next(iter(ranking.mean_ranks))} "
        f"has the best mean rank in {comparison.metric}. "
        f"Friedman's test gives χ² = {ranking.chi2:.2f}, p = {ranking.p:.3g}"
    )
    if ranking.p < ALPHA:
        return f"{start}: the classifiers differ."
    return f"{start}: no difference is shown, which does not make the classifiers equal."


def comparison_page(comparison: StudyComparison) -> Page:
    """The page, not yet written."""
    page, ranking = Page("Classifiers over several studies"), comparison.ranking
    page.paragraph(conclusion(comparison))
    if comparison.left_out:
        page.notice(f"Left out, since some studies lack them: {', '.join(comparison.left_out)}.")
    caption = (
        "Critical-difference diagram. A bar joins classifiers that the Holm-adjusted tests do not "
        "tell apart. CD is Nemenyi's critical difference at 5%."
    )
    with page.figure(caption, height=1.6 + 0.3 * len(ranking.mean_ranks)) as figure:
        _draw_diagram(figure.subplots(), ranking)
    page.table(comparison.values.reset_index(names="study"), f"The {comparison.metric} per study.")
    page.table(
        pd.DataFrame(map(attrs.asdict, ranking.pairs)), "All pairs. The p values are Holm-adjusted."
    )
    return page


def _undivided_runs(ranking: Ranking) -> list[tuple[int, int]]:
    """The longest runs of neighbors in rank whose ends do not differ significantly."""
    names = list(ranking.mean_ranks)
    apart = {frozenset((p.a, p.b)) for p in ranking.pairs if max(p.p_adjusted, ranking.p) < ALPHA}
    runs: list[tuple[int, int]] = []
    for first, name in enumerate(names):
        last = max(n for n in range(first, len(names)) if frozenset((name, names[n])) not in apart)
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs


def _draw_diagram(axes: Any, ranking: Ranking) -> None:
    ranks, runs = list(ranking.mean_ranks.values()), _undivided_runs(ranking)
    for level, (first, last) in enumerate(runs):
        axes.plot([ranks[first] - 0.03, ranks[last] + 0.03], [0.6 + level / 2] * 2, "k", lw=3)
    for number, (name, rank) in enumerate(ranking.mean_ranks.items()):
        depth = 1 + len(runs) / 2 + number
        axes.plot([rank, rank], [0, depth], color=color(number), marker="o", markevery=[1])
        axes.annotate(
            f"{short(name)} ({rank:.2f})",
            (rank, depth),
            (-7, -3),
            textcoords="offset points",
            ha="right",
        )
    bottom = 1.5 + len(runs) / 2 + len(ranks)
    axes.plot([1, 1 + ranking.critical_difference], [bottom] * 2, "k|-", lw=1)
    axes.annotate("CD", (1, bottom), (-5, -3), textcoords="offset points", ha="right")
    axes.set(
        ylim=(bottom + 0.5, 0),
        xlim=(0.5, len(ranks) + 0.2),
        yticks=[],
        title="Mean rank (1 is best)",
    )
    axes.set_xticks(range(1, len(ranks) + 1))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
