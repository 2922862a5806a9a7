import json
import weakref

import attrs
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import claret
from claret.suite.training.calibration import Calibration
from tests.simulation import frame, study


@attrs.frozen
class Means(claret.Classifier):
    binary_only = True

    def fit(self, samples, rng):
        return np.subtract(*(samples.features[samples.labels == k].mean(axis=0) for k in (1, 0)))

    def score(self, model, features):
        return features @ model


@attrs.frozen
class Fails(Means):
    def fit(self, samples, rng):
        raise RuntimeError("no luck")


@attrs.frozen
class Opaque(Means):
    def fit(self, samples, rng):
        return lambda features: features[:, 3]

    def score(self, model, features):
        return model(features)


def test_results_do_not_depend_on_the_jobs_with_a_class_from_a_script():
    suite = claret.TrainTestSuite([Means, "forest"], folds=3)
    one, three = (suite.run(frame(classes=3), jobs=jobs) for jobs in (1, 3))
    assert one.summary() == three.summary() != suite.run(frame(classes=3), seed=1).summary()
    assert one.results().auc["means"] > 0.7


def test_a_failing_classifier_is_reported_and_an_unsavable_one_is_compared(tmp_path):
    study([Fails, Opaque, "ridge"]).save(tmp_path / "s.h5")
    loaded = claret.Study.load(tmp_path / "s.h5")
    assert loaded.task().failures == {"fails": "RuntimeError: no luck"}
    assert list(loaded.results().index) == ["opaque", "ridge"]
    with pytest.raises(claret.PluginError, match="could not be saved"):
        loaded.predict(frame(), classifier="opaque")


def test_equal_steps_run_once_and_changed_input_runs_them_again():
    calls = []

    @attrs.frozen
    class Fixed(claret.Preprocessor):
        def transform(self, block):
            calls.append("fixed")
            return block

    @attrs.frozen
    class Learns(claret.LearningPreprocessor):
        def fit(self, training):
            calls.append("learns")
            return claret.Identity()

    study(["ridge", "pcr", Means], preprocessors=[Fixed, Learns], folds=3, inner_folds=2)
    assert calls.count("fixed") == 1 and calls.count("learns") <= (3 + 1) * (2 + 1)
    calls.clear()
    manager = claret.PreprocessorManager()
    for value in (1.0, 1.0, 2.0):
        manager.learn((Learns(),), claret.Block(np.empty((0, 2))), np.full((3, 2), value))
    assert len(calls) == 2


def test_a_steps_result_is_let_go_once_its_successors_have_run():
    made, alive = {}, {}

    @attrs.frozen
    class Adds(claret.Preprocessor):
        amount: int = claret.parameter(1, "What to add.")

        def transform(self, block):
            alive[self.amount] = {amount for amount, values in made.items() if values() is not None}
            made[self.amount] = weakref.ref(values := block.values + self.amount)
            return block.with_values(values)

    chains = [tuple(map(Adds, each)) for each in ([1, 2, 4, 8], [], [1, 16], [1, 2, 4])]
    blocks = claret.PreprocessorManager(chains).transform(claret.Block(np.zeros((1, 1))))
    assert [blocks[chain].values.item() for chain in chains] == [15, 0, 17, 7]
    assert alive == {1: set(), 2: {1}, 4: {1, 2}, 8: {1, 4}, 16: {1, 4, 8}}


def test_probabilities_are_calibrated_on_new_patients():
    trained = study(["naive-bayes"], frame(rows=6000, patients=600, channels=40))
    new = frame(rows=6000, patients=600, channels=40, seed=9)
    tumor = trained.predict(new).p_tumor
    gaps = (tumor - (new.label == "tumor")).groupby((tumor * 4).astype(int)).mean()
    assert gaps.abs().max() < 0.08


def test_calibration_of_two_classes_is_logistic_regression():
    rng = np.random.default_rng(0)
    labels = (rng.random(3000) < 0.2).astype(int)
    scores = 50 + 10 * (labels + rng.normal(size=3000))[:, None]
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(scores, labels).predict_proba(scores)
    both = np.c_[-scores, scores]
    np.testing.assert_allclose(Calibration.fit(both, labels).probabilities(both), peer, atol=1e-3)


def test_weights_and_a_wanted_sensitivity_move_the_threshold():
    data = frame(rows=3000, patients=40, effect=1)
    options = [
        {},
        {"class_weights": "balanced"},
        {"class_weights": {"Tumor": 9}},
        {"sensitivity": 0.95},
    ]
    plain, balanced, heavy, wanted = (
        study(["ridge"], data, **o).results().recall.item() for o in options
    )
    assert plain < balanced < heavy and wanted == pytest.approx(0.95, abs=0.03)


