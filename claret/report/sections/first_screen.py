"""The first screen, for a clinician: what the model finds and misses, and what that rests on."""

from collections.abc import Sequence

from claret.report import findings, plain_words
from claret.report.page import Page
from claret.stats.results import Estimate
from claret.suite.results.records import TaskResult


def first_screen(
    page: Page, name: str, task: TaskResult, unit: str, sentences: Sequence[str]
) -> None:
    """The counts in color, the headline figures, whatever must not be missed, and `sentences`."""
    if len(task.classes) == 2:
        (other,) = set(task.classes) - {task.positive}
        positive, other = (plain_words.class_name(name, each) for each in (task.positive, other))
        page.heading(f"Does the model tell {positive} from {other}?")
    else:
        page.heading(f"Does the model tell the {len(task.classes)} classes of “{name}” apart?")
    page.notice(*plain_words.headline(name, task, unit), large=True)
    figures, mean = task.winner.estimates, "" if len(task.classes) == 2 else ", mean of the classes"
    tiles = {
        f"Found (sensitivity{mean})": _tile(figures["recall"], "{:.0%}"),
        f"Rightly cleared (specificity{mean})": _tile(figures["specificity"], "{:.0%}"),
        "AUC (0.5 is guessing, 1 is perfect)": _tile(figures["auc"], "{:.3f}"),
    }
    if task.metric not in ("recall", "specificity", "auc"):
        tiles[task.titles[task.metric]] = _tile(figures[task.metric], "{:.3f}")
    page.tiles(tiles)
    for sentence in findings.confounders(task):
        page.notice(sentence)
    for verdict in task.verdicts:
        page.notice(findings.limit(task, verdict), "good" if verdict.passed else "bad")
    for failure in task.failure_notes():
        page.notice(failure)
    page.bullets([*plain_words.predictive_values(task, unit), *sentences])


def _tile(estimate: Estimate, form: str) -> tuple[str, str]:
    bounds = (
        f"95% interval {form} to {form}".format(*estimate.interval)
        if estimate.interval
        else "too few patients for an interval"
    )
    return "–" if estimate.value is None else form.format(estimate.value), bounds
