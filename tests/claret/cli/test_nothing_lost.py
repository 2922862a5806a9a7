"""Predictions that can be matched, inputs that survive, and studies that hold no more than said."""

import numpy as np
import pandas as pd
import pytest

import claret
from claret.io.storage.archive import pack
from claret.io.storage.sparing import spare_inputs
from tests import simulation

TABLE = simulation.frame(rows=120)
QUICK = ["--classifier", "ridge", "--repeats", 1, "--folds", 3, "--no-report"]


@pytest.fixture(scope="module")
def study():
    return simulation.study(["ridge", "knn"], TABLE, repeats=1)


@pytest.fixture
def table(tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_predictions_carry_identifiers_past_a_blank_row_and_a_second_header(study, tmp_path):
    head, *rows = TABLE.assign(sample_id="007").to_csv(index=False).splitlines()
    axis = ",," + ",".join(map(str, np.linspace(4, 0.5, 12))) + ","
    (tmp_path / "new.csv").write_text("\n".join([head, axis, *rows[:9], "," * 14, *rows[9:]]))
    found = study.predict(tmp_path / "new.csv")
    assert list(found) == ["patient", "sample_id", "label", "p_healthy", "p_tumor"]
    assert list(found["patient"]) == list(TABLE["patient"]) and set(found["sample_id"]) == {"007"}
    assert found["p_tumor"].to_numpy() == pytest.approx(study.predict(TABLE)["p_tumor"])


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_rows_in_other_units_are_unfamiliar(study, factor):
    new = simulation.frame(seed=5).filter(like="ch")
    assert "unfamiliar" not in set(study.predict(new)["label"])
    found = study.predict(new * factor)
    assert set(found["label"]) == {"unfamiliar"} and found["p_tumor"].isna().all()


def test_a_study_of_patients_predicts_patients():
    study = simulation.study(["ridge"], TABLE, repeats=1, per_patient=True)
    rows = study.predict(TABLE.drop(columns="patient"))
    expected = rows["p_tumor"].groupby(TABLE["patient"]).mean()
    pd.testing.assert_series_equal(study.predict(TABLE).set_index("patient")["p_tumor"], expected)


def test_a_loser_that_holds_rows_is_kept_only_on_request(study):
    settings = {"classifiers": {"ridge": {}, "knn": {"k": 1}}, "folds": 3, "repeats": 1}
    with pytest.raises(claret.PluginError, match="--keep-model knn"):
        claret.suite_from(settings).run(TABLE).pipeline(None, "knn")
    for kept in (study, claret.suite_from(settings | {"keep_models": ["knn"]}).run(TABLE)):
        assert "holds training rows, in the model of knn" in " ".join(kept.task().notes)
        assert len(kept.predict(TABLE, classifier="knn")) == 120


def test_a_shared_copy_predicts_and_holds_nothing_of_a_patient(cli, study, tmp_path):
    study.save(tmp_path / "study.h5")
    cli("share", tmp_path / "study.h5", "-o", tmp_path / "copy.h5")
    archive = pack(copy := claret.Study.load(tmp_path / "copy.h5"))
    assert not any(name in archive.manifest for name in TABLE["patient"])
    assert max(array.size for array in archive.arrays.values()) < len(TABLE)
    pd.testing.assert_frame_equal(copy.predict(TABLE), study.predict(TABLE, classifier="ridge"))
    cli("report", tmp_path / "copy.h5", "-o", tmp_path / "copy.html")


def test_a_shared_cohort_study_names_nobody(request):
    study = claret.Study.load(request.config.rootpath / "tests/stored/cohort-study-1.h5")
    manifest = pack(study.shareable()).manifest
    assert not any(name in manifest for name in study.task("class").patient_names)


def test_force_replaces_a_study_in_an_input_folder_and_nothing_else(study, table, tmp_path):
    study.save(tmp_path / "study.h5")
    spare_inputs(tmp_path / "study.h5", [tmp_path])
    with pytest.raises(claret.InputError, match="a file of the input"):
        spare_inputs(table, [tmp_path])


def test_force_does_not_replace_the_suite_file(cli, table, tmp_path):
    (suite := tmp_path / "mine.toml").write_text('classifiers = ["ridge"]')
    assert "replace the input" in cli.error(
        "train", table, "--suite", suite, "-o", suite, "--force"
    )


def test_no_older_report_stays_and_resume_folders_are_named(cli, study, table, tmp_path):
    claret.write_report(study.shareable(), tmp_path / "study.html")
    (tmp_path / ".claret-resume-other.h5").mkdir()
    said = cli("train", table, "-o", tmp_path / "study.h5", "--force", *QUICK).stdout
    assert not (tmp_path / "study.html").exists()
    assert ".claret-resume-other.h5" in said


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252", "cp437"])
@pytest.mark.parametrize("name", ["brain", "thesis"])
def test_a_suite_opens_as_a_windows_shell_saves_it(cli, tmp_path, name, encoding):
    text = "# Grüße, für später\n" + cli("suite", name).stdout
    (tmp_path / "s.toml").write_text(text, encoding, "backslashreplace", newline="\r\n")
    assert claret.load_suite(tmp_path / "s.toml") == claret.load_suite(name)
