"""Tuning stops only those candidates that cannot win."""

import attrs
import numpy as np
import pytest

import claret

ROWS = 3000


@attrs.frozen
class OneChannel(claret.Classifier):
    """Scores by one channel. The last one fails when fitted on more rows than tuning gives it."""

    costly_grid = True
    uses_weights = True
    channel: int = claret.parameter(0, "Which", grid=(0, 1, 2))
    most_rows: int = claret.parameter(ROWS, "Of the last channel")

    def fit(self, samples, rng):
        fits.append(self.channel)
        if self.channel == 2 and len(samples) > self.most_rows:
            raise ValueError("too many rows")

    def score(self, model, features):
        return features[:, self.channel]


fits = []


def result(effects, **settings):
    rng = np.random.default_rng(0)
    labels = np.arange(ROWS) % 2
    features = rng.normal(size=(ROWS, 3)) + labels[:, None] * np.array(effects)
    suite = claret.TrainTestSuite([OneChannel(**settings)], folds=2, repeats=1)
    fits.clear()
    study = suite.run(claret.from_arrays(features, labels, np.arange(ROWS) // 10))
    return study.task().best


def test_hopeless_candidates_stop_after_one_fold_and_the_final_model_tries_all():
    found = result([0, 0.5, 2])
    assert [each["channel"] for each in found.fold_parameters] == [2, 2]
    assert fits.count(0) == 5 + 2
    assert np.isfinite(found.tuning.values).all()


def test_close_candidates_go_on():
    result([1, 1, 1])
    assert len(fits) > 3 * 5 + 2 * (3 + 4) + 3 + 4


def test_a_stopped_candidate_steps_in_for_a_leader_that_fails():
    with pytest.warns(claret.ClaretWarning, match="too many rows"):
        found = result([0, 0.5, 2], most_rows=1400)
    assert [each["channel"] for each in found.fold_parameters] == [1, 1]
