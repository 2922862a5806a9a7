import threading

import attrs
import numpy as np
import pytest

import claret
from claret.io.storage.hdf5 import Hdf5Loader, Hdf5Saver
from claret.testing import cases, conformance

STATE = {}


@pytest.mark.parametrize("case", cases("claret"), ids=str)
def test_first_party_components_keep_their_contracts(case):
    case()


@attrs.frozen
class Centroids(claret.Classifier):
    def fit(self, samples, rng):
        return np.array(
            [samples.features[samples.labels == k].mean(0) for k in range(samples.n_classes)]
        )

    def score(self, model, features):
        return -np.square(features[:, None] - model).sum(axis=2)


def variant(base, **members):
    return attrs.frozen(type("Broken", (base,), members))


def noise(shape=None):
    return np.random.default_rng().random(shape)


def scribble(array):
    array += 1
    return array


def off_the_main_thread():
    return threading.current_thread() is not threading.main_thread()


def remember(self, samples, rng):
    STATE["model"] = Centroids.fit(self, samples, rng)


@attrs.frozen
class Forgetful:
    offset: float = 0

    def transform(self, block):
        return attrs.evolve(block, values=block.values + self.offset)

    def to_state(self):
        return {}


@attrs.frozen
class NarrowingLoader(claret.LoadFunctor):
    suffixes = (".narrow",)

    def __call__(self, path):
        whole = Hdf5Loader()(path)
        return attrs.evolve(whole, arrays={k: v.real.astype("f4") for k, v in whole.arrays.items()})


def step(transform):
    return variant(
        claret.Preprocessor,
        transform=lambda _, block: attrs.evolve(block, values=transform(block.values)),
    )


def statistic(compute, **members):
    return variant(claret.Statistic, compute=lambda _, found: compute(found), **members)


def correct(found):
    return float(np.mean(found.labels == found.decisions))


def centroid_scores(change):
    return variant(
        Centroids, score=lambda _, model, rows: change(Centroids().score(model, rows), rows)
    )


BROKEN = {
    "classifier": {
        "declaration": type("Plain", (Centroids,), {}),
        "two_classes": centroid_scores(lambda scores, rows: scores - scores.mean(axis=0)),
        "many_classes": centroid_scores(lambda scores, rows: scores[:, 1] - scores[:, 0]),
        "score_direction": centroid_scores(lambda scores, rows: -scores),
        "determinism": centroid_scores(lambda scores, rows: scores + noise(scores.shape)),
        "inputs_unchanged": centroid_scores(lambda scores, rows: scores + 0 * scribble(rows).sum()),
        "thread_safety": variant(
            Centroids,
            fit=remember,
            score=lambda _, __, rows: Centroids().score(STATE["model"], rows),
        ),
        "round_trip": variant(
            Centroids, fit=lambda *_: object(), score=lambda _, __, rows: rows[:, :3]
        ),
        "fast_tuning": variant(
            Centroids,
            held_out_scores=lambda *a: [
                [s + 9 for s in split] for split in Centroids.held_out_scores(*a)
            ],
        ),
    },
    "preprocessor": {
        "shapes": step(lambda values: values[:, :2]),
        "determinism": step(lambda values: values + noise()),
        "inputs_unchanged": step(scribble),
        "thread_safety": step(lambda values: values + off_the_main_thread()),
        "round_trip": variant(claret.LearningPreprocessor, fit=lambda *_: Forgetful(1)),
    },
    "statistic": {
        "two_and_many_classes": statistic(lambda found: found.labels),
        "missing_class": statistic(lambda found: np.float64(0) / (found.labels == 1).sum()),
        "direction": statistic(correct, higher_is_better=False),
        "inputs_unchanged": statistic(lambda found: scribble(found.scores).sum()),
        "determinism_on_threads": statistic(lambda found: noise()),
        "fast_resampling": statistic(correct, resampled=lambda _, __, counts: np.ones(len(counts))),
    },
    "pair-test": {
        "detects_a_difference": variant(
            claret.PairTest, compare=lambda *_: claret.Comparison("auc", 1, (0, 2), 0.01)
        )
    },
    "correction": {"only_raises_p": variant(claret.Correction, adjust=lambda _, p: np.sort(p))},
    "saver": {
        "round_trip": variant(Hdf5Saver, suffixes=(".narrow",)),
        "inputs_unchanged": variant(
            Hdf5Saver, __call__=lambda _, archive, path: scribble(archive.arrays["study/a/0"])
        ),
    },
}
CHECKS = [
    (kind, check.__name__) for kind, checks in conformance._CHECKS.items() for check in checks
]


@pytest.mark.parametrize(("kind", "check"), [("classifier", "declaration"), *CHECKS])
def test_each_check_fails_on_a_broken_component_and_says_what_to_change(kind, check):
    (case,) = (case for case in cases(BROKEN[kind][check]) if case.check.__name__ == check)
    advice = (
        "Return",
        "return",
        "Learn",
        "Score",
        "Take",
        "Work on",
        "Keep",
        "to_state",
        "Mend",
        "Use ",
        "Make",
        "Put",
        "Set ",
        "Decorate",
        "must stand",
    )
    assert any(word in case.failure() for word in advice), case.failure()


def test_the_sound_classifier_that_they_derive_from_passes():
    assert [case.failure() for case in cases(Centroids)] == [None] * 9
