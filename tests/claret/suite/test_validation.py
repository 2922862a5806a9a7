import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics

import claret
import claret_mrsi as mrsi
from claret.stats.probabilities import net_benefit
from tests.simulation import frame, study


def others(**how):
    table = frame(**{"rows": 150, "patients": 150, "channels": 24, "seed": 5} | how)
    return table.assign(patient="new-" + table.patient)


@pytest.fixture(scope="module")
def trained():
    return study(["ridge", "knn"], frame(channels=24), sensitivity=0.9)


def test_the_figures_are_those_of_scikit_learn_and_statsmodels_on_the_predictions(
    cli, trained, tmp_path
):
    new = others()
    new.loc[0, new.columns[2:]] *= 1e4
    new.to_csv(data := tmp_path / "new.csv", index=False)
    trained.save(path := tmp_path / "study.h5")
    before = path.read_bytes()
    task = cli.json("validate", path, data, "-o", tmp_path / "v.html")["tasks"]["label"]
    assert path.read_bytes() == before and task["best"] == trained.task().winner.name
    assert task["rows"] == 149 and "1 that lie far outside" in task["notes"][0]
    for name, found in task["classifiers"].items():
        answers = trained.predict(data, classifier=name)[1:]
        truth, calls, shares = new.label[1:] == "tumor", answers.label == "tumor", answers.p_tumor
        odds, binomial = logit(shares), sm.families.Binomial()
        slope = sm.GLM(truth, sm.add_constant(odds), binomial).fit(cov_type="HC0")
        peer = {
            "auc": metrics.roc_auc_score(truth, shares),
            "ccr": metrics.accuracy_score(truth, calls),
            "recall": metrics.recall_score(truth, calls),
            "specificity": metrics.recall_score(~truth, ~calls),
            "precision": metrics.precision_score(truth, calls),
            "npv": metrics.precision_score(~truth, ~calls),
            "balanced-accuracy": metrics.balanced_accuracy_score(truth, calls),
            "brier": metrics.brier_score_loss(truth, shares),
            "calibration_slope": slope.params.iloc[1],
            "calibration_intercept": sm.GLM(truth, np.ones(149), binomial, odds)
            .fit()
            .params.iloc[0],
        }
        assert {key: found[key] for key in peer} == pytest.approx(peer, abs=1e-6)
        assert found["calibration_slope_interval"] == pytest.approx(
            slope.conf_int().iloc[1].tolist(), abs=0.01
        )


def test_net_benefit_is_that_of_a_worked_example():
    """Of 10 patients, 3 sick and 2 healthy are at or above 0.2, and 2 sick above 0.5."""
    shares = np.array([0.9, 0.6, 0.2, 0.1, 0.4, 0.3, 0.1, 0.1, 0.05, 0.0])
    found = net_benefit(shares, np.arange(10) < 4, np.ones(10), np.array([0.2, 0.5]))
    assert found == pytest.approx([0.3 - 0.2 * 0.25, 0.2])


@pytest.mark.parametrize("digits", [4, 2])
def test_copies_of_training_rows_are_refused_under_other_names(trained, digits):
    copies = frame(channels=24).head(5).assign(patient="stranger").round(digits)
    with pytest.raises(claret.InputError, match="5 of the 155 rows are copies"):
        claret.validate(trained, pd.concat([others(), copies]), other_patients=True)


def test_training_patients_are_refused_unless_they_are_other_people(trained):
    new = others().replace({"new-p03": "P3"})
    with pytest.raises(claret.InputError, match="trained on these patients: P3"):
        claret.validate(trained, new)
    assert claret.validate(trained, new, other_patients=True).external.task().patients == 150


def test_other_headings_work_and_another_class_is_named(trained):
    renamed = others().rename(columns={"label": "dx", "patient": "who"})
    found = claret.validate(trained, renamed, label="dx", group="who").external.results()
    assert found.equals(claret.validate(trained, others()).external.results())
    with pytest.raises(claret.InputError, match="does not know the class 'necrosis'"):
        claret.validate(trained, others(classes=3))


def test_a_shifted_feature_is_named(trained):
    new = others()
    assert "none of the 24" in claret.validate(trained, new).differences["label"][1]
    assert (
        "ch7 (higher)"
        in claret.validate(trained, new.assign(ch7=new.ch7 + 3)).differences["label"][1]
    )


def test_a_shared_copy_validates_alike_and_says_what_it_cannot_check(trained, tmp_path):
    found = claret.validate(trained.shareable(), others(), "ridge")
    whole = claret.validate(trained, others(), "ridge")
    assert found.external.results().loc["ridge"].equals(whole.external.results().loc["ridge"])
    assert "copies of training rows" in found.cautions[0] and not whole.cautions
    with pytest.raises(claret.InputError, match="the study's training data"):
        claret.validate(trained.shareable(), frame(channels=24))
    claret.write_report(found, tmp_path / "v.html")


def test_a_class_of_the_study_may_be_absent(tmp_path):
    several = study(["ridge"], frame(channels=24, classes=3))
    new = others(classes=3).query("label != 'necrosis'")
    found = claret.validate(several, new)
    expected = (several.predict(new).label.to_numpy() == new.label).mean()
    assert found.external.results().ccr["ridge"] == pytest.approx(expected)
    claret.write_report(found, tmp_path / "v.html")


def test_a_cohort_is_scored_as_it_is_predicted_and_its_training_scans_are_refused(tmp_path):
    small = {"grid": (10, 10, 1), "points": 256}
    cohort = mrsi.simulate_cohort(tmp_path / "a", patients=5, **small)
    new = mrsi.simulate_cohort(tmp_path / "b", patients=2, seed=1, **small)
    trained = claret.load_suite("brain").only(["ridge"]).replace(repeats=1).run(cohort)
    with pytest.raises(claret.InputError, match="trained on the signals"):
        claret.validate(trained, cohort, other_patients=True)
    rows = claret.validate(trained, new, other_patients=True).external.out_of_fold("class")
    for block in trained.predict_blocks(new):
        own = rows[rows.block == block.block.name]
        answer = block.answers["class"].probabilities[:, 1].reshape(small["grid"])
        assert len(own) and np.allclose(own.p_tumor, answer[own.x, own.y, own.z])