def test_each_design_gets_its_tests_and_each_test_names_its_metric():
    test = frame(seed=1).assign(patient=lambda rows: "t" + rows.patient)
    suite = claret.TrainTestSuite(["ridge", "pcr"])
    by_brier = suite.replace(metric="brier")
    studies = suite.run(frame()), suite.run(frame(), test), by_brier.run(frame(), test)
    named = [each.pairs()[["test", "metric"]].values.tolist() for each in studies]
    assert named == [
        [["grandvalet", "auc"]],
        [["mcnemar", "ccr"], ["paired-auc", "auc"]],
        [["mcnemar", "ccr"], ["paired-bootstrap", "brier"]],
    ]


def test_few_patients_give_a_sound_result_or_a_message():
    def with_tumor_patients(count):
        table = frame(patients=7, rows=140)
        return table.assign(label=np.where(table.index < 20 * count, "tumor", "healthy"))

    assert len(study(data=with_tumor_patients(3), folds=8).task().fold_names) == 3
    summary = study(data=claret.open_data(with_tumor_patients(3), fold_by="patient")).summary()
    json.dumps(summary, allow_nan=False)
    task = summary["tasks"]["label"]
    assert [fold["auc"] for fold in task["classifiers"]["ridge"]["folds"]] == [None] * 7
    assert task["pairs"][0]["test"] == "paired-auc"
    with pytest.raises(claret.InputError, match="Too few patients have the class 'tumor': 2"):
        study(data=with_tumor_patients(2))


def test_the_thesis_tunes_once_and_figures_can_be_per_patient():
    found = study(["ridge", "forest", "linear-svm"], tuning="thesis", per_patient=True).task()
    for result in found.classifiers.values():
        assert result.tuning.measure == "estimated error" and len(result.tuning.candidates) > 1
        assert all(each == result.fold_parameters[0] for each in result.fold_parameters)
        assert result.stats.confusion.sum() == 24


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('classifiers = ["ridge"]\nfold = 3', "unknown key 'fold'. The keys are"),
        ('classifiers = ["ridge"]\nfolds = 2.5', "folds: .* whole number"),
        ('classifiers = ["os:system"]', "There is no classifier"),
        ("[classifiers.ridge]\nlambda = 1", "It has: penalty"),
        ("[classifiers.ridge]\npenalty = [1, -1]", "above 0"),
        ("[classifiers.ridge]\npenalty = {start = 1}", "start, stop and step or factor"),
        ('[classifiers.sklearn]\nestimator = "os.system"', "only be given from Python"),
        ('classifiers = ["ridge"]\n[tasks.a]\nexclude = "x"', "must be a list"),
        ('classifiers = ["ridge"]\n[limits]\nsens = 0.9', "There is no statistic"),
        ("classifiers = [", "cannot be read as TOML"),
    ],
)
def test_a_bad_suite_file_is_refused_with_the_cause(tmp_path, text, message):
    (path := tmp_path / "s.toml").write_text(text)
    with pytest.raises(claret.InputError, match=message):
        claret.load_suite(path)


@pytest.mark.parametrize("name", ["ridge", "logistic-regression"])
def test_tuning_avoids_a_penalty_that_flattens_the_probabilities(name):
    results = [study([name], frame(rows=120, seed=seed), folds=8).results() for seed in range(4)]
    peers = [study(["pcr"], frame(rows=120, seed=seed), folds=8).results() for seed in range(4)]
    for statistic, sign in (("auc", 1), ("brier", -1)):
        ours, peer = (np.mean([each[statistic] for each in side]) for side in (results, peers))
        assert sign * (ours - peer) > -0.01


def test_the_thesis_suite_has_the_grids_of_table_2_1():
    grids = {
        each.name: each.parameters.combinations(2746, 41)
        for each in claret.load_suite("thesis").classifiers
    }
    assert [len(grid) for grid in grids.values()] == [6, 7, 6, 7]
    assert (grids["linear-svm"][-1], grids["pcr"][0]) == ({"C": 1000}, {"components": 10})
    assert repr(grids["forest"][0]) == "{'mtry': 4}"


@parametrize_with_checks([claret.ClaretClassifier("ridge"), claret.ClaretClassifier("naive-bayes")])
@pytest.mark.filterwarnings("ignore:ClaretClassifier got no groups")
def test_a_classifier_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_a_study_is_a_fitted_scikit_learn_estimator():
    trained, new = study(), frame(seed=3)
    estimator = claret.ClaretClassifier.from_study(trained)
    assert estimator.predict(new[new.columns[::-1]]).tolist() == trained.predict(new).label.tolist()
