"""A cohort's covariates are columns of cohort.csv."""

import pandas as pd
import pytest

import claret
import claret_mrsi as mrsi


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return mrsi.simulate_cohort("cohort", patients=7, grid=(8, 8, 1), points=256)


def test_each_voxel_gets_its_scans_values(cli, cohort):
    scans = mrsi.list_cohort(cohort)
    words = "train", cohort, "-o", "s.h5", "--classifier", "ridge", "--repeats", 1
    words += "--covariate", "age", "--covariate", "sex"
    assert "cohort.csv. There is none" in cli.error(*words)
    sheet = pd.DataFrame([(scan.name, scan.patient) for scan in scans], columns=["scan", "patient"])
    sheet = sheet.assign(age=range(30, 100, 10), sex=[*"fmfmfmf"])
    sheet[5::-1].to_csv(cohort / "cohort.csv", index=False)  # without the last scan
    cli(*words)
    study = claret.Study.load("s.h5")
    assert study.task("class").covariates is not None
    source, scans = study.reader.source, mrsi.list_cohort(cohort)
    second, last = (source.read(scans[n]).covariates for n in (1, -1))
    assert set(second["age"]) == {40} and set(second["sex"]) == {"m"}
    assert pd.isna(last["age"]).all() and set(last["sex"]) == {""}
    assert "weight" in cli.error(*words, "--force", "--covariate", "weight")
