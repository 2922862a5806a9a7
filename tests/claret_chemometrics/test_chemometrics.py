import attrs
import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

import claret
from claret_chemometrics.elastic_net import ElasticNet
from claret_chemometrics.pls import OplsDa, PlsDa

RNG = np.random.default_rng(0)


def samples(rows, channels, classes=2):
    rng, labels = np.random.default_rng(1), np.arange(rows) % classes
    features = rng.normal(size=(rows, channels)) + rng.normal(size=(classes, channels))[labels] / 2
    return claret.Samples.of(features * rng.uniform(1, 9, channels), labels)


def step(name, **values):
    return claret.create("preprocessor", name, **values)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(60, 12, 2), (40, 300, 2), (70, 12, 3), (40, 300, 4)])
def test_pls_da_agrees_with_scikit_learn(shape, scale):
    data, pls = samples(*shape), PlsDa(6, scale)
    targets = np.eye(shape[2])[data.labels] if shape[2] > 2 else data.labels
    peer = PLSRegression(6, scale=scale, tol=1e-18, max_iter=5000).fit(data.features, targets)
    new = data.features[::-1] + 1
    np.testing.assert_allclose(pls.score(pls.fit(data, RNG), new), peer.predict(new), atol=1e-5)


def test_vip_follows_its_formula():
    data = samples(40, 100)
    peer = PLSRegression(3).fit(data.features, data.labels)
    explained = np.square(peer.x_scores_).sum(axis=0) * peer.y_loadings_[0] ** 2
    vip = np.sqrt(100 * peer.x_weights_**2 @ explained / explained.sum())
    np.testing.assert_allclose(PlsDa(3).fit(data, RNG).vip, vip, atol=1e-8)


@pytest.mark.parametrize("classifier", [PlsDa(3), ElasticNet(0.2)])
def test_a_weight_of_two_is_a_row_taken_twice(classifier):
    data = samples(30, 8)
    data = attrs.evolve(data, features=np.sign(data.features))
    weighted = attrs.evolve(data, weights=1.0 + (np.arange(30) < 10))
    one, other = (
        classifier.score(classifier.fit(each, RNG), data.features)
        for each in (weighted, data.take(np.r_[:30, :10]))
    )
    assert np.corrcoef(one, other)[0, 1] > 0.999


def test_opls_da_equals_regression_after_removing_orthogonal_components():
    data = samples(40, 60)
    x, y = (data.features - data.features.mean(0)) / data.features.std(0), data.labels - 0.5
    w = x.T @ y / np.linalg.norm(x.T @ y)
    for _ in range(2):
        p = x.T @ (x @ w)
        t = x @ (p - (w @ p) * w)
        x = x - np.outer(t, x.T @ t / (t @ t))
    t, opls = x @ w, OplsDa(2)
    model = opls.fit(data, RNG)
    np.testing.assert_allclose(opls.score(model, data.features), t * (t @ y) / (t @ t) + 0.5)
    assert np.corrcoef(opls.importances(model), np.abs(x.T @ t))[0, 1] > 0.999999


def test_the_elastic_net_agrees_with_scikit_learn():
    data = samples(60, 90)
    x = (data.features - data.features.mean(0)) / data.features.std(0)
    penalty = 0.1 * np.abs(x.T @ (data.labels - 0.5)).max() / 60 / 0.5
    peer = LogisticRegression(
        C=1 / (60 * penalty), l1_ratio=0.5, solver="saga", tol=1e-7, max_iter=9999
    )
    weights = ElasticNet(0.1).fit(data, RNG).weights
    np.testing.assert_allclose(weights, peer.fit(x, data.labels).coef_[0], atol=0.01)


def test_selection_keeps_the_highest_f_ratios():
    data = samples(60, 200, 3)
    kept = step("select", keep=9).fit_labeled(claret.Block(data.features), data).columns
    assert set(kept) == set(np.argsort(-f_classif(data.features, data.labels)[0])[:9])


def test_selection_among_5000_noise_features_gives_an_auc_of_one_half():
    def auc(features, labels, steps):
        suite = claret.TrainTestSuite([PlsDa(1)], steps, folds=4, inner_folds=2, repeats=1)
        return suite.run(claret.from_arrays(features, labels, None)).results().auc.iloc[0]

    labels, honest = np.arange(80) % 2, []
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(size=(80, 5000))
        honest.append(auc(noise, labels, ["select"]))
    assert np.mean(honest) == pytest.approx(0.5, abs=0.08)
    assert auc(noise[:, np.argsort(-f_classif(noise, labels)[0])[:50]], labels, []) > 0.95


