"""A task's result in plain words, for the report's first screen and the terminal."""

from claret.errors import listed
from claret.stats.results import LimitCheck
from claret.suite.results.records import TaskResult


def basis(task: TaskResult, unit: str) -> str:
    """What the figures rest on, and what they count."""
    held_out = task.best.predictions
    if not len(held_out.labels):
        return f"This is a shared copy of a study of {task.patients:,} patients. {in_use(task)}"
    patients, rows = len(set(held_out.patients.tolist())), len(held_out.labels)
    how = f"{len(task.fold_names)} folds" if held_out.cross_validated else "a separate test set"
    if task.repeats > 1:
        how += f", and are the mean of {task.repeats} repeats"
    if held_out.by_site:
        how += " by site, and are judged within sites"
    if patients == rows:
        counted = f"The figures are per patient, and rest on {patients:,} patients"
    elif task.per_patient:
        counted = (
            f"The figures are per patient: each patient's {unit}s of one class are averaged. "
            f"They rest on {patients:,} patients"
        )
    elif task.equal_patients:
        counted = (
            f"The figures are per {unit}, and every patient counts equally. "
            f"They rest on {patients:,} patients with {rows:,} {unit}s"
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
    if (interval := task.winner.estimates["auc"].interval) and interval[0] > 0.5:
        return (
            f"It is not shown to beat guessing: the best of {len(task.classifiers)} useless "
            "classifiers could do as well by luck."
        )
    return "It is not shown to beat guessing: the data cannot rule out an AUC of 0.5."


def against_others(task: TaskResult) -> list[str]:
    """Which classifiers are really worse than the winner."""
    undecided = [name for name in task.classifiers if name not in (task.winner.name, *task.worse)]
    groups = {"worse": task.worse, "open": undecided}
    sentences = {
        "worse": f"Significantly worse in {task.titles[task.metric]}: {{}}.",
        "open": "Not shown to be worse: {}. That does not make them equal; more patients might "
        "tell them apart.",
    }
    return [
        text.replace("{}", listed(groups[key])) for key, text in sentences.items() if groups[key]
    ]


def correction(task: TaskResult) -> str:
    """What was taken off the winner's figures for its having been picked."""
    raw, held = task.best.stats.estimates[task.metric], task.winner.estimates[task.metric]
    return (
        f"Its figures are corrected for having been picked as the best of {len(task.classifiers)}: "
        f"{task.titles[task.metric]} {held.value:.3f}, from {raw.value:.3f}."
    )


def limit(task: TaskResult, found: LimitCheck) -> str:
    """Pass or fail on one acceptance limit."""
    title = task.titles.get(found.statistic, found.statistic)
    bound = "cannot be computed" if found.bound is None else f"is {found.bound:.3f}"
    return (
        f"{'PASS' if found.passed else 'FAIL'}: {title} has the limit {found.limit:g}, "
        f"and the worse end of its 95% interval {bound}."
    )


def threshold(task: TaskResult) -> list[str]:
    """The probability at which the final model calls the positive class, if there are two."""
    if (value := task.classifiers[task.in_use].final.threshold) is None:
        return []
    return [
        f"The threshold is {value:.3g}: {task.in_use} calls “{task.positive}” when its "
        f"probability is above that."
    ]


def in_use(task: TaskResult) -> str:
    """Which classifier predicts by default."""
    if task.substitute is None:
        return f"It predicts with {task.in_use}."
    value = task.classifiers[task.in_use].stats.estimates[task.metric]
    return (
        f"It predicts with {task.in_use}, {task.titles[task.metric]} {value}, because it has no "
        f"model of the winner, {task.winner.name}."
    )
