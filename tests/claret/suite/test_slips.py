"""Slips that fake success, on tables whose features say nothing about the class."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import claret

SUITE = claret.TrainTestSuite(["ridge"], folds=4, repeats=1)


def noise(patients=24, rows=1, seed=0):
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(patients), rows)
    values = rng.normal(size=(patients, 20))[who] + 0.3 * rng.normal(size=(len(who), 20))
    known = {"patient": [f"{n:03}" for n in who], "label": np.where(who % 2, "tumor", "healthy")}
    return pd.DataFrame(known).join(pd.DataFrame(values).add_prefix("f"))


def features(table, **options):
    return SUITE.run(claret.open_data(table, **options)).reader.memory.features


@pytest.mark.parametrize("heading", ["patient", "Patient ID", "animal_no", "Tier", "groupcode"])
@pytest.mark.parametrize("ignored", [False, True])
def test_independent_is_refused_against_a_repeating_column(heading, ignored):
    table = noise(rows=5).rename(columns={"patient": heading})
    with pytest.raises(claret.InputError, match=f'--group "{heading}"') as error:
        features(table, independent=True, ignore=[heading] if ignored else [])
    assert "--ignore" not in str(error.value)


@pytest.mark.parametrize("heading", ["Patient ID", "Tier"])
def test_no_message_advises_independent_where_patients_repeat(heading):
    with pytest.raises(claret.InputError, match=heading) as error:
        features(noise(rows=5).rename(columns={"patient": heading}))
    assert "--independent" not in str(error.value)


def test_a_row_number_called_subject_does_not_hide_the_patients():
    table = noise(rows=5).rename(columns={"patient": "Patient ID"}).assign(subject=range(120))
    with pytest.raises(claret.InputError, match='--group "Patient ID"'):
        SUITE.run(table)
    assert SUITE.run(claret.open_data(table, group="Patient ID")).task().patients == 24


def test_visits_are_one_patient():
    table = noise(rows=2)
    table["patient"] += np.tile(["_V1", "_V2"], 24)
    assert SUITE.run(table).task().patients == 24


def test_copied_rows_are_named_and_held_out_together():
    table = pd.concat([noise(), noise().assign(patient=range(100, 124))], ignore_index=True)
    study = SUITE.run(table)
    assert study.task().patients == 24 and not study.task().beats_guessing()
    assert "24 rows are copies" in " ".join(study.notes)


def test_rows_of_few_scores_may_recur():
    scores = np.random.default_rng(0).integers(3, size=(200, 4))
    assert SUITE.run(claret.from_arrays(scores, np.arange(200) % 2, None)).task().patients == 200


def test_one_copied_row_in_the_test_set_is_refused():
    test = pd.concat([noise(seed=1), noise().head(1)]).assign(patient=range(100, 125))
    with pytest.raises(claret.InputError, match="1 of the 25 test rows are copies"):
        SUITE.run(noise(), test)


def test_7_is_007():
    with pytest.raises(claret.InputError, match=r"7 \(as 007\)"):
        SUITE.run(noise(), noise(seed=1).assign(patient=[7, *range(100, 123)]))


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Batch", np.arange(60) % 3),
        ("Acquisition date", np.arange(60) // 7 + 45000),
        ("Run order", np.arange(60) ** 2 % 61),
        ("k", np.arange(60) % 2 + 1),
        ("when", 20240101 + np.arange(60) % 9),
        ("position", np.arange(60) // 2 + np.arange(60) % 2 * 40),
    ],
)
def test_bookkeeping_is_left_out_and_named(heading, values):
    study = SUITE.run(noise(60).assign(**{heading: values}))
    assert heading not in study.reader.memory.features
    assert f"{heading} (" in " ".join(study.notes)


def test_real_measurements_stay():
    rng, ill = np.random.default_rng(0), np.arange(60) % 2
    measured = {
        "age": np.sort(rng.integers(30, 80, 60)),
        "smoker": (rng.random(60) < 0.1 + 0.8 * ill).astype(int),
        "marker": rng.normal(size=60) + 20 * ill,
        "first_order_mean": rng.normal(size=60),
        "center_x": rng.normal(size=60),
        "batch": ill,
    }
    assert set(measured) <= set(features(noise(60).assign(**measured), feature=["batch"]))


def test_intensities_that_lost_their_decimals_are_no_identifiers():
    table = noise(60)
    table.iloc[:, 2:] = np.exp(table.iloc[:, 2:] + np.linspace(10, 18, 20))
    assert len(features(table.round(dict.fromkeys(["f18", "f19"], 0)))) == 20


def test_sites_that_differ_in_offset_and_prevalence_are_no_success(tmp_path):
    table, site = noise(64), np.arange(64) // 16
    table["label"] = np.where((np.arange(64) % 8 == 0) ^ (site % 2 == 0), "tumor", "healthy")
    table.iloc[:, 2:] += 3.0 * (site % 2)[:, None]
    study = SUITE.run(claret.open_data(table.assign(site=site), fold_by="site"))
    found = study.summary()["tasks"]["label"]
    assert not found["verdict"]["beats_guessing"]
    assert found["sites"][0]["patients"] == {"healthy": 2, "tumor": 14}
    table["label"] = np.where(site % 2, "tumor", "healthy")
    with pytest.raises(claret.InputError, match="cannot be told apart"):
        SUITE.run(claret.open_data(table.assign(site=site), fold_by="site"))


def test_one_patient_with_most_rows_is_no_success():
    test = noise(seed=1, rows=3).assign(patient=np.repeat(range(100, 124), 3))
    study = SUITE.run(noise(rows=3), test)
    easiest = test.loc[[study.out_of_fold().query("truth == 'tumor'")["score_tumor"].idxmax()]]
    task = SUITE.run(noise(rows=3), pd.concat([test, *[easiest] * 600])).task()
    assert task.winner.estimates["auc"].value < study.task().winner.estimates["auc"].value + 0.05


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_a_grid_search_inside_an_estimator_keeps_patients_whole(cv):
    table = noise(rows=4)
    samples = claret.Samples.of(table.iloc[:, 2:], table["label"], table["patient"])
    search = make_pipeline(StandardScaler(), GridSearchCV(LogisticRegression(), {"C": [1]}, cv=cv))
    model = claret.Contender(search).classifier.fit(samples, np.random.default_rng(0))
    assert len(splits := model.estimator[-1].cv) == 3
    assert not any(set(samples.patients[a]) & set(samples.patients[b]) for a, b in splits)


def test_the_estimator_warns_without_patients():
    table = noise(rows=2)
    with pytest.warns(claret.ClaretWarning, match="groups=patients"):
        claret.ClaretClassifier().fit(table.iloc[:, 2:], table["label"])
