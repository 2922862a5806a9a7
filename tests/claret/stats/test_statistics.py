import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import claret
from claret.stats import roc
from claret.stats.ranking import rank_classifiers
from claret.testing.examples import predictions

RNG = np.random.default_rng(0)
AUC = claret.create("statistic", "auc")


def independent(found):
    return attrs.evolve(found, patients=np.arange(len(found.labels)), folds=found.folds * 0)


@pytest.mark.parametrize("classes", [2, 4])
def test_statistics_equal_scikit_learn(classes):
    found = predictions(classes, skill=1)
    truth, calls, average = found.labels, found.decisions, "binary" if classes == 2 else "macro"
    shares = found.probabilities[:, 1] if classes == 2 else found.probabilities
    expected = {
        "auc": metrics.roc_auc_score(truth, shares, multi_class="ovr"),
        "recall": metrics.recall_score(truth, calls, average=average),
        "precision": metrics.precision_score(truth, calls, average=average),
        "f-score": metrics.f1_score(truth, calls, average=average),
        "ccr": metrics.accuracy_score(truth, calls),
        "brier": metrics.brier_score_loss(truth, shares, scale_by_half=True),
        "specificity": np.mean(
            [metrics.recall_score(truth != k, calls != k) for k in found.judged_classes]
        ),
    }
    ours = {name: claret.create("statistic", name).compute(found) for name in expected}
    assert ours == pytest.approx(expected)


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_ranks_give_what_the_pair_matrix_gives(positives, negatives):
    psi = (np.sign(np.subtract.outer(positives, negatives)) + 1) / 2
    m, n = psi.shape
    scores, member = np.array(positives + negatives), np.arange(m + n) < m
    variance = (psi.var() + (n - 1) * psi.mean(1).var() + (m - 1) * psi.mean(0).var()) / (m * n)
    curve = roc.RocCurve.of(scores, member)
    assert roc.auc(scores, member) == pytest.approx(psi.mean())
    assert np.trapezoid(curve.sensitivity, curve.false_positive_rate) == pytest.approx(psi.mean())
    assert roc.bandos_variance(scores, member) == pytest.approx(variance, abs=1e-12)


def test_independent_rows_get_wilsons_interval_and_the_plain_mcnemar_test():
    a, b = independent(predictions(skill=1)), independent(predictions(skill=1.3, seed=1))
    right = [found.decisions == found.labels for found in (a, b)]
    wilson = proportion_confint(right[0].sum(), 480, method="wilson")
    assert claret.create("statistic", "ccr").interval(a, RNG) == pytest.approx(wilson, abs=3e-4)
    peer = mcnemar(metrics.confusion_matrix(*right), exact=False, correction=False)
    result = claret.create("pair-test", "mcnemar").compare(a, b, AUC, RNG)
    assert (result.metric, result.p) == ("ccr", pytest.approx(peer.pvalue))


@pytest.mark.parametrize("name", ["auc", "recall", "ccr"])
def test_copies_of_a_patients_rows_do_not_narrow_an_interval(name):
    once, statistic = independent(predictions(skill=1)), claret.create("statistic", name)
    copied = once.take(np.repeat(np.arange(480), 10))
    assert statistic.interval(copied, RNG) == pytest.approx(statistic.interval(once, RNG), abs=2e-3)


@pytest.mark.parametrize(
    ("test", "factor"), [("grandvalet", 1 / 0.3), ("nadeau-bengio", 1 + 8 / 7)]
)
def test_fold_tests_are_paired_t_tests_with_a_wider_variance(test, factor):
    a, b = predictions(skill=1), predictions(skill=1.3, seed=1)
    t = stats.ttest_rel(*([AUC.compute(fold) for fold in x.by_fold()] for x in (a, b))).statistic
    expected = 2 * stats.t.sf(abs(t) / factor**0.5, 7)
    assert claret.create("pair-test", test).compare(a, b, AUC, RNG).p == pytest.approx(expected)


def test_corrections_follow_their_definitions():
    p = np.array([0.04, 0.01, 0.03])
    assert claret.create("correction", "holm").adjust(p) == pytest.approx([0.06, 0.03, 0.06])
    assert claret.create("correction", "hochberg").adjust(p) == pytest.approx([0.04, 0.03, 0.04])


def test_the_winner_among_guessers_is_corrected_toward_one_half():
    raw, corrected = [], []
    for seed in range(12):
        guessers = {str(n): predictions(skill=0, seed=100 * seed + n) for n in range(10)}
        manager = claret.StatsDataManager(guessers, AUC)
        winner = manager.winner(singles := manager.singles(), [])
        raw.append(singles[winner.name].estimates["auc"].value)
        corrected.append(winner.estimates["auc"].value)
    assert np.mean(raw) > 0.53 and np.mean(corrected) == pytest.approx(0.5, abs=0.015)


def test_friedmans_test_equals_scipy_and_the_critical_difference_its_table():
    merit = np.random.default_rng(0).integers(4, size=(14, 4)) + np.arange(4) / 2
    ranking = rank_classifiers("abcd", merit)
    assert (ranking.chi2, ranking.p) == pytest.approx(tuple(stats.friedmanchisquare(*merit.T)))
    assert ranking.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)
