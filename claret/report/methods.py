"""How a study was done, in a form to publish."""

import datetime
from collections.abc import Iterator

from claret.errors import listed
from claret.stats.per_patient import per_patient
from claret.stats.student import TRAINING_INFLATION
from claret.stats.verdict import training_factor
from claret.suite.results.records import TaskResult
from claret.suite.results.versions import versions
from claret.suite.study import Study
from claret.suite.validation import Validation

_PROBABILITIES = (
    "The calibration slope and intercept are from logistic regressions on the predicted log odds, "
    "with sandwich variances over patients. Net benefit is that of Vickers and Elkin."
)


def methods_paragraphs(study: Study) -> list[str]:
    """For each task the design, the estimates and the tests; last the versions and the seed."""
    tasks = {name: " ".join(_of_task(task, study)) for name, task in study.tasks.items()}
    texts = list(dict.fromkeys(tasks.values()))
    if len(texts) > 1:
        texts = [f"Task “{name}”: {text}" for name, text in tasks.items()]
    packages = listed((f"{name} {version}" for name, version in study.versions.items()), 50)
    refit = "The final models were refitted on all data."
    day = f" on {study.date}" if study.date else ""
    end = f"{refit} The analysis was run{day} with {packages}, and the seed {study.seed}."
    return [*texts[:-1], f"{texts[-1]} {end}"]


def validation_paragraph(validation: Validation) -> str:
    """What was validated, on whom, and how."""
    study, texts = validation.internal, []
    for name, task in validation.external.tasks.items():
        threshold = task.best.final.threshold
        texts += [
            f"For “{name}”, the {task.winner.name} model that was developed on "
            f"{study.tasks[name].patients:,} patients was applied to {task.patients:,} others, "
            "without refitting or recalibration"
            + ("." if threshold is None else f", at its threshold of {threshold:.3g}."),
            *_weights(task, study.unit),
            *_intervals(task),
        ]
    trained = f" on {study.date}" if study.date else ""
    return " ".join(
        [
            *dict.fromkeys(texts),
            _PROBABILITIES,
            f"The model was trained{trained} with CLARET {study.versions.get('claret', '')}, and "
            f"validated on {datetime.date.today()} with CLARET {versions()['claret']}.",
        ]
    )


def _of_task(task: TaskResult, study: Study) -> Iterator[str]:
    yield _participants(task, study.unit)
    yield f"We compared {listed(task.classifiers, most=50)} by {task.titles[task.metric]},"
    yield _design(task)
    yield from _training(task, study)
    yield from _intervals(task)
    yield from _tests(task)
    yield _PROBABILITIES
    yield from _analyses(task)


def _participants(task: TaskResult, unit: str) -> str:
    rows = f"{task.rows:,} {unit}s of " if task.rows > task.patients else ""
    counts = zip(task.best.predictions.patients_by_class(), task.classes, strict=True)
    each = listed((f"{count:,} with “{name}”" for count, name in counts), 50)
    which = "" if task.best.predictions.cross_validated else "in the test set, "
    return (
        f"The data were {rows}{task.patients:,} patients ({which}{each}), "
        f"with {len(task.channels.axis):,} features."
    )


def _analyses(task: TaskResult) -> Iterator[str]:
    if task.best.biomarkers:
        yield (
            "A feature's importance is the model's reliance on it, times the covariance of its "
            "ranks with the class among held-out patients, summed over the first repeat's folds."
        )
    if task.covariates:
        yield (
            f"Ridge logistic regressions on {listed(task.covariates.each, 50)} (amounts with a "
            "quadratic term) were fitted in the same folds, without and with the best classifier's "
            "score from the inner folds. Their AUCs were compared by a jackknife t test."
        )
    if task.permutation_test:
        yield (
            f"The whole comparison, with new folds, tuning and the choice of the best, was run on "
            f"{len(task.permutation_test.shuffled):,} permutations of the classes by patient, and "
            "held against the first repeat."
        )
    if task.learning_curve:
        yield "For the learning curve, the best classifier was tuned anew on subsets of patients."


