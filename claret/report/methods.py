"""How a study was done, in a form to publish."""

from claret.errors import listed
from claret.suite.study import Study


def methods_paragraph(study: Study) -> str:
    """The design, the tests, the versions and the seed."""
    task, suite = next(iter(study.tasks.values())), study.suite
    held_out = task.best.predictions
    tests = dict.fromkeys(pair.test for each in study.tasks.values() for pair in each.pairs.pairs)
    sentences = [
        f"We compared {listed(task.classifiers, most=50)} by {task.titles[task.metric]},",
        f"using {len(task.fold_names)}-fold cross-validation that kept each patient in one fold."
        if held_out.cross_validated
        else "on a separate test set of other patients.",
        f"Parameters were tuned in each training set, on {suite['inner_folds']} folds by patient."
        if suite["tuning"] == "nested"
        else "Parameters were tuned once, on the first training set, by each classifier's own "
        "error estimate; under cross-validation that makes the figures optimistic.",
        "Probabilities were calibrated (Platt) on patients held out in each training set.",
        f"Class weights were {suite['class_weights']}." if suite["class_weights"] else "",
        f"Each training set's threshold was set for a sensitivity of {suite['sensitivity']}."
        if suite["sensitivity"]
        else "",
        "The 95% intervals treat patients as the independent units, with Obuchowski's variance for "
        "the AUC (Bandos's where each patient has one row), widened under cross-validation.",
        f"Pairs were compared by these tests, with {suite['correction'].title()}'s correction: "
        f"{listed(tests)}. The best classifier's figures were corrected for its selection by a "
        "bootstrap of the held-out predictions over patients."
        if tests
        else "",
        "The final models were refitted on all data.",
        f"We used {listed((f'{name} {version}' for name, version in study.versions.items()), 50)},",
        f"with the seed {study.seed}.",
    ]
    return " ".join(filter(None, sentences))


def preprocessor_tree(study: Study) -> str:
    """The steps between the input and each classifier, with shared steps shown once."""
    chains = {
        (*result.steps, f"→ {name}")
        for task in study.tasks.values()
        for name, result in task.classifiers.items()
    }
    nodes = sorted({chain[:depth] for chain in chains for depth in range(1, len(chain) + 1)})
    return "\n".join(["input", *("   " * len(node) + node[-1] for node in nodes)])
