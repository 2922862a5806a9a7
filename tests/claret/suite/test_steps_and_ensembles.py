import attrs
import numpy as np
import pytest

import claret
from claret.suite.data.rounded_copies import rounded_copies

LABELS = np.arange(60) % 2
FEATURES = np.random.default_rng(0).normal(size=(60, 6)) + np.outer(LABELS, [0, 0, 0, 3, 0, 0])
DATA = claret.from_arrays(FEATURES, LABELS, None)
SEEN = []


def run(classifiers, steps=(), data=DATA, **options):
    return claret.TrainTestSuite(classifiers, steps, folds=3, repeats=1, **options).run(data)


@attrs.frozen
class OneColumn(claret.Preprocessor):
    column: int = claret.parameter(0, grid=range(6))

    def transform(self, block):
        return block.with_values(block.values[:, [self.column]])


@attrs.frozen
class Means(claret.Classifier):
    def fit(self, samples, rng):
        SEEN.append(samples)
        return np.array([samples.features[samples.labels == k].mean(axis=0) for k in (0, 1)])

    def score(self, model, features):
        return features @ (model[1] - model[0])


@attrs.frozen
class Closure(Means):
    def fit(self, samples, rng):
        return lambda features: features[:, 3]

    def score(self, model, features):
        return model(features)


@pytest.mark.parametrize("tuning", ["nested", "thesis"])
def test_a_steps_declared_grid_is_tuned_with_the_classifier(tuning, tmp_path):
    study = run(["ridge"], [OneColumn], tuning=tuning)
    assert study.task().best.final.parameters["onecolumn.column"] == 3
    study.save(tmp_path / "s.h5")
    calls = claret.Study.load(tmp_path / "s.h5").predict(FEATURES).label
    assert (calls == LABELS.astype(str)).mean() > 0.85


def test_a_value_that_is_set_is_not_tuned_and_a_suite_file_gives_grids():
    assert run(["ridge"], [OneColumn(1)]).results().auc.iloc[0] < 0.7
    steps = [{"name": "svd", "components": [1, 2]}]
    suite = claret.suite_from(
        {"classifiers": ["naive-bayes"], "preprocessors": steps, "repeats": 1}
    )
    assert suite.run(DATA).task().best.tuning.candidates == (
        {"svd.components": 1},
        {"svd.components": 2},
    )


def test_the_ensemble_averages_its_members_and_fits_nothing_again():
    SEEN.clear()
    run([Means, "ridge"])
    alone = len(SEEN)
    study = run([Means, claret.Ensemble(("means", "ridge"))])
    assert len(SEEN) == 2 * alone
    assert list(study.task().classifiers) == ["means", "ensemble"]
    assert study.results().auc["ensemble"] > 0.93
    trained = study.pipeline(classifier="ensemble").trained
    odds = [
        np.log(p[:, 1] / p[:, 0]) for p in (m.probabilities(FEATURES) for m in trained.models[0])
    ]
    np.testing.assert_allclose(trained.scores(FEATURES)[:, 1], np.sum(odds, axis=0), atol=1e-6)


def test_a_winner_that_cannot_be_saved_is_announced_and_replaced(tmp_path):
    study = run([Closure, claret.Contender("knn", preprocessors=[OneColumn(0)])], keep_models=())
    assert "the saved study predicts with knn" in " ".join(study.task().notes)
    study.save(tmp_path / "s.h5")
    found = claret.Study.load(tmp_path / "s.h5").write_predictions(FEATURES, tmp_path / "p.csv")
    assert found["classifier"] == "knn"
    assert "closure did best but could not be saved" in " ".join(found["notes"])


def test_a_classifier_that_ignores_weights_gets_patients_equally():
    patients = np.r_[np.arange(20), np.zeros(40, int)]
    run([Means], data=claret.from_arrays(FEATURES, patients % 2, patients))
    final = [samples for samples in SEEN if len(samples) == 60][-1]
    assert np.bincount(final.patients)[::2].tolist() == [5] * 10


@pytest.mark.parametrize(
    ("change", "expected"),
    [(np.exp, lambda x: np.nanmin(x) / 2), (lambda x: x + 20, np.nanmin)],
    ids=["intensities", "logarithms"],
)
def test_values_below_a_limit_of_detection_are_imputed_low(change, expected):
    logs = np.random.default_rng(0).normal(np.linspace(0, 4, 80), 1, (50, 80))
    values = change(np.where(logs < 0, np.nan, logs))
    assert claret.Imputation().fit(claret.Block(values)).fills[0] == expected(values[:, 0])


def test_a_scattered_gap_gets_the_median_under_any_suite():
    values = np.exp(FEATURES)
    values[0, 0] = np.nan
    trained = run(["ridge"], data=claret.from_arrays(values, LABELS, None)).pipeline().trained
    assert trained.steps[0].fills[0] == pytest.approx(np.nanmedian(values[:, 0]))


@pytest.mark.parametrize("form", ["%.2f", "%.3g", "%.0f"])
def test_rounded_copies_are_found_and_similar_spectra_are_not(form):
    rng = np.random.default_rng(0)
    rows = 50 + 20 * rng.normal(size=(300, 3)) @ rng.normal(size=(3, 40))
    test = np.char.mod(form, rows[195:]).astype(float)
    copies, originals = rounded_copies(rows[:200], test)
    assert (copies.tolist(), originals.tolist()) == ([0, 1, 2, 3, 4], [195, 196, 197, 198, 199])


def test_a_rounded_test_set_is_refused():
    test = claret.from_arrays(FEATURES.round(2), LABELS, None)
    with pytest.raises(claret.InputError, match="test rows are rounded copies"):
        claret.TrainTestSuite(["ridge"]).run(DATA, test)