def _design(task: TaskResult) -> str:
    held_out, folds = task.best.predictions, len(task.fold_names)
    if held_out.by_site:
        return (
            f"holding out each of {folds} sites in turn. The figures were computed within the "
            "sites that have both classes, and averaged with Mantel–Haenszel weights."
        )
    if not held_out.cross_validated:
        return "on a separate test set of other patients."
    design = f"using {folds}-fold cross-validation that kept each patient in one fold."
    if task.repeats > 1:
        design += (
            f" It was repeated {task.repeats} times with new folds, and each figure and each end "
            "of its interval is the mean over the repeats."
        )
    return design


def _weights(task: TaskResult, unit: str) -> Iterator[str]:
    if task.rows > task.patients:
        yield (
            f"Each patient's {unit}s of one class had the same total weight."
            if task.equal_patients
            else f"Every {unit} had the same weight."
        )
        if task.per_patient:
            yield f"For the figures, each patient's {unit}s of one class became one mean case."


def _training(task: TaskResult, study: Study) -> Iterator[str]:
    suite = study.suite
    yield from _weights(task, study.unit)
    name = next(name for name, each in study.tasks.items() if each is task)
    if task.best.steps:
        yield (
            f"The best classifier, {task.winner.name}, came after these steps, of which those that "
            f"learn were fitted in each training set: {listed(task.best.steps, 50)}."
        )
    yield (
        f"Parameters were tuned in each training set, "
        f"on up to {suite['inner_folds']} folds by patient."
        if suite["tuning"] == "nested"
        else "Parameters were tuned once, on the first training set, by each classifier's own "
        "error estimate; under cross-validation that makes the figures optimistic."
    )
    yield "Probabilities were calibrated (Platt) on patients held out in each training set."
    if suite["class_weights"]:
        yield f"Class weights were {suite['class_weights']}."
    if suite["sensitivity"]:
        yield f"Each training set's threshold was set for a sensitivity of {suite['sensitivity']}."
    elif least := suite["tasks"].get(name, {}).get("min_sensitivity"):
        yield f"Each training set's threshold was lowered, if need be, to a sensitivity of {least}."


def _intervals(task: TaskResult) -> Iterator[str]:
    held_out = task.best.predictions
    judged = per_patient(held_out) if task.per_patient else held_out
    if held_out.by_site:
        variance = "a jackknife variance"
    elif len(task.classes) == 2 and judged.clusters.max() + 1 == len(judged.labels):
        variance = "Bandos's variance"
    else:
        variance = "Obuchowski's variance"
    yield (
        f"The 95% intervals treat patients as the independent units: the AUC's has {variance} on "
        "the logit scale, those of rates are Wilson's for the effective sample size, and others "
        "are bootstrap percentiles."
    )
    if held_out.by_site:
        yield "The variance of rates includes that between sites."
    if held_out.cross_validated:
        yield f"The variances of the AUC and of rates were multiplied by {TRAINING_INFLATION}."
        if len(task.classes) == 2:
            yield (
                "Where the most probable class is called, the intervals of sensitivity and "
                "specificity allow for the final model's threshold to favor the commoner class."
            )


def _tests(task: TaskResult) -> Iterator[str]:
    if task.against_best:
        factor = "2"
        if not task.best.predictions.cross_validated:
            tested = int(task.best.predictions.clusters.max()) + 1
            factor = f"{training_factor(tested, task.patients - tested):.3g}"
        yield (
            "The best classifier was tested against each other one by a t test of the paired "
            f"difference, with {factor} times its jackknife variance over patients and a step-down "
            "max-t adjustment over all pairs."
        )
    if tests := dict.fromkeys(pair.test for pair in task.pairs.pairs):
        yield (
            f"All pairs were compared{' on the first repeat' if task.repeats > 1 else ''} by these "
            f"tests, with {task.pairs.correction.title()}'s correction: {listed(tests)}."
        )
    if len(task.classifiers) > 1:
        yield (
            "The best classifier's figures were corrected for its selection by a bootstrap of the "
            "held-out predictions over patients. It was said to beat guessing if its corrected AUC "
            "interval lay above 0.5 and a one-sided max-t test over them all gave p < 0.025."
        )


def preprocessor_tree(study: Study) -> str:
    """The steps between the input and each classifier, with shared steps shown once."""
    chains = {
        (*result.steps, f"→ {name}")
        for task in study.tasks.values()
        for name, result in task.classifiers.items()
    }
    nodes = sorted({chain[:depth] for chain in chains for depth in range(1, len(chain) + 1)})
    return "\n".join(["input", *("   " * len(node) + node[-1] for node in nodes)])
