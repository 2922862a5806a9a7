"""Files of each released format version, made from simulations. They are never regenerated."""

from pathlib import Path

import pandas as pd
import pytest

import claret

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
