"""A task's result in plain words, for the report's first screen and the terminal."""

from claret.errors import listed
from claret.stats.results import ALPHA, LimitCheck
from claret.suite.results.records import TaskResult


def basis(task: TaskResult, unit: str) -> str:
    """What the figures rest on, and what they count."""
    held_out = task.best.predictions
    patients, rows = len(set(held_out.patients.tolist())), len(held_out.labels)
    how = f"{len(task.fold_names)} folds" if held_out.cross_validated else "a separate test set"
    if patients == rows:
        counted = f"The figures are per patient, and rest on {patients:,} patients"
    elif task.per_patient:
        counted = (
            f"The figures are per patient: each patient's {unit}s of one class are averaged. "
            f"They rest on {patients:,} patients"
        )
    else:
        counted = (
            f"The figures are per {unit}, not per patient. "
            f"They rest on {patients:,} patients with {rows:,} {unit}s"
        )
    return f"{counted}, held out in {how}."


def classes(task: TaskResult) -> str:
    """Which class counts as positive."""
    if len(task.classes) > 2:
        return (
            f"With {len(task.classes)} classes, the figures are means of each class against the "
            f"rest. The positive class, for thresholds, is “{task.positive}”."
        )
    (other,) = set(task.classes) - {task.positive}
    return (
        f"The positive class is “{task.positive}”: sensitivity is the share of it that is found, "
        f"and specificity the share of “{other}” that is cleared."
    )


def against_guessing(task: TaskResult) -> str:
    """Whether the winner beats guessing, as a sentence."""
    if task.beats_guessing():
        return "It beats guessing: its AUC is clearly above the 0.5 of a coin, and 1 is perfect."
    return "It is not shown to beat guessing: the data cannot rule out an AUC of 0.5."


def against_others(task: TaskResult) -> list[str]:
    """Which classifiers are really worse than the winner."""
    best, groups = task.winner.name, dict[str, list[str]]()
    for name in task.classifiers:
        pair = task.pairs.between(best, name, task.metric)
        if name != best:
            sign = (1 if pair and pair.a == best else -1) * (1 if task.higher_is_better else -1)
            worse = pair and pair.p_adjusted < ALPHA and sign * pair.comparison.difference > 0
            groups.setdefault("worse" if worse else "open", []).append(name)
    sentences = {
        "worse": f"Significantly worse in {task.titles[task.metric]}: {{}}.",
        "open": "Not shown to be worse: {}. That does not make them equal; more patients might "
        "tell them apart.",
    }
    return [
        text.replace("{}", listed(groups[key])) for key, text in sentences.items() if key in groups
    ]


def correction(task: TaskResult) -> str:
    """What was taken off the winner's figures for its having been picked."""
    raw, held = task.best.stats.estimates[task.metric], task.winner.estimates[task.metric]
    return (
        f"Its figures are corrected for having been picked as the best of {len(task.classifiers)}: "
        f"{task.titles[task.metric]} {held.value:.3f}, from {raw.value:.3f}."
    )


def verdict(task: TaskResult, found: LimitCheck) -> str:
    """Pass or fail on one acceptance limit."""
    title = task.titles.get(found.statistic, found.statistic)
    bound = "cannot be computed" if found.bound is None else f"is {found.bound:.3f}"
    return (
        f"{'PASS' if found.passed else 'FAIL'}: {title} has the limit {found.limit:g}, "
        f"and the worse end of its 95% interval {bound}."
    )


def failures(task: TaskResult) -> list[str]:
    """The classifiers that did not finish."""
    return [f"{name} failed and is left out: {cause}" for name, cause in task.failures.items()]
