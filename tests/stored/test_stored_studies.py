"""Files of each released format version, made from simulations. They are never regenerated."""

import json
import pkgutil
import re
from pathlib import Path

import pandas as pd
import pytest

import claret
from claret.io import load
from claret.io.storage.archive import pack

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", [1])
def test_a_table_study_opens_whole_and_predicts_as_it_did(version, tmp_path):
    study = claret.Study.load(HERE / f"table-study-{version}.h5")
    expected = pd.read_csv(HERE / f"table-study-{version}.csv", index_col=[0, 1])
    assert set(study.task().classifiers) == set(expected.index.levels[0])
    for name in study.task().classifiers:
        found = study.predict(HERE / "table-new.csv", classifier=name)
        pd.testing.assert_frame_equal(found, expected.loc[name].reset_index(drop=True), atol=1e-9)
    claret.write_report(study, tmp_path / "report.html")


@pytest.mark.parametrize("version", [1])
def test_a_cohort_study_opens_whole_and_predicts_as_it_did(version, tmp_path):
    study = claret.Study.load(HERE / f"cohort-study-{version}.h5")
    expected = pd.read_csv(HERE / f"cohort-study-{version}.csv")
    for (task, name), rows in expected.groupby(["task", "classifier"]):
        found = study.predict(HERE / "cohort-new.nii.gz", task, name)
        shares = list(found.filter(like="p_"))
        assert found[shares].to_numpy() == pytest.approx(rows[shares].to_numpy(), abs=1e-4)
    claret.write_report(study, tmp_path / "report.html")


def test_every_stable_name_leads_to_a_class():
    for target in claret.installed().stored_classes.values():
        assert isinstance(pkgutil.resolve_name(target), type)


@pytest.mark.parametrize("file", sorted(HERE.parent.rglob("*.h5")), ids=lambda file: file.name)
def test_a_file_that_is_saved_again_names_none_of_our_modules(file):
    manifest = pack(load(file, object)).manifest
    assert json.loads(manifest)["claret_format"] == 2
    assert re.findall(r'"class": "claret[\w.]*:\w+"', manifest) == []
    assert "claret:Unavailable" not in manifest
