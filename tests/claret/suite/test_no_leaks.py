import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claret
from claret.suite.data.folds import assign_folds
from claret.suite.training.calibration import Calibration
from tests.simulation import frame, spectra, study


def patients_in(features):
    return frozenset(features[:, 0].astype(int))


@attrs.frozen
class Witnessed:
    known: frozenset

    def transform(self, block):
        return block.with_values(np.c_[block.values, np.isin(block.values[:, 0], list(self.known))])


@attrs.frozen
class SpyStep(claret.LearningPreprocessor):
    """Appends a channel that says whether a row's patient was among those it learned from."""

    def fit(self, training):
        assert not training.labels and training.patients is None
        return Witnessed(patients_in(training.values))


@attrs.frozen
class Spy(claret.Classifier):
    """Scores the number of ways in which a row's patient reached the model."""

    knob: int = claret.parameter(0, grid=(0, 1))

    def preprocessors(self):
        return [SpyStep()]

    def fit(self, samples, rng):
        return sorted(patients_in(samples.features))

    def score(self, model, features):
        return np.isin(features[:, 0], model) + features[:, -1]


@pytest.mark.parametrize("separate_test_set", [False, True])
def test_no_held_out_patient_reaches_any_fit(monkeypatch, separate_test_set):
    from claret.suite import classifier_manager
    from claret.suite.training import trained

    calibrated_on, judged, tuned_on = [], [], {}
    fit, calibrate = classifier_manager.tune_and_fit, Calibration.fit
    predictions = trained.DecisionRule.predictions

    def watch_fit(parameters, samples, *rest, **more):
        result = fit(parameters, samples, *rest, **more)
        tuned_on[result.trained.rule] = patients_in(samples.features)
        return result

    def watch_predictions(rule, scores, truth, *rest):
        judged.append((scores, tuned_on[rule] & patients_in(truth.features)))
        return predictions(rule, scores, truth, *rest)

    monkeypatch.setattr(classifier_manager, "tune_and_fit", watch_fit)
    monkeypatch.setattr(trained.DecisionRule, "predictions", watch_predictions)
    monkeypatch.setattr(
        Calibration, "fit", lambda s, *rest: calibrated_on.append(s) or calibrate(s, *rest)
    )
    features, labels, patients = spectra()
    rows = np.c_[patients, features], labels, patients
    sides = [patients < 8, patients >= 8] if separate_test_set else [patients >= 0]
    data = [claret.from_arrays(*(array[side] for array in rows)) for side in sides]
    claret.TrainTestSuite([Spy], folds=4, repeats=None if separate_test_set else 2).run(*data)
    assert len(judged) == (1 if separate_test_set else 8) == len(calibrated_on) - 1
    assert not any(scores.any() or both for scores, both in judged)
    assert not any(scores.any() for scores in calibrated_on)


def test_labels_drawn_at_random_per_patient_give_an_auc_of_one_half():
    suite = claret.TrainTestSuite(
        ["ridge", claret.Contender("forest", {"trees": [10], "mtry": [3]})], repeats=1
    )
    areas = []
    for seed in range(50):
        rng, patients = np.random.default_rng(seed), np.repeat(np.arange(24), 6)
        features = rng.normal(size=(24, 8))[patients] + 0.5 * rng.normal(size=(144, 8))
        labels = rng.permutation(24)[patients] < rng.integers(8, 13)
        areas.append(suite.run(claret.from_arrays(features, labels, patients)).results().auc)
    assert np.mean(areas, axis=0) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("count", [6, 8, 10])
def test_few_patients_of_one_class_each_get_no_systematically_wrong_calls(count):
    patients, rates = np.repeat(np.arange(count), 10), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        features = rng.normal(size=(len(patients), 5)) + rng.normal(size=(count, 5))[patients]
        data = claret.from_arrays(features, patients % 2, patients)
        rates.append(claret.TrainTestSuite(["ridge"], repeats=1).run(data).results().ccr["ridge"])
    assert np.mean(rates) == pytest.approx(0.5, abs=0.1)


def test_a_patient_in_both_sets_is_an_error_whatever_the_letter_case():
    test = frame(patients=4, seed=1).replace({"p00": "q0", "p01": "q1", "p02": "q2", "p03": "P03 "})
    with pytest.raises(claret.InputError, match="both the training and the test set: P03"):
        claret.TrainTestSuite(["ridge"]).run(frame(), test)


def test_independent_rows_cannot_be_tested_on_their_copies():
    data = claret.open_data(frame().drop(columns="patient"), independent=True)
    with pytest.raises(claret.InputError, match="copies of training rows"):
        claret.TrainTestSuite(["ridge"]).run(data, data)


def test_given_folds_are_used_and_may_not_split_a_patient():
    table = frame().assign(site=lambda rows: "site " + (rows.index // 120).astype(str))
    folds = study(data=claret.open_data(table, fold_by="site")).out_of_fold().fold
    assert folds.tolist() == table.site.tolist()
    table.loc[0, "site"] = "site 2"
    with pytest.raises(claret.InputError, match="p00 is in two"):
        study(data=claret.open_data(table, fold_by="site"))


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 5)), min_size=2, max_size=40),
    st.integers(2, 9),
)
def test_folds_keep_patients_whole_and_spread_each_class(cases, folds):
    classes, sizes = np.transpose(cases)
    patients = np.repeat(np.arange(len(cases)), sizes)
    fold_of = assign_folds(classes[patients], patients, folds, np.random.default_rng(0))
    of_patient = fold_of[np.cumsum(sizes) - 1]
    assert (fold_of == of_patient[patients]).all()
    assert set(fold_of) == set(range(min(folds, len(cases))))
    for members in [classes >= 0, *(classes == k for k in set(classes))]:
        assert np.ptp(np.bincount(of_patient[members], minlength=folds)) <= 1
