"""The thesis suite beside scikit-learn's nested grid search, the default suite, and large tables.

The part `release` needs `CLARET_RELEASE`, the path of an earlier release's ``claret`` command.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import claret
from claret.runtime import current
from tests.benchmarks.harness import real_data, run_command, seconds, show_command, show_ratio
from tests.benchmarks.sklearn_peer import WITH_A_PEER, held_out_auc, real_tables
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


def phonemes():
    return real_data() / "tables/phoneme.csv.gz", "--group", "speaker"


def default_suite(folder):
    wide = frame(rows=200, channels=1500, patients=200).assign(patient=range(200))
    wide.to_csv(table := folder / "wide.csv", index=False)
    output = "--force", "-o", folder / "s.h5"
    run_command("train", table, "--repeats", 1, "--folds", 2, *output)  # compiles
    show_command("The default suite, 200 × 1,500", "train", table, *output)
    show_command("The default suite, phonemes", "train", *phonemes(), *output)


def beside_the_release(folder):
    """The seven classifiers of 0.1.0's default suite, as whole processes."""
    (suite := folder / "seven.toml").write_text(f"classifiers = {WITH_A_PEER}")
    frame(rows=150).to_csv(tiny := folder / "tiny.csv", index=False)
    frame(rows=5000, channels=64, patients=40, seed=7).to_csv(tall := folder / "t.csv", index=False)
    output, earlier = ("--suite", suite, "--force", "-o", folder / "s.h5"), "CLARET_RELEASE"
    for name, table in {"To compile": [tiny], "Phonemes": phonemes(), "5,000 × 64": [tall]}.items():
        ours = run_command("train", *table, "--repeats", 1, *output)[0]
        command = [os.environ[earlier], "train", *map(str, (*table, *output))]
        peer = seconds(lambda words=command: subprocess.check_output(words))
        show_ratio(name, ours, peer, "the release")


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
    wanted = sys.argv[1:] or ["small", "large", "phoneme", "default", "split", "rbf"]
    claret.load_suite("thesis").run(frame(classes=3))  # compiles
    for case, rows in (("small", 2746), ("large", 19_456)):
        if case in wanted:
            beside_the_peer(f"{rows:,} × 41", *spectra(rows, 41, patients=24))
    if "phoneme" in wanted:
        beside_the_peer("phoneme", *real_tables(real_data())["phoneme"])
    parts = {"default": default_suite, "release": beside_the_release}
    for case, run in (parts | {"split": separate_test_set, "rbf": with_the_rbf_svm}).items():
        if case in wanted:
            with tempfile.TemporaryDirectory() as scratch:
                run(Path(scratch))
