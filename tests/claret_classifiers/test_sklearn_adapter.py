import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import claret
from claret_classifiers.scikit.storage import FittedEstimator
from tests.simulation import frame, study


def halve(features):
    return features / 2


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    contenders = [
        claret.Contender(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.1, 1]}, "svc"),
        claret.Contender(make_pipeline(FunctionTransformer(halve), SVC()), name="custom"),
        ExtraTreesClassifier(5),
        "ridge",
    ]
    trained = study(contenders, folds=2, inner_folds=2, class_weights="balanced")
    trained.save(path := tmp_path_factory.mktemp("study") / "s.h5")
    return trained, path


def test_any_estimator_is_tuned_saved_and_restored(saved):
    before, after = saved[0], claret.Study.load(saved[1])
    assert [*before.task().classifiers["svc"].tuning.candidates] == [{"svc__C": 0.1}, {"svc__C": 1}]
    for name in ("svc", "extratreesclassifier"):
        assert after.predict(frame(), None, name).equals(before.predict(frame(), None, name))


def test_an_estimator_with_foreign_code_is_compared_but_never_stored(saved):
    loaded = claret.Study.load(saved[1])
    assert loaded.results().auc["custom"] > 0.7
    with pytest.raises(claret.PluginError, match=r"would run code from .*halve"):
        loaded.predict(frame(), classifier="custom")


def test_a_model_that_answers_otherwise_after_loading_takes_nothing_else_down(saved, monkeypatch):
    scores = FittedEstimator.scores
    monkeypatch.setattr(FittedEstimator, "scores", lambda self, rows: scores(self, rows) + 0.01)
    loaded = claret.Study.load(saved[1])
    assert loaded.summary() == saved[0].summary() and len(loaded.predict(frame(), None, "ridge"))
    with pytest.raises(claret.PluginError, match="does not predict the same"):
        loaded.predict(frame(), classifier="svc")
