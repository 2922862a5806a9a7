"""What a model finds and misses, in counts, and how good that is."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from claret.errors import listed
from claret.stats.results import ALPHA, Estimate
from claret.suite.results import frames
from claret.suite.results.records import TaskResult

Tone = Literal["good", "caution", "bad"]

_GOOD_RATE = 0.8
"""Green needs this share of every class called right: at most 2 of 10 missed or wrongly marked."""
_FAIR_RATE = 0.6
"""Red is for less than this. Green also needs the intervals to stay above it."""
_PATIENTS_FOR_HUNDREDS = 50
_PREDICTIVE = ("precision", "npv")


def out_of(rates: Sequence[float], patients: int) -> list[str]:
    """Shares as counts of ten or, where the data or a rare event call for it, of a hundred."""
    if patients < _PATIENTS_FOR_HUNDREDS and all(0.05 < rate < 0.95 for rate in rates):
        return [f"{round(10 * rate)} of 10" for rate in rates]
    return list(map(_of_hundred, rates))


def _of_hundred(rate: float) -> str:
    if 0 < rate <= 0.005 or 0.995 <= rate < 1:
        return "fewer than 1 of 100" if rate < 0.5 else "more than 99 of 100"
    return f"{round(100 * rate)} of 100"


def class_name(task_name: str, label: str) -> str:
    """A class in quotes. One such as 1 or yes gets the name of its column."""
    says_little = label.casefold() in ("yes", "no", "true", "false") or not label[0].isalpha()
    says_little |= label.startswith(("above ", "not above "))
    return f"“{task_name}: {label}”" if says_little else f"“{label}”"


def cases(task: TaskResult, unit: str) -> str:
    """What the figures count, in the plural."""
    if task.per_patient or task.rows == task.patients:
        return "patients"
    return "samples" if unit == "row" else f"{unit}s"


def found_by_class(task: TaskResult) -> dict[str, Estimate]:
    """The share of each class that the winner calls right."""
    if len(task.classes) == 2:
        right = task.winner.estimates
        return {c: right["recall" if c == task.positive else "specificity"] for c in task.classes}
    if task.blocks:
        return {name: each["recall"] for name, each in frames.by_class(task, ["recall"]).items()}
    confusion = task.best.stats.confusion  # a shared copy has no more
    shares = np.diag(confusion) / confusion.sum(axis=1).clip(1)
    return {name: Estimate(float(share)) for name, share in zip(task.classes, shares, strict=True)}


def counts(name: str, task: TaskResult, unit: str, past: bool = False) -> str:
    """What the winner finds and wrongly marks, without the sentence's subject."""
    found, what = found_by_class(task), cases(task, unit)
    finds, marks = ("found", "marked") if past else ("finds", "marks")
    rates = {label: each.value for label, each in found.items() if each.value is not None}
    if len(task.classes) == 2 and len(rates) == 2:
        (other,) = set(rates) - {task.positive}
        hits, alarms = out_of([rates[task.positive], 1 - rates[other]], task.patients)
        return (
            f"{finds} {hits} {class_name(name, task.positive)} {what}, and wrongly {marks} "
            f"{alarms} {class_name(name, other)} ones."
        )
    worst_first = sorted(rates, key=rates.__getitem__)
    shares = out_of([rates[label] for label in worst_first], task.patients)
    each = (f"{n} {class_name(name, c)}" for n, c in zip(shares, worst_first, strict=True))
    return f"{finds} {listed(each)} {what}."


def predictive_values(task: TaskResult, unit: str) -> list[str]:
    """Of two classes, how often a positive and a negative call are right."""
    values = [task.best.stats.estimates.get(key, Estimate(None)).value for key in _PREDICTIVE]
    known = [value for value in values if value is not None]
    if len(task.classes) > 2 or len(known) < 2:
        return []
    marked, cleared = out_of(known, task.patients)
    return [
        f"Of the {cases(task, unit)} that it marks, {marked} are marked rightly; of those that it "
        f"clears, {cleared}. That holds only where “{task.positive}” is as common as here."
    ]


def headline(name: str, task: TaskResult, unit: str) -> tuple[str, Tone]:
    """The `counts` with a judgment of them, and its color."""
    judgment, tone = _judgment(task)
    return f"It {counts(name, task, unit)} {judgment}".strip(), tone


def _judgment(task: TaskResult) -> tuple[str, Tone]:
    found = found_by_class(task)
    rates = {label: each.value for label, each in found.items() if each.value is not None}
    worst = min(rates, key=rates.__getitem__)
    marks = len(task.classes) == 2 and worst != task.positive
    if not task.beats_guessing():
        return "Guessing might do as well, so do not rely on it.", "bad"
    if rates[worst] < _FAIR_RATE:
        return f"It {'wrongly marks' if marks else 'misses'} too many to be relied on.", "bad"
    if (test := task.permutation_test) and test.p > max(ALPHA, 1 / (1 + len(test.shuffled))):
        return "The permutation test does not rule out chance.", "caution"
    if task.covariates and task.covariates.linked and not task.covariates.adds:
        return "The covariates alone might do as well.", "caution"
    precision = task.best.stats.estimates.get("precision", Estimate(None)).value
    if len(task.classes) == 2 and precision is not None and precision < 0.5:
        return "Most of its marks are false alarms, so each needs a second look.", "caution"
    if rates[worst] < _GOOD_RATE:
        return f"Its {'false alarms' if marks else 'misses'} are common.", "caution"
    if any(not each.interval or each.interval[0] < _FAIR_RATE for each in found.values()):
        return "With so few patients, it may do much worse on others.", "caution"
    return "", "good"
