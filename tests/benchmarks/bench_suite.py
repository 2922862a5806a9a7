"""The thesis suite beside scikit-learn's nested grid search, and at the thesis's sizes."""

import sys
import tempfile
from pathlib import Path

import claret
from claret.runtime import current
from tests.benchmarks.harness import real_data, seconds, show_command, show_ratio
from tests.benchmarks.sklearn_peer import held_out_auc, real_tables
from tests.simulation import frame, spectra


def beside_the_peer(name, features, labels, patients):
    """The peer is timed on one of the eight outer folds. Our time includes the final refit."""
    suite, data, studies = (
        claret.load_suite("thesis"),
        claret.from_arrays(features, labels, patients),
        [],
    )
    ours = seconds(lambda: studies.append(suite.run(data)))
    held_out = studies[0].task().best.predictions.folds == 0
    rows = features, labels, patients, held_out, current().workers
    peer = 8 * seconds(lambda: [held_out_auc(each, *rows) for each in suite.classifiers])
    show_ratio(name, ours, peer, "GridSearchCV")


def separate_test_set(folder):
    rows = frame(rows=36_864 + 45_312, channels=101, patients=107)
    rows[:36_864].to_csv(train := folder / "train.csv", index=False)
    others = rows[36_864:].assign(patient=lambda rows: "t" + rows.patient)
    others.to_csv(test := folder / "test.csv", index=False)
    words = "train", train, "--test", test, "--suite", "thesis", "-o", folder / "split.h5"
    show_command("36,864 × 101, tested on 45,312", *words)


def with_the_rbf_svm(folder):
    frame(rows=19_456, channels=41, patients=24).to_csv(table := folder / "t.csv", index=False)
    study, page = folder / "s.h5", folder / "r.html"
    five = [f"--classifier={name}" for name in ("linear-svm", "forest", "ridge", "pcr", "rbf-svm")]
    show_command(
        "19,456 × 41 and the RBF SVM", "train", table, "--suite=thesis", *five, "-o", study
    )
    show_command("its report", "report", study, "-o", page)
    print(f"the report's size: {page.stat().st_size / 1e6:.2f} MB")
    show_command("claret --help", "--help")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["small", "large", "phoneme", "split", "rbf"]
    claret.load_suite("thesis").run(frame(classes=3))  # compiles
    for case, rows in (("small", 2746), ("large", 19_456)):
        if case in wanted:
            beside_the_peer(f"{rows:,} × 41", *spectra(rows, 41, patients=24))
    if "phoneme" in wanted:
        beside_the_peer("phoneme", *real_tables(real_data())["phoneme"])
    for case, run in (("split", separate_test_set), ("rbf", with_the_rbf_svm)):
        if case in wanted:
            with tempfile.TemporaryDirectory() as scratch:
                run(Path(scratch))
