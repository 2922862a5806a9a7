import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from tests.simulation import frame

QUICK = ["--classifier", "ridge", "--classifier", "pcr", "--folds", 4]


@pytest.fixture
def table(tmp_path, monkeypatch):
    (folder := tmp_path / "März scans").mkdir()
    monkeypatch.chdir(folder)
    frame().to_csv("t.csv", index=False)
    return "t.csv"


def test_train_prints_the_promised_json_and_predict_matches_columns_by_name(cli, table):
    task = cli.json("train", table, "-o", "s.h5", *QUICK)["tasks"]["label"]
    assert (task["patients"], task["rows"], task["positive"]) == (12, 360, "tumor")
    assert {"auc", "auc_interval", "ccr", "candidates", "parameters"} <= set(
        task["classifiers"][task["best"]]
    )
    assert {"a", "b", "metric", "test", "p", "p_adjusted"} <= set(task["pairs"][0])
    frame().iloc[::-1, :1:-1].rename(columns=str.upper).to_csv(
        "new.csv", sep=";", decimal=",", index=False
    )
    cli("predict", "s.h5", table, "-o", "a.csv")
    cli("predict", "s.h5", "new.csv", "-o", "b.csv")
    first, second = pd.read_csv("a.csv"), pd.read_csv("b.csv")
    assert first.pop("patient").equals(frame()["patient"])
    assert list(first) == ["label", "p_healthy", "p_tumor"]
    pd.testing.assert_frame_equal(first, second[::-1].reset_index(drop=True))
    frame().drop(columns="ch3").to_csv("new.csv")
    assert "needs the columns ch3" in cli.error("predict", "s.h5", "new.csv", "-o", "c.csv")


def test_bad_input_gets_one_message_and_no_output(cli, table, tmp_path):
    frame().drop(columns="patient").to_csv("alone.csv", index=False)
    assert "--group, or give --independent" in cli.error("train", "alone.csv", "-o", "s.h5")
    assert "no such file" in cli.error("train", "gone.csv", "-o", "s.h5")
    assert "linear-svm, rbf-svm" in cli.error("train", table, "-o", "s.h5", "--classifier", "x")
    assert "classes are: healthy, tumor" in cli.error(
        "train", table, "-o", "s.h5", "--positive", "x"
    )
    assert "damaged or something else" in cli.error("report", table, "-o", "r.html")
    assert "would replace the input" in cli.error("train", table, "-o", table, "--force")
    assert "t.csv is a file, not a folder" in cli.error("train", table, "-o", "t.csv/s.h5")
    assert "--skip does not go with a table" in cli.error("train", table, "-o", "s", "--skip", "a")
    assert "must end in .html" in cli.error("report", table, "-o", "r.pdf")
    assert "exists already" in cli.error("train", table, "-o", "alone.csv")
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["alone.csv", "t.csv"]


@pytest.mark.parametrize(("limit", "status", "word"), [(0.1, 0, "PASS"), (0.99, 1, "FAIL")])
def test_acceptance_limits_set_the_exit_status(cli, table, tmp_path, limit, status, word):
    (suite := tmp_path / "s.toml").write_text(
        f'classifiers = ["ridge"]\n[limits]\nsensitivity = {limit}'
    )
    assert word in cli("train", table, "-o", "s.h5", "--suite", suite, status=status).stdout
    assert word in next(tmp_path.rglob("s.html")).read_text()
    cli("report", "s.h5", "-o", "parts/r.html", "--export", "parts", status=status)
    assert {path.suffix for path in tmp_path.glob("*/parts/*.*")} >= {".html", ".svg", ".csv"}


def test_an_extreme_cell_and_an_unproven_model_are_named(cli, table):
    rows = frame(effect=0)
    rows.loc[5, "ch3"] = 1e4
    rows.to_csv(table, index=False)
    assert "10000 in row 7 of ch3" in cli("train", table, "-o", "s.h5", *QUICK).stdout
    assert "did not show that" in cli("predict", "s.h5", table, "-o", "p.csv").stdout


def test_a_printed_suite_runs(cli, table, tmp_path):
    (suite := tmp_path / "s.toml").write_text(
        cli("suite", "thesis").stdout.replace("= 100\n", "= 9\n")
    )
    found = cli.json("train", table, "-o", "s.h5", "--suite", suite, "--no-report")
    assert found["tasks"]["label"]["classifiers"]["forest"]["parameters"]["trees"] == 9


def test_compare_ranks_classifiers_over_studies(cli, table):
    for seed in range(3):
        frame(seed=seed).to_csv(f"{seed}.csv", index=False)
        cli(
            "train", f"{seed}.csv", "-o", f"{seed}.h5", *QUICK, "--classifier", "knn", "--no-report"
        )
    found = cli.json("compare", "0.h5", "1.h5", "2.h5", "-o", "c.html")
    ranks = pd.DataFrame(found["values"]).rank(ascending=False).mean(axis=1)
    assert found["mean_ranks"] == pytest.approx(ranks.to_dict()) and len(found["pairs"]) == 3


@pytest.mark.parametrize(
    ("name", "options", "rows", "least"),
    [
        ("phoneme.csv.gz", ["--group", "speaker"], 4509, 0.97),
        ("colorectal_cancer_nmr.csv", ["--label", "classification", "--independent"], 208, 0.58),
    ],
)
def test_real_tables(cli, real_data, tmp_path, name, options, rows, least):
    data, study = real_data / "tables" / name, tmp_path / "s.h5"
    (task,) = cli.json("train", data, "-o", study, *options, *QUICK, "--no-report")[
        "tasks"
    ].values()
    assert task["classifiers"][task["best"]]["auc"] > least
    assert cli.json("predict", study, data, "-o", tmp_path / "p.csv")["rows"] == rows


@pytest.mark.parametrize("name", ["segment", "track", "fuse"])
@pytest.mark.parametrize("sizes", ["1", "1 0", "nan,1", "0,5 0,5"])
def test_a_bad_spacing_is_refused_alike(cli, name, sizes):
    assert "'--spacing'" in cli.error(name, "a.tif", "--spacing", *sizes.split(), "-o", "out")


def test_help_imports_no_numpy():
    code = "import sys; from claret.cli.main import main; main(['-h'], standalone_mode=False); "
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], check=True)


def test_ctrl_c_ends_with_130_and_leaves_no_output(table, tmp_path):
    frame(rows=20000, channels=20).to_csv(table, index=False)
    process = subprocess.Popen(
        [sys.executable, "-m", "claret", "train", table, "-o", "s.h5"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    time.sleep(5)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=30) == 130
    assert [path.name for path in tmp_path.glob("*/*") if "resume" not in path.name] == [table]
