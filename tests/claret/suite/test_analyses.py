import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cross_decomposition import PLSRegression

import claret
from claret.report import findings
from claret.suite.analyses.permutations import shuffled_labels
from tests.simulation import frame, study

FIXED_RIDGE = claret.Contender("ridge", {"penalty": [1]})


def noise(rows, channels, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, channels))).add_prefix("m")
    labels = np.array(["healthy", "tumor"])[rng.permutation(rows) % 2]
    return table.assign(label=labels, patient=[f"p{n}" for n in range(rows)])


@pytest.mark.parametrize("name", ["ridge", "knn", "forest", "pls-da", "ensemble"])
def test_planted_markers_come_first_with_their_direction(name):
    table = noise(120, 60)
    sick = table.label == "tumor"
    table = table.assign(m7=table.m7 + 1.5 * sick, m40=table.m40 - 1.5 * sick)
    classifier = claret.Ensemble(("ridge", "pcr")) if name == "ensemble" else name
    top = study([classifier], table).importances().head(2).set_index("feature")
    assert top.higher_in.to_dict() == {"m7": "tumor", "m40": "healthy"}
    assert (top.folds_confirming == 4).all() and (top.folds_in_top == 4).all()
    peer = stats.pointbiserialr(sick, table.m7.rank()).statistic
    assert top.correlation["m7"] == pytest.approx(peer, abs=1e-5)


def test_on_noise_held_out_patients_confirm_half_and_the_score_plot_separates_nothing():
    table = noise(60, 800)
    found = study(["pls-da"], table)
    assert found.importances().folds_confirming.mean() == pytest.approx(2, abs=0.15)
    sick, places = (table.label == "tumor").to_numpy(), found.task().best.projection
    fitted = PLSRegression(1).fit(table.iloc[:, :800], sick).predict(table.iloc[:, :800])
    assert claret.auc(fitted, sick) > 0.99 and abs(claret.auc(places[:, 0], sick) - 0.5) < 0.2
    assert np.mean(found.importances().VIP ** 2) == pytest.approx(1)


