"""A task's result in plain words, for the report's first screen and the terminal."""

from collections.abc import Sequence

from claret.errors import listed
from claret.stats.results import Estimate, LimitCheck
from claret.suite.results.analyses import Subgroup
from claret.suite.results.records import TaskResult

_FEWEST_TO_NAME = 10
"""So many patients of one class in a subgroup are hardly chance."""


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


def chosen(task: TaskResult) -> str:
    """Which model the figures are of."""
    among = (
        f", the best of {len(task.classifiers)} classifiers" if len(task.classifiers) > 1 else ""
    )
    instead = f" This copy predicts with {task.substitute}." if task.substitute else ""
    return f"The model is {task.winner.name}{among}. {against_guessing(task)}{instead}"


def confounders(task: TaskResult) -> list[str]:
    """The covariates that are strongly linked to the class, and the subgroups that stand out."""
    if not (found := task.covariates):
        return []
    sentences = []
    if found.linked:
        each = listed(f"{name} (AUC {found.each[name].value:.2f} alone)" for name in found.linked)
        sentences.append(f"The class is strongly linked to {each}.")
    if one_class := [
        f"{each.covariate} “{each.name}” ({sum(each.patients)} patients)"
        for each in found.subgroups
        if max(each.patients) == sum(each.patients) >= _FEWEST_TO_NAME
    ]:
        sentences.append(f"Only one class occurs in {listed(one_class)}.")
    if sentences:
        sentences.append("The model may in part recognize that, and not the class.")
    sentences += weak_subgroups(task, found.subgroups)
    return [" ".join(sentences)] if sentences else []


def added_value(task: TaskResult) -> list[str]:
    """What the features add to the covariates, if the study has any."""
    if not (found := task.covariates) or found.alone.value is None or found.combined.value is None:
        return []
    lead = "add to" if found.adds else "are not shown to add to"
    test = ""
    if added := found.added:
        test = f", a change of {Estimate(added.difference, added.interval)}, {_p(added.p)}"
    return [
        f"The features {lead} {listed(found.each)}: the AUC is {found.alone.value:.3f} without "
        f"the features and {found.combined.value:.3f} with them{test}."
    ]


def permutations(task: TaskResult) -> list[str]:
    """The permutation test's result, if the study has one."""
    if not (test := task.permutation_test):
        return []
    count = len(test.shuffled)
    as_good = round(test.p * (count + 1)) - 1
    return [
        f"With the classes shuffled by patient, {as_good:,} of {count:,} whole comparisons did "
        f"as well: p = {test.p:.2g}{'' if as_good else ', the least that so many can give'}."
    ]


def weak_subgroups(task: TaskResult, subgroups: Sequence[Subgroup]) -> list[str]:
    """The subgroups in which a whole interval lies below the winner's overall figure."""
    weak = [
        f"{each.covariate} “{each.name}” ({task.titles[key].lower()} {found.value:.0%})"
        for each in subgroups
        for key in ("recall", "specificity")
        if (found := each.estimates[key]).interval
        and found.interval[1] < (task.winner.estimates[key].value or 0)
    ]
    return [f"It does clearly worse with {listed(weak)}."] if weak else []


def learning(task: TaskResult) -> list[str]:
    """How the metric changed over the last doubling of the patients, if the study tried that."""
    if not (points := task.learning_curve):
        return []
    last = points[-1]
    half = min(points, key=lambda point: abs(point.patients - last.patients / 2))
    if half is last or half.estimate.value is None or last.estimate.value is None:
        return ["There are too few patients for a learning curve."]
    return [
        f"From {half.patients:.0f} to {last.patients:.0f} training patients, the "
        f"{task.titles[task.metric]} goes from {half.estimate.value:.3f} to "
        f"{last.estimate.value:.3f}. Another doubling usually gains less than the last one did."
    ]


def against_study(before: TaskResult, after: TaskResult) -> list[str]:
    """The validation's AUC beside the study's."""
    old, new = (task.winner.estimates["auc"] for task in (before, after))
    if old.value is None or new.value is None:
        return []
    lower = new.interval and new.interval[1] < old.value
    return [
        f"The AUC is {new.value:.3f}, and was {old.value:.3f} in the study."
        + (" Its whole interval lies below that: the model does worse here." if lower else "")
    ]


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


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
