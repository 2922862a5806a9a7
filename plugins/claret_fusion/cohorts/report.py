"""The page for a cohort: how well the raters agree, and on which cases they do not."""

from typing import Any

import numpy as np

from claret.report import COLORS, Page

Rows = list[dict[str, Any]]
_MOST_RATERS, _MOST_CASES = 30, 15


def cohort_page(method: str, raters: Rows, pairs: Rows, cases: Rows) -> Page:
    """From the rows of the three tables."""
    page = Page("Consensus of a cohort", f"Method: {method}")
    judged = sorted(
        (c for c in cases if not np.isnan(c["least_dice"])), key=lambda c: c["dice_between_raters"]
    )
    dice = [case["dice_between_raters"] for case in judged]
    mean = f"{np.mean(dice):.3f}" if dice else "–"
    page.tiles({"Cases": str(len(cases)), "Raters": str(len(raters)), "Dice between raters": mean})
    shown = raters[:_MOST_RATERS]
    caption = (
        "Against the consensus, with 95% intervals over the cases. Bias is the outward offset."
    )
    with page.figure(caption, 9, 0.9 + 0.25 * len(shown)) as figure:
        every, rows = figure.subplots(1, 3, sharey=True), range(len(shown))
        for axes, name in zip(every, ("dice", "sensitivity", "bias"), strict=True):
            axes.hlines(
                rows, *([r[name + end] for r in shown] for end in ("_low", "_high")), COLORS[0]
            )
            axes.plot([rater[name] for rater in shown], rows, "o", markersize=4)
            axes.set_title(name.capitalize())
        every[0].set_yticks(rows, [rater["rater"][-40:] for rater in shown])
        every[0].set_ylim(len(shown) - 0.5, -0.5)
    page.table(raters, "Raters")
    if pairs:
        page.table(pairs, "Dice between two raters, over the cases that both rated")
        page.heading("Cases to look at")
        page.table(judged[:_MOST_CASES], "Those on which the raters agree least")
    return page
