"""Repeats, the verdict, the positive class, failed grid values, and comparing studies."""

import attrs
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import claret
from claret.base.data import patient_weights
from tests import simulation


def test_figures_are_the_mean_of_the_repeats_and_the_first_stays():
    table = simulation.frame(rows=120)
    once, task = (simulation.study(["ridge"], table, repeats=n).task() for n in (1, None))
    repeats = [task.best.predictions, *task.best.further_repeats]
    areas = [roc_auc_score(p.labels, p.scores[:, 1], sample_weight=p.weights) for p in repeats]
    assert len(set(areas)) == task.repeats == 5
    assert task.best.stats.estimates["auc"].value == pytest.approx(np.mean(areas))
    assert once.best.stats.estimates["auc"].value == pytest.approx(areas[0])
    assert claret.load_suite("thesis").repeats == 1


def test_a_clearly_worse_classifier_is_called_worse():
    rng, labels = np.random.default_rng(0), np.arange(100) % 2
    values = 4 * rng.normal(size=(100, 1)) + rng.normal(size=(100, 10))
    values[:, :5] += 1.5 * labels[:, None]
    study = simulation.study(["ridge", "naive-bayes"], claret.from_arrays(values, labels, None))
    verdict = study.summary()["tasks"]["label"]["verdict"]
    assert verdict == {"beats_guessing": True, "worse": ["naive-bayes"]}


@pytest.mark.parametrize(
    ("rare", "common", "positive"),
    [
        ("Healthy", "tumor", "tumor"),
        ("0", "1", "1"),
        ("normal brain", "abnormal", "abnormal"),
        ("non-tumor", "tumor", "tumor"),
        ("control", "normal pressure hydrocephalus", "normal pressure hydrocephalus"),
        ("glioma", "meningioma", "glioma"),
    ],
)
def test_the_positive_class_is_the_disease(rare, common, positive):
    values = np.random.default_rng(0).normal(size=(30, 3))
    data = claret.from_arrays(values, [rare] * 12 + [common] * 18, None)
    assert simulation.study(["ridge"], data, repeats=1).task().positive == positive


def test_the_reported_threshold_makes_the_calls():
    study = simulation.study(["ridge"], sensitivity=0.95, repeats=1)
    found, threshold = study.predict(simulation.frame()), study.task().best.final.threshold
    assert threshold < 0.5
    assert ((found["p_tumor"] > threshold) == (found["label"] == "tumor")).all()


def test_a_failed_grid_value_is_dropped_and_named():
    contender = claret.Contender(LogisticRegression(), {"C": [-1, 1]}, "logit")
    with pytest.warns(claret.ClaretWarning, match="logit failed with C = -1"):
        task = simulation.study([contender], repeats=1, folds=3).task()
    assert list(task.best.dropped) == ["C = -1"] and task.best.final.parameters["C"] == 1


@pytest.mark.parametrize("name", ["rbf-svm", "lda"])
def test_a_classifier_without_row_weights_is_not_ruled_by_one_patient(name):
    rng, patients = np.random.default_rng(0), np.r_[np.repeat(np.arange(20), 5), [20] * 400]
    labels = np.where(patients == 20, 1, patients % 2)
    values = rng.normal(size=(500, 2)) + np.where(patients == 20, -3, 3 * labels)[:, None]
    weights = patient_weights(labels, patients)
    samples = attrs.evolve(claret.Samples.of(values, labels, patients), weights=weights)
    classifier = claret.create("classifier", name)
    assert np.mean(samples.patients[samples.evenly_weighted_rows()] == 20) < 0.1
    scores = classifier.score(classifier.fit(samples, rng), values[:100]).reshape(100, -1)[:, -1]
    assert roc_auc_score(labels[:100], scores) > 0.9


def test_studies_of_the_same_patients_count_once():
    table = simulation.frame(rows=120)
    tables = {"a": table, "b": table.drop(columns="ch0"), "c": simulation.frame(rows=120, seed=1)}
    studies = {name: simulation.study(data=each, repeats=1) for name, each in tables.items()}
    found = claret.compare_studies(studies)
    assert found.joined == (("a", "b"),) and len(found.values) == 2
    with pytest.raises(claret.InputError, match="share patients"):
        claret.compare_studies({name: studies[name] for name in "ab"})
