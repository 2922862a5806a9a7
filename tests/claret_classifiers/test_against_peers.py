import attrs
import numpy as np
import pytest
from libsvm import svmutil
from sklearn import decomposition, ensemble, linear_model, metrics, naive_bayes, neighbors, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import claret
from claret_classifiers.svm.rbf import RbfSvm
from tests.simulation import spectra

SHAPES = [(300, 12, 2), (300, 12, 4), (60, 150, 2)]


def fitted(name, features, labels, weights=None, **values):
    """The scoring function of a classifier."""
    classifier, samples = (
        claret.create("classifier", name, **values),
        claret.Samples.of(features, labels),
    )
    samples = samples if weights is None else attrs.evolve(samples, weights=weights)
    model = classifier.fit(samples, np.random.default_rng(0))
    return lambda rows: classifier.score(model, rows)


def data(rows, channels, classes):
    features, labels, _ = spectra(2 * rows, channels, classes=classes)
    return features[::2], labels[::2], features[1::2], labels[1::2]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
def test_ridge(shape, weighted):
    x, y, new, _ = data(*shape)
    weights = 1.0 + weighted * y
    peer = make_pipeline(StandardScaler(), linear_model.RidgeClassifier(3.0))
    peer.fit(x, y, ridgeclassifier__sample_weight=weights)
    ours = fitted("ridge", x, y, weights, penalty=3)(new)
    np.testing.assert_allclose(ours, peer.decision_function(new), atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_pcr(shape):
    x, y, new, _ = data(*shape)
    steps = (
        StandardScaler(),
        decomposition.PCA(5, svd_solver="full"),
        linear_model.RidgeClassifier(0),
    )
    expected = make_pipeline(*steps).fit(x, y).decision_function(new)
    np.testing.assert_allclose(fitted("pcr", x, y, components=5)(new), expected, atol=1e-8)


def test_gcv_follows_its_formula():
    x, y, _, _ = data(100, 8, 2)
    z, targets = StandardScaler().fit_transform(x), 2.0 * y - 1
    hat = z @ np.linalg.solve(z.T @ z + 5 * np.eye(8), z.T) + 1 / 100
    expected = np.mean(((targets - hat @ targets) / (1 - np.trace(hat) / 100)) ** 2)
    ridge = claret.create("classifier", "ridge", penalty=5)
    assert ridge.self_estimate(claret.Samples.of(x, y), None) == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(300, 12, 2), (60, 150, 2), (120, 60, 2)])
@pytest.mark.parametrize("penalty", [0.01, 1, 100])
def test_linear_svm_equals_libsvm(shape, penalty):
    x, y, new, _ = data(*shape)
    scaler = StandardScaler().fit(x)
    peer = svmutil.svm_train(2.0 * y - 1, scaler.transform(x), f"-q -t 0 -e 1e-5 -c {penalty}")
    expected = np.ravel(svmutil.svm_predict([], scaler.transform(new), peer, "-q")[2])
    ours = fitted("linear-svm", x, y, C=penalty)(new)
    assert np.abs(ours - expected).max() < 0.02 * max(expected.std(), 1)


@pytest.mark.parametrize("kernel_rows", [10, 1000])
@pytest.mark.parametrize("classes", [2, 4])
def test_rbf_svm(monkeypatch, classes, kernel_rows):
    monkeypatch.setattr("claret_classifiers.svm.rbf.MOST_KERNEL_ROWS", kernel_rows)
    x, y, new, _ = data(300, 12, classes)
    peer = make_pipeline(
        StandardScaler(), svm.SVC(C=3, gamma=0.5 / 12, decision_function_shape="ovo")
    )
    decisions = peer.fit(x, y).decision_function(new).reshape(len(new), -1)
    first_class = -decisions[:, 0] if classes == 2 else decisions[:, : classes - 1].min(axis=1)
    np.testing.assert_allclose(
        fitted("rbf-svm", x, y, C=3, gamma=0.5)(new)[:, 0], first_class, atol=5e-3
    )


def test_knn_and_naive_bayes():
    x, y, new, _ = data(300, 12, 3)
    shares = neighbors.KNeighborsClassifier(7).fit(x, y).predict_proba(new)
    np.testing.assert_allclose(fitted("knn", x, y, k=7)(new), shares)
    shares = naive_bayes.GaussianNB().fit(x, y).predict_proba(new)
    odds = 4 * np.sinh(fitted("naive-bayes", x, y)(new))
    np.testing.assert_allclose(1 / (1 + np.exp(-odds)), shares, atol=1e-4)


@pytest.mark.parametrize("shape", [(1000, 12, 2), (1000, 12, 4), (150, 400, 2)])
def test_the_forest_votes_like_scikit_learns(shape):
    x, y, new, truth = data(*shape)
    peer = ensemble.RandomForestClassifier(200, max_features=4, random_state=0, oob_score=True)
    expected = peer.fit(x, y).predict_proba(new)
    ours = np.exp(fitted("forest", x, y, trees=200, mtry=4)(new))
    assert np.sqrt(np.mean((ours - expected) ** 2)) < 0.05  # two forests differ by up to √(0.5/200)
    areas = [metrics.roc_auc_score(truth == 1, shares[:, 1]) for shares in (ours, expected)]
    assert areas[0] > areas[1] - 0.02
    forest = claret.create("classifier", "forest", trees=200, mtry=4)
    error = forest.self_estimate(claret.Samples.of(x, y), np.random.default_rng(0))
    assert error == pytest.approx(1 - peer.oob_score_, abs=0.04)


@pytest.mark.parametrize("name", [each.name for each in claret.load_suite("default").classifiers])
def test_constant_channels_copies_and_units_change_little(name):
    x, y, new, truth = data(300, 12, 2)

    def odd(rows):
        return np.c_[rows * 1e-9 + 1e-6, np.full(len(rows), 0.1), rows[:, :1]]

    classifier = claret.create("classifier", name)
    trained = claret.fit_classifier(classifier, claret.Samples.of(odd(x), y)).trained
    plain = claret.fit_classifier(classifier, claret.Samples.of(x, y)).trained
    shares = trained.probabilities(odd(new)), plain.probabilities(new)
    ours, expected = (metrics.roc_auc_score(truth, each[:, 1]) for each in shares)
    assert ours == pytest.approx(expected, abs=0.03) and ours > 0.7
    blank = claret.fit_classifier(classifier, claret.Samples.of(x * 0, y)).trained
    assert blank.probabilities(new[:1] * 0)[0, 1] == pytest.approx(y.mean(), abs=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_rbf_tuning_solves_libsvms_problem(seed):
    rng = np.random.default_rng(seed)
    x, y, _, _ = data(int(rng.integers(40, 300)), int(rng.integers(2, 40)), int(rng.integers(2, 5)))
    x[1::7] = x[:-1:7]  # copies of rows, some in another class
    samples = claret.Samples.of(x, y)
    samples = attrs.evolve(samples, weights=rng.uniform(0.2, 3, len(y)))
    split = claret.Split(np.flatnonzero(np.arange(len(y)) % 4), np.arange(0, len(y), 4))
    grid = [RbfSvm(C=c, gamma=gamma) for c in (100, 0.1, 3) for gamma in (0.02, 1.0)]
    (tuned,) = grid[0].held_out_scores(samples, [split], grid, rng)
    for each, scores in zip(grid, tuned, strict=True):
        expected = each.score(each.fit(samples.take(split.train), rng), x[split.test])
        np.testing.assert_allclose(scores, expected, atol=0.02)