def test_a_marker_of_the_site_is_no_biomarker_within_sites():
    table = noise(240, 6).sort_values("label", ignore_index=True)
    site = np.where(np.arange(240) % 4, np.arange(240) // 60, 3 - np.arange(240) // 60)
    table = table.assign(site=site, m0=table.m0 + site, m1=table.m1 + (table.label == "tumor"))
    ranked = study(["ridge"], claret.open_data(table, fold_by="site")).importances()
    assert ranked.feature[0] == "m1" and ranked.set_index("feature").importance["m0"] < 0.2


@pytest.fixture(scope="module")
def confounded():
    """The features know the age, and nothing else of the class."""
    table, rng = noise(160, 8), np.random.default_rng(1)
    age = (50 + 12 * (table.label == "tumor") + rng.normal(0, 7, 160)).round(3)
    sex = rng.choice(["woman", "male-person"], 160)
    return table.assign(m0=table.m0 + age / 2, age=age.mask(table.index < 3), sex=sex)


def test_features_that_only_know_the_age_add_nothing_and_real_ones_do(confounded):
    def run(table):
        return study(["ridge", "pcr"], claret.open_data(table, covariate=("age", "sex"))).task()

    task = run(confounded)
    found, known = task.covariates, confounded.dropna()
    assert task.beats_guessing() and found.linked == ["age"] and not found.adds
    assert "age" not in task.channels.names and "linked to age" in findings.confounders(task)[0]
    plain = claret.auc(known.age.to_numpy(), (known.label == "tumor").to_numpy())
    assert found.each["age"].value == pytest.approx(plain, abs=0.03)
    ages = {each.name: sum(each.patients) for each in found.subgroups if each.covariate == "age"}
    assert ages["missing"] == 3 and sum(ages.values()) == 160 and len(ages) == 4
    real = confounded.assign(m1=confounded.m1 + 3 * (confounded.label == "tumor"))
    assert run(real).covariates.adds


def test_a_shared_copy_holds_no_covariate_value_and_nothing_per_row(confounded, tmp_path):
    wide = confounded.join(noise(160, 20, 3).iloc[:, :20].add_prefix("x"))
    found = study(["pls-da"], claret.open_data(wide, covariate=("age", "sex")))
    found.shareable().save(path := tmp_path / "shared.h5")
    archive = claret.create("loader", "hdf5")(path)
    assert found.task().sketch and "male-person" not in archive.manifest
    assert "up to" not in archive.manifest
    assert not [key for key, array in archive.arrays.items() if 160 in array.shape]
    claret.write_report(claret.Study.load(path), tmp_path / "r.html", tmp_path / "parts")


def test_all_analyses_run_with_three_classes_a_test_set_and_an_ensemble(tmp_path):
    table = frame(classes=3, patients=24).assign(sex=lambda t: t.patient.str[-1].astype(int) % 2)
    suite = claret.TrainTestSuite(
        [claret.Ensemble(("ridge", "pcr"))], permutations=2, learning_curve=True, per_patient=True
    )
    data = claret.open_data(table[table.patient < "p16"], covariate=("sex",))
    found = suite.run(data, table[table.patient >= "p16"])
    assert found.task().covariates.adds and found.task().learning_curve[-1].patients == 16
    assert np.isfinite(found.task().permutation_test.shuffled).all()
    claret.write_report(found, tmp_path / "r.html")


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffle_keeps_a_patients_rows_of_a_class_together_and_sites_apart(seed):
    rng = np.random.default_rng(seed)
    patients = rng.integers(30, size=200)
    labels = np.where(patients < 20, patients % 3, rng.integers(3, size=200))
    rows = pd.DataFrame({"patient": patients, "site": patients % 2, "old": labels})
    rows["new"] = shuffled_labels(labels, patients, patients % 2, rng)
    cases = rows.drop_duplicates()
    assert not cases.duplicated(["patient", "old"]).any() and (cases.old != cases.new).any()
    assert not cases.duplicated(["patient", "new"]).any()
    assert sorted(cases[["site", "old"]].values.tolist()) == sorted(
        cases[["site", "new"]].values.tolist()
    )


def test_the_permutation_p_is_least_for_a_signal_and_uniform_on_noise():
    def p(table, count):
        found = study([FIXED_RIDGE], table, folds=2, inner_folds=2, permutations=count)
        return found.summary()["tasks"]["label"]["permutation_p"]

    assert p(frame(rows=80, patients=80, effect=3), 19) == 1 / 20
    counts = np.bincount(
        [round(4 * p(noise(30, 3, seed), 3)) - 1 for seed in range(32)], minlength=4
    )
    assert stats.chisquare(counts).pvalue > 0.01


def test_the_learning_curve_rises_to_the_studys_figure():
    table = noise(128, 100)
    table.iloc[:, :100] += 0.3 * (table.label == "tumor").to_numpy()[:, None]
    task = study(["naive-bayes"], table, learning_curve=True).task()
    first, *_, last = task.learning_curve
    assert [point.patients for point in task.learning_curve] == [12, 24, 48, 72, 96]
    assert last.estimate == task.best.stats.estimates["auc"]
    assert first.estimate.value < last.estimate.value - 0.05


def test_a_least_sensitivity_lowers_the_threshold_and_never_raises_it():
    tasks = {"label": claret.Task(min_sensitivity=0.9)}
    weak = study(["ridge"], frame(rows=900, patients=30, effect=0.8), tasks=tasks).task()
    assert weak.best.final.threshold < 0.3 and weak.winner.estimates["recall"].value > 0.85
    assert study(["ridge"], frame(effect=8), tasks=tasks).task().best.final.threshold == 0.5


def test_a_parameter_that_the_data_capped_is_reported_as_used():
    found = study([claret.create("classifier", "pls-da", components=50)]).task()
    assert found.best.final.parameters["components"] == 12


def test_a_label_of_whole_amounts_is_pointed_to_the_cutoff():
    table = noise(60, 3).assign(label=np.random.default_rng(0).integers(20, 80, 60))
    with pytest.raises(claret.InputError, match="--cutoff"):
        study(data=table)