def test_quotient_normalization_undoes_dilution_despite_one_large_peak():
    clean = np.tile(RNG.uniform(1, 2, 50), (9, 1))
    diluted = clean * RNG.uniform(0.2, 5, (9, 1))
    diluted[0, 0], diluted[1, 1] = 1e3, np.nan
    found = step("pqn").transform(claret.Block(diluted)).values[:, 2:]
    np.testing.assert_allclose(found / found[0], 1)


def test_filters_follow_the_axis_and_leave_other_columns_alone():
    axis = np.arange(30.0)[::-1]
    block = claret.Block(np.r_[axis**2, 57][None], (*map(str, axis), "age"))
    found = step("savitzky-golay", derivative=1).transform(block).values[0]
    np.testing.assert_allclose(found, np.r_[2 * axis, 57], atol=1e-9)
    spectrum = step("snv").transform(block).values[0, :-1]
    assert (spectrum.mean(), spectrum.std(ddof=1)) == pytest.approx((0, 1))
    cropped = step("crop", keep=(9, 2), remove=(4, 7)).transform(block)
    assert cropped.channels == ("9", "8", "3", "2", "age")
    binned = step("bin", width=2).transform(cropped)
    assert binned.values.tolist() == [[6.5, 72.5, 57]]


@pytest.mark.parametrize("method", ["arpls", "asls", "snip", "rubberband"])
def test_a_baseline_is_removed_and_the_peak_stays(method):
    x = np.linspace(0, 1, 600)
    peak = np.exp(-(((x - 0.4) / 0.005) ** 2))
    block = claret.Block((peak + 3 + x + RNG.normal(0, 0.003, 600))[None], axis=x)
    np.testing.assert_allclose(
        step("baseline", method=method).transform(block).values[0], peak, atol=0.06
    )


def test_peaks_that_moved_apart_are_aligned():
    x, shifts = np.arange(200), np.array([0, 0, 0, 3, -4])[:, None]
    spectra = np.exp(-(((x - 50 - shifts) / 3) ** 2)) + np.exp(-(((x - 150 + shifts) / 3) ** 2))
    found = step("align-peaks", segments=2).transform(claret.Block(spectra)).values
    assert found[:, :100].argmax(axis=1).tolist() == [50] * 5
    assert found[:, 100:].argmax(axis=1).tolist() == [50] * 5


def test_only_skewed_features_that_are_never_negative_get_the_log():
    skewed = RNG.lognormal(0, 1.5, 200)
    values = np.column_stack([skewed, skewed - 1, RNG.uniform(1, 2, 200)])
    found = step("log", only_skewed=True).transform(claret.Block(values)).values
    np.testing.assert_allclose(found, np.column_stack([np.log(skewed), values[:, 1:]]))


def test_pls_does_not_undo_pareto_scaling():
    data = samples(40, 10)
    suite = claret.TrainTestSuite([PlsDa(2)], ["pareto"], folds=2, repeats=1)
    trained = suite.run(claret.from_arrays(data.features, data.labels, None)).pipeline().trained
    scaled = data.features / np.sqrt(data.features.std(axis=0))
    expected = PLSRegression(2, scale=False).fit(scaled, data.labels).predict(scaled)
    np.testing.assert_allclose(trained.scores(data.features)[:, 1], expected)


@pytest.mark.parametrize("name", ["metabolomics", "vibrational", "mass-spectra"])
def test_packaged_suites_find_a_peak_despite_a_gap_and_predict_after_loading(name, tmp_path):
    x, labels = np.arange(300), np.arange(24) % 2
    peaks = np.exp(-(((x - 100) / 2) ** 2)) * (1 + 3 * labels[:, None]) + np.exp(
        -(((x - 200) / 2) ** 2)
    )
    spectra = 1 + 5 * peaks + np.random.default_rng(0).normal(0, 0.02, peaks.shape)
    spectra[3, 7] = np.nan
    suite = claret.load_suite(name).replace(folds=2, inner_folds=2, repeats=1)
    study = suite.run(claret.from_arrays(spectra, labels, None))
    study.save(tmp_path / "s.h5")
    assert not study.task().failures
    calls = claret.Study.load(tmp_path / "s.h5").predict(spectra, classifier="ensemble").label
    assert (calls == labels.astype(str)).mean() > 0.9
