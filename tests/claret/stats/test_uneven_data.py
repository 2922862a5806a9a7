"""Weights, sites and the verdict, against scikit-learn, statsmodels, SciPy and brute force."""

import attrs
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import recall_score, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import claret
from claret.base.data import patient_weights
from claret.stats import jackknife
from claret.stats.threshold_shift import threshold_shift
from claret.stats.verdict import against_best, survives_selection

AUC, RECALL, CCR = (claret.create("statistic", name) for name in ("auc", "recall", "ccr"))


def predictions(scores, labels, patients, folds=None, by_site=False):
    both = np.column_stack([-scores, scores])
    folds = patients % 2 if folds is None else folds
    weights, calls = patient_weights(labels, patients), (scores > 0).astype(int)
    shares = 1 / (1 + np.exp(-both))
    return claret.Predictions(labels, both, shares, calls, patients, folds, 1, weights, by_site)


def uneven(seed):
    rng = np.random.default_rng(seed)
    patients = np.repeat(np.arange(10), np.ceil(rng.lognormal(2, 1, 10)).astype(int))
    labels = (rng.random(len(patients)) < 0.4).astype(int)
    return (rng.normal(size=len(labels)) + labels - 0.5).round(1), labels, patients


@given(st.integers(0, 1000))
def test_each_patient_has_one_vote_in_each_class(seed):
    scores, labels, patients = uneven(seed)
    found = predictions(scores, labels, patients)
    weights = 1 / np.bincount(2 * patients + labels)[2 * patients + labels]
    assert AUC.compute(found) == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
    assert RECALL.compute(found) == pytest.approx(
        recall_score(labels, scores > 0, sample_weight=weights)
    )


@given(st.integers(0, 1000))
def test_more_of_the_same_rows_give_a_patient_no_more_say(seed):
    rows = uneven(seed)
    more = np.repeat(np.arange(len(rows[0])), np.where(rows[2] == 0, 30, 1))
    for statistic in (AUC, CCR, claret.create("statistic", "brier")):
        inflated = statistic.compute(predictions(*(part[more] for part in rows)))
        assert inflated == pytest.approx(statistic.compute(predictions(*rows)))


def test_knowing_only_the_site_is_guessing():
    sites = np.repeat([0, 1], 20)
    labels = np.r_[np.arange(20) < 4, np.arange(20) < 16].astype(int)
    found = predictions(sites - 0.5, labels, np.arange(40), sites, by_site=True)
    assert AUC.compute(attrs.evolve(found, by_site=False)) == pytest.approx(0.8)
    assert AUC.compute(found) == pytest.approx(0.5)
    assert RECALL.compute(found) == pytest.approx(0.5) == CCR.compute(found)


def test_the_jackknife_of_a_mean_is_its_standard_error():
    scores, labels, _ = uneven(0)
    found = predictions(scores, labels, np.arange(len(labels)))
    error = np.linalg.norm(jackknife.deviations(CCR, [found]))
    assert error == pytest.approx(stats.sem((scores > 0) == labels))


def verdict(scores, labels):
    found = {str(n): [predictions(s, labels, np.arange(len(s)))] for n, s in enumerate(scores)}
    values = {name: AUC.compute(each[0]) for name, each in found.items()}
    best = max(values, key=values.get)
    return against_best(found, values, best, AUC, 1, np.random.default_rng(0))


def test_the_adjustment_is_tukeys_for_independent_classifiers():
    rng, labels = np.random.default_rng(1), np.arange(200) % 2
    first = verdict(rng.normal(size=(5, 200)) + np.outer([0.4, 0, 0, 0, 0], labels), labels)[0]
    t = stats.t.isf(first.comparison.p / 2, 198)
    assert first.p_adjusted == pytest.approx(stats.studentized_range.sf(t * 2**0.5, 5, 198), 0.25)


def test_a_twin_of_the_best_costs_no_power():
    rng, labels = np.random.default_rng(2), np.arange(200) % 2
    good, poor = rng.normal(size=(2, 200)) + np.outer([0.6, 0.2], labels)
    first = verdict([good, good, good, poor], labels)[0]
    assert first.p_adjusted == pytest.approx(first.comparison.p, abs=0.01)


def test_a_weak_model_of_a_rare_class_may_come_to_call_nobody():
    labels = (np.arange(100) < 10).astype(int)
    scores = np.random.default_rng(0).normal(size=100) + 0.3 * labels - 1.5
    found = predictions(scores, labels, np.arange(100))
    assert claret.create("statistic", "specificity").interval(found, None)[1] == pytest.approx(1)
    assert threshold_shift(predictions(scores, np.arange(100) // 50, np.arange(100)), 1) == 0


@pytest.mark.parametrize("hits", [0, 3, 17, 20])
def test_wilsons_interval_is_that_of_statsmodels(hits):
    expected = proportion_confint(hits, 20, method="wilson")
    assert claret.wilson_interval(hits / 20, 20) == pytest.approx(expected)


def test_the_logistic_fit_is_that_of_statsmodels():
    x, labels, patients = uneven(3)
    model = sm.GLM(labels, sm.add_constant(-x), sm.families.Binomial(), freq_weights=patients + 1)
    found = claret.fit_logistic(sm.add_constant(-x), labels, patients + 1, prior_deviation=np.inf)
    assert found == pytest.approx(model.fit().params, abs=1e-6)


def test_the_logistic_fit_of_several_classes_is_that_of_statsmodels():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    design = sm.add_constant(rng.normal(size=(200, 2)) + labels[:, None] / 2)
    found = claret.fit_logistic(np.array([design] * 3), np.eye(3)[labels], prior_deviation=np.inf)
    peer = sm.MNLogit(labels, design).fit(disp=False).params.T
    np.testing.assert_allclose(found[1:] - found[0], peer, atol=1e-5)


def test_the_best_of_many_must_beat_guessing_more_clearly_than_one_alone():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    found = {str(n): [predictions(rng.normal(size=200), labels, np.arange(200))] for n in range(20)}
    narrowly = claret.Estimate(0.6, (0.51, 0.68))
    assert survives_selection({"0": found["0"]}, narrowly, "0", rng)
    assert not survives_selection(found, narrowly, "0", rng)
    assert survives_selection(found, claret.Estimate(0.7, (0.62, 0.77)), "0", rng)
